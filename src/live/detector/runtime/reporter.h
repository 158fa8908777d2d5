// Where a monitor's alerts go: a rank's standard error, the events file, the metrics file and the user's commands.
// No call waits for any of them, but finish().
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "base/files.h"
#include "live/detector/event.h"
#include "live/detector/runtime/run_options.h"
#include "live/detector/runtime/worker.h"

namespace faultline::detector {

using SharedFile = std::shared_ptr<const Descriptor>;

struct Gauges {
  std::int64_t nodes = 0;
  std::int64_t live_nodes = 0;
  std::int64_t failed_ranks = 0;
  std::int64_t datagrams_sent = 0;
  std::int64_t datagrams_received = 0;
  std::vector<std::pair<int, std::uint64_t>> steps;  // by rank
};

class Reporter {
 public:
  // `options` must last until the process ends.
  Reporter(const RunOptions& options, SharedFile stream);

  // Makes the events file, or marks in an existing one that what it holds is past.
  void begin_run();
  void print_to(SharedFile stream);
  // `is_leader` is true on one node of those that are in touch.
  void report(const Alert& alert, const Team& team, Position self, bool is_leader);
  // Events are held until deadline(), so that passing the news on comes before writing it down.
  [[nodiscard]] Time deadline() const { return deadline_; }
  void flush();
  void say(const Text& text);
  void warn(const Error& error);
  void publish(const Gauges& gauges);
  // Lets go of `file` once all that was reported so far is written.
  void release(const SharedFile& file);
  void finish();

 private:
  void append(const Event& event);
  void run_commands(const Event& event, bool is_leader);

  const RunOptions& options_;
  SharedFile stream_;
  std::vector<std::pair<Event, bool>> held_;  // with is_leader
  Time deadline_ = kNever;
  Worker printer_;
  Worker writer_;
  std::optional<Worker> runner_;
  std::shared_ptr<std::atomic<bool>> warned_of_files_ = std::make_shared<std::atomic<bool>>();
  std::array<std::int64_t, names_of(State{}).size()> counts_{};
};

}  // namespace faultline::detector
