// Step timers and losses that a job printed among its other lines: Megatron's, a progress bar's, and "name value"
// pairs in most spellings. Such lines are the bulk of a training log, so names are looked up once, not on every line.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/metrics/series_builder.h"
#include "read/metrics/timer_names.h"

namespace faultline {

struct PrintedLine {
  const Who& who;
  std::optional<Time> time;
  std::int64_t number = 0;
  std::string_view text;  // to quote
  std::string_view body;  // without prefixes
};

// One object serves one run in one file.
class StepLines {
 public:
  void read(const PrintedLine& line);
  // The series have no file yet.
  void move_to(Digest& digest);

 private:
  enum class Use { kNone, kStep, kRank, kOtherWork, kEpoch, kLoss, kGradientNorm, kBadSteps, kBatch, kTimer };
  struct Name {
    Use use = Use::kNone;
    TimerName timer;
    bool needs_unit = false;
  };
  struct Pairs;
  // Steps may be numbered anew in each epoch.
  struct Counter {
    double offset = 0;
    double step = -1;
    double epoch = 0;
    bool had_bad_loss = false;
  };
  struct Bar {
    Counter counter;
    double elapsed = 0;
    double longest = 0;
    double pace = 0;
    int to_skip = 0;
    std::optional<SeriesBuilder> builder;
  };

  [[nodiscard]] static Name understand(std::string_view text);
  [[nodiscard]] const Name& name_at(std::size_t position, std::string_view text);
  void take(const Name& name, double value, std::string_view unit, Pairs& pairs);
  void read_pairs(const PrintedLine& line, std::string_view body);
  void read_bar(const PrintedLine& line, std::string_view body);

  SeriesSet set_{""};
  bool has_timers_ = false;
  bool names_step_time_ = false;  // as that of one step, which a bare "time" or "total" need not be
  std::map<std::string, Name, std::less<>> names_;
  std::vector<const std::pair<const std::string, Name>*> last_names_;
  std::vector<Reading> readings_;
  std::map<Who, Counter> counters_;
  std::map<std::pair<Who, std::int64_t>, Bar> bars_;  // by their number of steps
  double bar_step_ = 0;
};

}  // namespace faultline
