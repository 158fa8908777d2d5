#include "live/detector/runtime/watched_rank.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/process/wrapper.h"
#include "base/wait.h"
#include "live/detector/runtime/monitor_link.h"
#include "live/detector/runtime/shared_slot.h"

namespace faultline::detector {
namespace {

constexpr Duration kTimeToObey = 10 * kSecond;
// A scheduler signals a job's processes one by one, and may come to the rank before its wrapper.
constexpr Duration kTimeForOwnSignal = 100 * kMillisecond;

bool asks_to_stop(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT; }

// Tells the monitor when a rank is asked to stop, and ends the rank when the monitor asks.
class Keeper {
 public:
  Keeper(Wrapper& wrapper, MonitorLink& monitor, pid_t rank) : wrapper_(wrapper), monitor_(monitor), rank_(rank) {}

  template <typename Predicate>
  void keep_until(Predicate has_ended) {
    while (!has_ended()) {
      attend(monitor_.fd(), std::min(monitor_.deadline(), kill_at_));
      if (monitor_.advance() && !has_ended()) {
        mark_told();
        signal_rank(SIGTERM);
        signal_rank(SIGCONT);
        kill_at_ = steady_now() + kTimeToObey;
      }
      if (steady_now() >= kill_at_ && !has_ended()) {
        signal_rank(SIGKILL);
        kill_at_ = kNever;
      }
    }
    attend(-1, 0);
  }

  void await_own_signal() {
    for (const Time until = steady_now() + kTimeForOwnSignal; !told_ && steady_now() < until;) attend(-1, until);
  }

 private:
  void attend(int fd, Time deadline) {
    if (std::ranges::any_of(wrapper_.attend(fd, deadline), asks_to_stop)) mark_told();
  }

  void mark_told() {
    if (!std::exchange(told_, true)) monitor_.told_to_stop();
  }

  // A parent that ended before we looked has left us to init.
  void signal_rank(int number) const {
    if (rank_ > 1) kill(rank_, number);
  }

  Wrapper& wrapper_;
  MonitorLink& monitor_;
  pid_t rank_;
  bool told_ = false;
  Time kill_at_ = kNever;
};

// A path works for the rank's descendants too, whatever descriptors they close.
std::string path_of(const SharedSlot& slot) { return fmt::format("/proc/{}/fd/{}", getpid(), slot.fd()); }

[[noreturn]] void leave_unwatched(Wrapper& wrapper, Error why, const std::vector<std::string>& command) {
  why.what += ", so this rank runs unwatched";
  unsetenv(kSlotVariable);
  wrapper.step_aside(why, command);
}

}  // namespace

void run_unwatched(Error why, const std::vector<std::string>& command) {
  Wrapper wrapper;
  leave_unwatched(wrapper, std::move(why), command);
}

int run_watched(const RunOptions& options, const std::vector<std::string>& command) {
  Wrapper wrapper;
  const net::Launch& launch = options.launch;
  const Result<SharedSlot> slot = SharedSlot::create(launch.rank, launch.size);
  if (!slot) leave_unwatched(wrapper, slot.error(), command);
  Environment environment = {{kSlotVariable, path_of(*slot)},
                             {"FAULTLINE_RANK", fmt::format("{}/{}", launch.rank, launch.size)}};
  if (std::error_code no_current_folder; !options.out.empty()) {
    environment.emplace_back("FAULTLINE_NODE_FOLDER",
                             std::filesystem::current_path(no_current_folder) / options.out / launch.node);
  }
  wrapper.start(command, environment);

  MonitorLink monitor(options, {.rank = launch.rank, .pid = wrapper.job().pid()}, slot->fd());
  Keeper keeper(wrapper, monitor, wrapper.job().pid());
  keeper.keep_until([&] { return wrapper.job().poll().has_value(); });
  const Exit exit = wrapper.wait();
  if (asks_to_stop(exit.signal)) keeper.await_own_signal();
  monitor.report_exit({.clean = exit.status == 0, .status = exit.signal == 0 ? exit.status : 0, .signal = exit.signal});
  return wrapper.end_like_job();
}

Result<void> watch_parent(const RunOptions& options) {
  Wrapper without_job;
  const Result<SharedSlot> slot = SharedSlot::create(options.launch.rank, options.launch.size);
  if (!slot) return fail(slot.error());
  const pid_t parent = getppid();
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  MonitorLink monitor(options, {.outlives_wrapper = true, .rank = options.launch.rank, .pid = parent}, slot->fd());
  if (!write_all(STDOUT_FILENO, path_of(*slot) + "\n")) return fail_with_errno("standard output", "cannot write it");

  Keeper keeper(without_job, monitor, parent);
  keeper.keep_until([&] { return getppid() != parent; });
  const bool clean = (*slot)->finished && !(*slot)->failing;
  if (!clean) keeper.await_own_signal();
  monitor.report_exit({.clean = clean});
  return {};
}

}  // namespace faultline::detector
