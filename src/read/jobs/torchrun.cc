// torchrun: whom it stopped, who ended how, and its restarts. Its "Root Cause" is only the first rank of its own
// node to exit, so that entry is read like any other.
#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

constexpr int kLongestSummaryEntry = 300;

// The launcher's own prefixes, such as its Slurm task, say where its workers ran.
Who worker_of(const LogLine& line, std::optional<int> pid) {
  return {.host = line.who.host, .pid = pid, .task = line.who.task};
}

class Torchrun final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (const auto pid = pid_after(body, "Sending process ")) {
      Life life = life_of(line, worker_of(line, pid), Change::kToldToStop);
      life.signal = signal_named(after(body, "closing signal "));
      sink.add(std::move(life));
    } else if (const auto stubborn = pid_after(body, "Unable to shutdown process ")) {
      sink.add(life_of(line, worker_of(line, stubborn), Change::kHadToBeKilled));
    } else if (contains(body, "failed (exitcode: ")) {
      Who worker = worker_of(line, pid_after(body, "(pid: "));
      worker.local_rank = rank_after(body, "local_rank: ");
      sink.add(exit_of(line, line.who = worker, after(body, "(exitcode: ")));
    } else if (contains(body, " death signal, shutting down")) {
      Life life = life_of(line, worker_of(line, std::nullopt), Change::kToldToStop);
      life.signal = rank_after(body, "Received ");
      life.launcher = true;
      sink.add(std::move(life));
    } else if (contains_any(body, {"Setting OMP_NUM_THREADS environment variable", "starting worker group"})) {
      Life life = life_of(line, worker_of(line, std::nullopt), Change::kStarted);
      life.launcher = true;
      sink.add(std::move(life));
    } else {
      return read_summary(line, sink);
    }
    return true;
  }

  [[nodiscard]] bool wants_next_line() const override { return lines_left_ > 0; }

 private:
  bool read_summary(LogLine& line, FactSink& sink) {
    const std::string_view body = trim(line.body);
    const std::string_view value = trim(after(body, " : "));
    if (body.starts_with("time      : ")) {
      std::string_view stamp = value;
      ended_at_ = consume_time(stamp);
      entry_ = worker_of(line, std::nullopt);
      lines_left_ = kLongestSummaryEntry;
      return true;
    }
    if (lines_left_ == 0) return false;
    --lines_left_;
    if (body.starts_with("host ")) {
      entry_.host = value;
    } else if (body.starts_with("rank ")) {
      entry_.rank = rank_after(body, " : ");
      entry_.local_rank = rank_after(body, "local_rank: ");
    } else if (body.starts_with("exitcode ")) {
      entry_.pid = pid_after(body, "(pid: ");
      line.time = ended_at_;
      sink.add(exit_of(line, entry_, value));
    } else if (!line.body.starts_with("  ")) {
      lines_left_ = 0;
      return false;
    }
    // Under @record the entry holds that rank's own traceback, indented by two.
    line.who = entry_;
    line.body.remove_prefix(std::min<std::size_t>(2, line.body.size()));
    return true;
  }

  Who entry_;
  std::optional<Time> ended_at_;
  int lines_left_ = 0;
};

}  // namespace

DialectKind torchrun() {
  return {.sources = {Source::kService},
          .keywords = {"Sending process ", "Unable to shutdown process ",
                       "failed (exitcode: ", " death signal, shutting down",
                       "Setting OMP_NUM_THREADS environment variable", "starting worker group", "  time      : "},
          .make = make_dialect<Torchrun>};
}

}  // namespace faultline
