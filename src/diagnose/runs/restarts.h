// Where, on one clock, a job ended and started again. Log folders are shared by all runs, and launchers append.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "model/event.h"
#include "model/job_facts.h"

namespace faultline::analysis {

// Takes the facts of one node, or of one merged file, in any order. Those without a time of their own are ignored.
class RestartFinder {
 public:
  void add(const Member& member);
  void add(const Event& event);
  void add(const Wait& wait);
  void add(const Progress& progress);
  void add(const Life& life);
  template <typename Fact>
  void add(const Fact& fact) {
    note_activity(fact.who, fact.quote);
  }

  // A file shows by itself that one attempt ended and the next began at these times.
  void add_cut(Time ended, Time began) { known_cuts_.emplace_back(ended, began); }
  void add_file(Time began) { files_began_.push_back(began); }

  // The times at which an attempt after the first begins, ascending.
  [[nodiscard]] std::vector<Time> cuts() &&;

 private:
  // What only one process of an attempt can hold, so that a second holder shows a new attempt.
  struct Slot {
    enum class Kind { kNone, kDevice, kRank, kExitOfRank } kind = Kind::kNone;
    int number = 0;
    auto operator<=>(const Slot&) const = default;
  };
  struct Span {
    Time begin = 0;
    Time end = 0;
    Slot slot;
    std::optional<int> pid;
    bool is_work = false;  // a step, which shows a restart only long after a failure
  };
  struct Activity {
    std::vector<Time> starts;
    std::vector<Time> times;
    std::optional<int> device;
    bool is_member = false;
    bool has_error = false;
  };

  void note_activity(const Who& who, const Quote& quote);
  void add_spans_of_processes();
  [[nodiscard]] bool is_second_holder(const Span& holder, const Span& span) const;

  std::map<int, Activity> by_pid_;
  std::vector<Span> spans_;
  std::vector<Time> failures_;  // exits that a launcher reported
  std::vector<Time> endings_;   // those, and every other sign that a run was over
  std::vector<Time> stops_;     // of single processes by their launcher
  std::vector<std::pair<Time, Time>> known_cuts_;
  std::vector<Time> files_began_;
  std::vector<Time> steps_;
  std::vector<Time> all_times_;
};

}  // namespace faultline::analysis
