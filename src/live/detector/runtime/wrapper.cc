#include "live/detector/runtime/wrapper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/wait.h"
#include "live/detector/runtime/monitor_link.h"
#include "live/detector/runtime/reporter.h"
#include "live/detector/runtime/shared_slot.h"

namespace faultline::detector {
namespace {

constexpr Duration kTimeToObey = 10 * kSecond;
// A scheduler signals a job's processes one by one, and may come to the rank before its wrapper.
constexpr Duration kTimeForOwnSignal = 100 * kMillisecond;
constexpr int kStatusNotFound = 127;
constexpr int kStatusNotExecutable = 126;

bool asks_to_stop(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT; }

// Takes every signal as input, except those of job control and of our own faults.
class Signals {
 public:
  Signals() {
    sigset_t taken;
    sigfillset(&taken);
    for (const int left : {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&taken, left);
    sigprocmask(SIG_BLOCK, &taken, &inherited_mask_);
    // If it is ignored, the kernel keeps no exit status.
    inherited_for_children_ = signal(SIGCHLD, SIG_DFL);
    input_ = Descriptor(signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC));
  }

  void restore() const {
    signal(SIGCHLD, inherited_for_children_);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
  }
  [[nodiscard]] int fd() const { return input_.get(); }
  [[nodiscard]] std::optional<signalfd_siginfo> next() const {
    signalfd_siginfo info{};
    return read(fd(), &info, sizeof(info)) == sizeof(info) ? std::optional(info) : std::nullopt;
  }

 private:
  sigset_t inherited_mask_{};
  sighandler_t inherited_for_children_;
  Descriptor input_;
};

// Looks after one rank until `has_ended` says so.
class Keeper {
 public:
  Keeper(const Signals& signals, MonitorLink& monitor, pid_t rank, bool is_child)
      : signals_(signals), monitor_(monitor), rank_(rank), passes_signals_(is_child) {}

  template <typename Predicate>
  void keep_until(Predicate has_ended) {
    while (!has_ended()) {
      wait(std::min(monitor_.deadline(), kill_at_));
      read_signals();
      if (monitor_.advance()) end_rank();
      if (steady_now() >= kill_at_ && !has_ended()) {
        kill(rank_, SIGKILL);
        kill_at_ = kNever;
      }
    }
    passes_signals_ = false;
    read_signals();
  }

  void await_own_signal() {
    for (const Time until = steady_now() + kTimeForOwnSignal; !told_ && steady_now() < until; read_signals()) {
      usleep(5000);
    }
  }

 private:
  void wait(Time deadline) const {
    std::array<pollfd, 2> watched = {
        {{.fd = signals_.fd(), .events = POLLIN}, {.fd = monitor_.fd(), .events = POLLIN}}};
    const Duration left = std::clamp<Duration>(deadline - steady_now(), 0, kMinute);
    poll(watched.data(), watched.size(), static_cast<int>(left / kMillisecond) + 1);
  }

  void mark_told() {
    if (!std::exchange(told_, true)) monitor_.told_to_stop();
  }

  void read_signals() {
    while (const auto info = signals_.next()) {
      const int number = static_cast<int>(info->ssi_signo);
      if (asks_to_stop(number)) mark_told();
      // The terminal signals the whole process group, but for a hang-up. A broken pipe of ours is not the rank's.
      const bool reached_it = info->ssi_code == SI_KERNEL && number != SIGHUP;
      const bool is_for_rank = number != SIGCHLD && !reached_it && std::cmp_not_equal(info->ssi_pid, getpid());
      if (passes_signals_ && is_for_rank) kill(rank_, number);
    }
  }

  void end_rank() {
    mark_told();
    kill(rank_, SIGTERM);
    kill(rank_, SIGCONT);
    kill_at_ = steady_now() + kTimeToObey;
  }

  const Signals& signals_;
  MonitorLink& monitor_;
  pid_t rank_;
  bool passes_signals_;
  bool told_ = false;
  Time kill_at_ = kNever;
};

// A stream that the launcher left closed must not become one of our own files.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

// A path works for the rank's descendants too, whatever descriptors they close.
std::string path_of(const SharedSlot& slot) { return fmt::format("/proc/{}/fd/{}", getpid(), slot.fd()); }

std::string absolute(const std::string& path) {
  std::array<char, PATH_MAX> folder{};
  return path.starts_with('/') || getcwd(folder.data(), folder.size()) == nullptr ? path : folder.data() + ("/" + path);
}

[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  const int status = errno == ENOENT ? kStatusNotFound : kStatusNotExecutable;
  (void)write_all(STDERR_FILENO, describe(fail_with_errno(command.front(), "cannot be started").value()));
  _exit(status);
}

void die_by(int number) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
}

}  // namespace

void run_unwatched(Error why, const std::vector<std::string>& command) {
  why.what += ", so this rank runs unwatched";
  print_warning(STDERR_FILENO, why);
  unsetenv(kSlotVariable);
  become(command);
}

int run_watched(const RunOptions& options, const std::vector<std::string>& command) {
  fill_closed_streams();
  const Result<SharedSlot> slot = SharedSlot::create(options.launch.rank, options.launch.size);
  if (!slot) run_unwatched(slot.error(), command);
  const std::string slot_path = path_of(*slot);
  const Signals signals;
  const pid_t wrapper = getpid();
  const pid_t child = signals.fd() < 0 ? -1 : fork();
  if (child < 0) {
    const Error why = fail_with_errno("", "cannot start a process").value();
    signals.restore();
    run_unwatched(why, command);
  }
  if (child == 0) {
    // SIGKILL cannot be passed on, and a launcher that sends it means the rank.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != wrapper) _exit(EXIT_FAILURE);
    signals.restore();
    setenv(kSlotVariable, slot_path.c_str(), 1);
    setenv("FAULTLINE_RANK", fmt::format("{}/{}", options.launch.rank, options.launch.size).c_str(), 1);
    if (!options.out.empty())
      setenv("FAULTLINE_NODE_FOLDER", absolute(options.out + "/" + options.launch.node).c_str(), 1);
    become(command);
  }

  MonitorLink monitor(options, {.rank = options.launch.rank, .pid = child}, slot->fd());
  Keeper keeper(signals, monitor, child, true);
  int status = 0;
  bool reaped = false;
  keeper.keep_until([&] { return reaped = reaped || waitpid(child, &status, WNOHANG) == child; });
  const int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (asks_to_stop(number)) keeper.await_own_signal();
  monitor.report_exit({.clean = status == 0, .status = number == 0 ? WEXITSTATUS(status) : 0, .signal = number});
  if (number == 0) return WEXITSTATUS(status);
  die_by(number);
  return 128 + number;
}

Result<void> watch_parent(const RunOptions& options) {
  fill_closed_streams();
  const Result<SharedSlot> slot = SharedSlot::create(options.launch.rank, options.launch.size);
  if (!slot) return fail(slot.error());
  const Signals signals;
  const pid_t parent = getppid();
  prctl(PR_SET_PDEATHSIG, SIGCHLD);
  MonitorLink monitor(options, {.outlives_wrapper = true, .rank = options.launch.rank, .pid = parent}, slot->fd());
  if (!write_all(STDOUT_FILENO, path_of(*slot) + "\n")) return fail_with_errno("standard output", "cannot write it");

  Keeper keeper(signals, monitor, parent, false);
  keeper.keep_until([&] { return getppid() != parent; });
  const bool clean = (*slot)->finished && !(*slot)->failing;
  if (!clean) keeper.await_own_signal();
  monitor.report_exit({.clean = clean});
  return {};
}

}  // namespace faultline::detector
