// What launchers say beyond the end of one process: lists of workers, stops, and messages that were left out.
#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

class OtherLaunchers final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (contains(body, "srun: error: ")) return read_srun(line, sink);
    if (contains(body, " sent help message ")) return read_repeats(body, sink);
    if (contains_any(body, {"srun: Job step aborted", "Terminating StepId", "Terminating job step"})) {
      stopped_at_step_ = sink.steps();
    } else if (contains(body, " CANCELLED AT ")) {
      std::string_view stamp = after(body, " CANCELLED AT ");
      line.time = consume_time(stamp);
      line.who = {};  // the host that it names is only the job's first
      Life life = life_of(line, {}, Change::kToldToStop);
      life.launcher = true;
      stopped_at_step_ = sink.steps();
      sink.add(std::move(life));
    } else if (const auto rank = rank_after(body, ") world_rank=")) {  // Ray Train lists its workers
      sink.add(life_of(line,
                       {.pid = pid_after(body, "pid="), .rank = rank, .local_rank = rank_after(body, "local_rank=")},
                       Change::kStarted));
    } else if (const auto pid = pid_after(body, "Terminating process ")) {
      sink.add(life_of(line, {.host = line.who.host, .pid = pid}, Change::kToldToStop));
    } else {
      return false;
    }
    return true;
  }

 private:
  // Open MPI prints a message once, and then "255 more processes have sent help message help-mpi-api.txt /
  // ...".
  static bool read_repeats(std::string_view body, FactSink& sink) {
    const std::string_view start = before(body, " more process");
    const std::optional<int> others = to_int(start.substr(start.rfind(' ') + 1));
    if (!others || !contains_any(body, {"mpi-abort", "mpi_errors_are_fatal", "startup:internal-failure"})) return false;
    for (Event& event : sink.unbounded().events) {
      if (event.rule.starts_with("mpi.") || event.captures.contains(mark::kFatal))
        event.captures[mark::kEveryRank] = std::to_string(*others);
    }
    return true;
  }

  // "srun: error: node7: tasks 0-3,5: Exited with exit code 1"
  bool read_srun(LogLine& line, FactSink& sink) const {
    const std::string_view rest = after(line.body, "srun: error: ");
    if (const std::string_view failed = after(rest, "Node failure on "); !failed.empty()) {
      line.who = {.host = std::string(trim(failed))};
      return false;
    }
    const std::string_view tasks_on = after(rest, ": task");
    const std::vector<int> tasks = ranks_in(before(tasks_on, ":"));
    if (tasks.empty()) return false;
    line.who = {.host = std::string(before(rest, ":"))};
    const std::string_view how = after(tasks_on, ": ");
    const std::optional<int> signal = how.starts_with("Out Of Memory") ? kKill : signal_named(how);
    const bool is_clean_up = signal == kTerminate || contains(how, "Force Terminated") ||
                             (stopped_at_step_ == sink.steps() && how.starts_with("Killed"));
    constexpr std::size_t kMostTasksOfANode = 1024;
    for (std::size_t i = 0; i < std::min(tasks.size(), kMostTasksOfANode); ++i) {
      Life life = exit_of(line, {.host = line.who.host, .task = tasks[i]}, after(how, "exit code "));
      if (signal) life.signal = signal;
      if (is_clean_up) life.change = Change::kToldToStop;
      sink.add(std::move(life));
    }
    if (tasks.size() == 1) line.who.task = tasks[0];
    return true;
  }

  std::optional<std::int64_t> stopped_at_step_;
};

}  // namespace

DialectKind other_launchers() {
  return {.sources = {Source::kService},
          .keywords = {"srun: error: ", " sent help message ", ") world_rank=", " CANCELLED AT ",
                       "Terminating process ", "srun: Job step aborted", "Terminating StepId", "Terminating job step"},
          .make = make_dialect<OtherLaunchers>};
}

}  // namespace faultline
