// Where, in one console log, a run ended and another began. The order of the lines decides, since many logs have no
// stamps. Buffered output can follow the end of its own run, so work after an end proves nothing by itself.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/event.h"
#include "model/job_facts.h"
#include "read/lines/log_line.h"

namespace faultline {

// Takes a file's facts in the order of their lines.
class AttemptFinder {
 public:
  enum class Sign {
    kNone,
    kPossible,  // a new attempt may begin with this line, which later lines will tell
    kCertain,   // one began with the latest line that was possible
    kHere,      // one begins with this line
  };

  [[nodiscard]] Sign read(const Life& life);
  [[nodiscard]] Sign read(const Progress& progress);
  [[nodiscard]] Sign read(const Event& event);
  [[nodiscard]] Sign read(const Member& member);

  // A run that is appended opens with the same words as the file.
  void note_opening(const LogLine& line);
  [[nodiscard]] bool wants_line(std::int64_t number) const;
  [[nodiscard]] Sign read(const LogLine& line);

 private:
  enum class Role { kLauncher, kRank, kProcess };
  using Name = std::tuple<Role, std::optional<int>>;
  struct Start {
    std::optional<int> pid;
    std::int64_t steps = 0;
  };
  struct Work {
    std::int64_t count = 0;
    std::optional<std::int64_t> first;
    std::optional<std::int64_t> latest;
  };
  // What has come since the line that was possible.
  struct Doubt {
    Work work;
    bool went_back = false;
    bool reopened = false;
    bool is_later = false;  // by its stamps, than the end
  };
  struct Opening {
    std::vector<std::string> lines;  // without their numbers
    std::optional<Time> time;
    std::string previous;
  };

  [[nodiscard]] Sign read_stop(const Life& life);
  [[nodiscard]] Sign read_start(const Life& life);
  [[nodiscard]] Sign read_exit(const Life& life);
  [[nodiscard]] Sign doubt(const Quote& quote);
  [[nodiscard]] Sign begin_anew(Sign sign);

  Opening opening_;
  std::map<Name, Start> starts_;
  std::map<std::tuple<std::optional<int>, std::optional<int>>, std::optional<int>> exits_;  // pids by rank and task
  Work work_;
  std::optional<Doubt> doubt_;
  std::int64_t end_line_ = 0;  // of the latest exit, stop, uncaught exception or finish
  std::optional<Time> exit_time_;
  std::optional<Time> cancel_time_;
  bool has_exit_ = false;
  bool has_stop_ = false;
  bool has_finish_ = false;
};

}  // namespace faultline
