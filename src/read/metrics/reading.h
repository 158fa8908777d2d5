// What the readers of measurements share.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "read/bytes/document.h"
#include "read/bytes/table.h"
#include "read/bytes/text_lines.h"
#include "read/metrics/series_builder.h"

namespace faultline {

// Of a file that has to be parsed whole.
inline constexpr std::size_t kLargestJson = 32U << 20;

// Calls `visit` on each line that is not blank, without its end.
[[nodiscard]] Result<void> for_each_line(Document& document,
                                         const std::function<void(std::int64_t line, std::string_view text)>& visit);

// A rank, device or pid: whole and not negative.
[[nodiscard]] std::optional<int> to_id(std::optional<double> number);

[[nodiscard]] inline double to_seconds(Time time) { return static_cast<double>(time) / kSecond; }

// The time on a line of its own, perhaps a comment, as `date` leaves between two runs of a tool.
[[nodiscard]] std::optional<double> stamp_of(std::string_view line);

// Empty, or what a tool writes for a value that it does not have: "N/A", "[Not Supported]", "nan", "-".
[[nodiscard]] bool is_no_value(std::string_view cell);

// Lines that could not be read, as one error; nothing if there were none.
class BadLines {
 public:
  void note(std::int64_t line) {
    if (count_++ == 0) first_ = line;
  }
  [[nodiscard]] Result<void> result(const std::string& path, std::string_view lacking) const;

 private:
  std::int64_t count_ = 0;
  std::int64_t first_ = 0;
};

// The columns that any table of measurements may have, and the loop over its rows.
class MetricTable {
 public:
  // Adds the row that the table is at. False if it lacks what identifies it.
  using AddRow = std::function<bool(MetricTable& table, SeriesSet& set)>;

  [[nodiscard]] static std::optional<std::size_t> time_column(const TableHeader& header);

  // `prepare` sees the header once. The rows before an error are kept.
  [[nodiscard]] static Result<void> read(Document& document, Digest& digest, const IsHeader& is_header,
                                         const std::function<AddRow(const TableHeader&)>& prepare);

  [[nodiscard]] Table& cells() { return table_; }
  // These two note a cell that should be a number and is none.
  [[nodiscard]] std::optional<Quantity> quantity(std::size_t column);
  [[nodiscard]] std::optional<double> number(std::optional<std::size_t> column);
  [[nodiscard]] std::string text(std::optional<std::size_t> column) const;
  [[nodiscard]] std::string host() const { return text(host_); }
  // The row's time. A time of day alone runs on past midnight.
  [[nodiscard]] std::optional<double> seconds();
  [[nodiscard]] Row row(double x, std::span<const Reading> readings) const;

 private:
  struct Column {
    bool is_numeric = false;
    std::int64_t unread = 0;
    std::int64_t first_line = 0;
    std::string first_cell;
  };

  explicit MetricTable(Table table);
  void list_unread_cells(const std::string& path, Digest& digest) const;

  Table table_;
  std::map<std::size_t, Column> columns_;
  std::optional<std::size_t> time_;
  std::optional<std::size_t> date_;
  std::optional<std::size_t> host_;
  Time last_time_ = 0;
};

}  // namespace faultline
