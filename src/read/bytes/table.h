// Reads CSV and its relatives as people save them: any usual separator, quotes, title rows, empty rows, totals, a
// header that comes again, decimal commas, thousands separators, units in cells, and dates in a spreadsheet's spelling.
// Rows stream, so memory does not grow with the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "read/bytes/byte_source.h"
#include "read/bytes/cells.h"

namespace faultline {

inline constexpr std::size_t kLongestTableRow = 1 << 20;
inline constexpr int kMostTitleRows = 20;

struct TableHeader {
  std::vector<std::string> names;  // as column_name() gives them
  std::vector<std::string> units;  // what each had in brackets, in lower case
  char separator = ',';

  // The column of the first of `wanted` that there is. They may be spelt in any way: "Symbol Errors" finds
  // "symbol_errors" and "SymbolErrors".
  [[nodiscard]] std::optional<std::size_t> find(std::initializer_list<std::string_view> wanted) const;
};

// Lower case, without a unit in brackets, and with '_' between words: "Clocks.SM [MHz]" is "clocks_sm".
[[nodiscard]] std::string column_name(std::string_view cell);

// Says whether a row is the header that the caller looks for.
using IsHeader = std::function<bool(const TableHeader&)>;

// For recognising a file by its first bytes.
[[nodiscard]] bool has_table_header(std::string_view head, const IsHeader& is_header);

class Table {
 public:
  // Reads up to the header. `source` must outlive the table; `path` is for errors.
  [[nodiscard]] static Result<Table> open(ByteSource& source, std::string path, const IsHeader& is_header);

  [[nodiscard]] const TableHeader& header() const { return header_; }

  // Moves to the next row that holds anything; false at the end. Fails if the row has more cells than the header, or
  // if a cell of the row before could be read in two ways: the caller should then drop what it took from that row.
  [[nodiscard]] Result<bool> next();

  [[nodiscard]] std::int64_t line() const { return line_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  // Without quotes or blanks around it; empty beyond the row's end.
  [[nodiscard]] std::string_view cell(std::size_t column) const;
  // Nothing for an empty cell, "N/A" or other text.
  [[nodiscard]] std::optional<Quantity> quantity(std::size_t column);
  [[nodiscard]] std::optional<double> number(std::size_t column);
  // A date, a time of day, or Unix time in seconds or finer.
  [[nodiscard]] std::optional<Time> time(std::size_t column);

  // Set once a date such as 03/10/2025 was read, month first, with nothing in the file to say which comes first.
  [[nodiscard]] const std::optional<Error>& date_doubt() const { return date_doubt_; }

 private:
  Table(ByteSource& source, std::string path) : source_(&source), path_(std::move(path)) {}
  [[nodiscard]] Result<void> fill();
  [[nodiscard]] Result<bool> read_row();
  [[nodiscard]] bool repeats_header() const;
  [[nodiscard]] bool is_summary() const;
  void learn_spellings();
  [[nodiscard]] Error error_here(std::string what, std::string why, std::string hint) const;

  ByteSource* source_;
  std::string path_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool ended_ = false;
  std::int64_t next_line_ = 1;

  TableHeader header_;
  std::vector<Spelling> spellings_;  // by column
  std::optional<bool> counts_days_;
  std::int64_t line_ = 0;
  std::string text_;
  std::vector<std::string> cells_;
  std::optional<Error> unreadable_;
  std::optional<Error> date_doubt_;
};

}  // namespace faultline
