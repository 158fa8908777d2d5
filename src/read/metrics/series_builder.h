// Turns rows of readings into series of bounded size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/digest.h"

namespace faultline {

inline constexpr std::size_t kMostSeriesColumns = 64;
inline constexpr std::size_t kMostSeriesInFile = 1 << 17;

struct Reading {
  std::string_view metric;
  double value = 0;  // of a counter, as the hardware gave it
};

struct Row {
  double x = 0;
  std::span<const Reading> readings;
  std::int64_t line = 0;
  std::string_view text;
};

// Rows may come in any order. Past the limit it keeps real rows, never averages: those around the largest changes of
// level, and a sample of the others that depends on `x` alone, so that all ranks keep the same steps.
class SeriesBuilder {
 public:
  // `empty` says whose series it is, and in which file.
  explicit SeriesBuilder(Series empty, std::size_t most_rows = kMostSeriesRows);

  void add(const Row& row);
  // Forgets the rows from `x` on: a restarted job does those steps again.
  void rewind_to(double x);
  [[nodiscard]] std::optional<double> last_x() const;

  // Rows are then in ascending order.
  [[nodiscard]] Series finish() &&;

 private:
  struct ColumnState {
    std::optional<double> last;  // as it was read
    double last_x = 0;
    double total = 0;
    double usual_move = 0;
  };
  struct Jump {
    double size = 0;
    SeriesLine line;
  };

  [[nodiscard]] std::optional<std::size_t> column_for(std::string_view metric, std::size_t guess);
  void keep_line(const Row& row, double jump);
  void score_changes();
  void thin();
  void keep_rows(const std::vector<std::size_t>& rows);

  Series series_;
  std::size_t most_rows_;
  std::vector<ColumnState> states_;
  std::vector<float> change_;  // of the rows that were scored, while their true neighbours were still there
  std::vector<Jump> jumps_;
  std::int64_t line_stride_ = 1;
};

struct SeriesKey {
  Subject subject = Subject::kSteps;
  Who who;
  std::string name;

  auto operator<=>(const SeriesKey&) const = default;
};

// All the series of one file.
class SeriesSet {
 public:
  explicit SeriesSet(std::string file) : file_(std::move(file)) {}

  // A row without readings is passed over.
  void add(const SeriesKey& key, const Row& row);
  // For rows in the order in which they happened, where a lower step means a restart.
  void add_in_order(const SeriesKey& key, const Row& row);

  [[nodiscard]] bool empty() const { return builders_.empty(); }
  // Fails, after adding what it kept, if the file had more than kMostSeriesInFile.
  Result<void> move_to(Digest& digest);

 private:
  [[nodiscard]] SeriesBuilder* builder_for(const SeriesKey& key);

  std::string file_;
  std::map<SeriesKey, SeriesBuilder> builders_;
  bool overflowed_ = false;
};

}  // namespace faultline
