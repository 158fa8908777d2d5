#include "base/process/wrapper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/kernel_files.h"
#include "base/process/helper.h"
#include "base/wait.h"

namespace faultline {
namespace {

// A scheduler signals a job's processes one by one, so the witness may get its signal this much before or after us.
constexpr Duration kLongestRound = 200 * kMillisecond;
constexpr Duration kWakerPeriod = 50 * kMillisecond;
constexpr int kStatusNotFound = 127;
constexpr int kStatusNotExecutable = 126;

// What we let go of once the job has it, so that the other end notices when the job closes it. Sockets stay: MPI's
// launchers kill everything when theirs closes, before the detector has told the other nodes.
std::vector<int> streams_of_job() {
  // A stream that the launcher left closed must not become one of our own files.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR | O_CLOEXEC);
  }
  std::vector<int> streams = open_descriptors();
  std::erase_if(streams, [](int fd) {
    struct stat status{};
    return fd == STDERR_FILENO || (fd > STDERR_FILENO && (::fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode)));
  });
  return streams;
}

sigset_t pending_signals() {
  sigset_t pending{};
  ::sigpending(&pending);
  return pending;
}

// Stopping and continuing cancel each other, so we or the witness may never have seen the earlier one.
void drop_cancelled(auto& unmatched, int number) {
  std::erase_if(unmatched, [&](const auto& one) {
    const int earlier = static_cast<int>(one.info.ssi_signo);
    return number == SIGCONT ? stops_a_process(earlier) : earlier == SIGCONT && stops_a_process(number);
  });
}

bool has_left_its_stop(int pid) {
  const std::string stat = read_kernel_file(fmt::format("/proc/{}/stat", pid));
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos && stat[name_end + 2] != 'T' && stat[name_end + 2] != 't';
}

}  // namespace

Wrapper::Wrapper() : job_streams_(streams_of_job()), inherited_sigchld_(::signal(SIGCHLD, SIG_DFL)) {}

void Wrapper::become(const Launch& launch) const {
  Program program(launch);
  ::signal(SIGCHLD, inherited_sigchld_);
  signals_.unblock();
  program.exec_as_a_shell_would();
  const int status = errno == ENOENT ? kStatusNotFound : kStatusNotExecutable;
  const Error error = fail_with_errno(launch.command.front(), "cannot be started").value();
  const Signals blocked_again;
  print_aside(STDERR_FILENO, fmt::format("{}: error: {}", error.where, reason(error)));
  ::_exit(status);
}

void Wrapper::step_aside(const Error& why, const std::vector<std::string>& command) {
  print_warning(STDERR_FILENO, why);
  // To ignore a signal drops it, and our own failed writes must not end the job.
  for (const int number : {SIGPIPE, SIGXFSZ}) ::signal(number, ::signal(number, SIG_IGN));
  become({.command = command});
}

void Wrapper::start(const std::vector<std::string>& command, const Environment& environment) {
  Pipe gate = make_pipe();
  const auto run_job = [&, wrapper = ::getpid()]() -> int {
    // SIGKILL cannot be passed on, and whoever sends it means the job.
    end_with_parent(wrapper);
    gate.writer = Descriptor();
    wait_for(gate.reader.get(), POLLIN, steady_now() + 10 * kSecond);  // until the witness is at its post
    become({.command = command, .environment = environment});
  };
  Result<Child> job = signals_.fd() >= 0 && gate.reader.valid() ? Child::fork(run_job) : fail_with_errno("", "");
  if (!job) step_aside({.what = "cannot stay beside the job, so it runs alone", .why = job.error().why}, command);
  job_ = std::move(*job);
  for (const int fd : job_streams_) let_go_of(fd);
  witness_.emplace(job_->pid(), command);
}

// As in the kernel, the lower signals merge with their like, and real-time ones are counted.
bool Wrapper::drop_held(int number) {
  const auto is_like = [&](const Unmatched& held) { return std::cmp_equal(held.info.ssi_signo, number); };
  const auto first = std::ranges::find_if(held_, is_like);
  if (first == held_.end()) return false;
  held_.erase(first);
  if (number < SIGRTMIN) std::erase_if(held_, is_like);
  return true;
}

void Wrapper::hold(const signalfd_siginfo& info, Time now) {
  const int number = static_cast<int>(info.ssi_signo);
  const int sender = static_cast<int>(info.ssi_pid);
  if (sender == ::getpid() || (number == SIGCONT && sender == waker_) || (number == SIGCHLD && info.ssi_code > 0))
    return;
  drop_cancelled(held_, number);
  drop_cancelled(witnessed_, number);
  can_stop_ = true;
  held_.push_back({info, now + kLongestRound});
}

void Wrapper::pass_on(const signalfd_siginfo& info) {
  const int number = static_cast<int>(info.ssi_signo);
  if (info.ssi_code != SI_QUEUE) {
    job_->signal(number);
  } else if (!job_->poll()) {
    ::sigqueue(job_->pid(), number, std::bit_cast<sigval>(info.ssi_ptr));
  }
}

// So that a shell sees its job stop. A stopped process cannot notice that the job has gone on, or that there is work
// to do, so another one wakes it.
void Wrapper::stop_with_job(int number, int fd, Time deadline) {
  const Result<Child> waker = Child::fork([&, wrapper = ::getpid()]() -> int {
    end_with_parent(wrapper);
    ::setpgid(0, 0);
    while (steady_now() < deadline && !has_left_its_stop(job_->pid()) &&
           wait_for(fd, POLLIN, steady_now() + kWakerPeriod) == 0) {
    }
    for (;; wait_for(-1, 0, steady_now() + kWakerPeriod)) {
      if (wrapper > 1 && !has_left_its_stop(wrapper)) ::kill(wrapper, SIGCONT);
    }
  });
  waker_ = waker ? waker->pid() : -1;
  // A signal that we have yet to read may be the one that continues the job.
  if (const sigset_t unread = pending_signals(); waker && sigisemptyset(&unread) == 0) return;
  if (waker) suffer(number);
  // The first process of a container cannot stop itself, nor can an orphaned group on the terminal's signals.
  const sigset_t woken_by = pending_signals();
  can_stop_ = sigismember(&woken_by, SIGCONT) == 1;
}

std::vector<int> Wrapper::attend(int fd, Time deadline) {
  const int stop = job_ && can_stop_ && held_.empty() ? job_->stopped_by() : 0;
  if (stop != 0) stop_with_job(stop, fd, deadline);
  std::array<pollfd, 3> watched = {
      {{signals_.fd(), POLLIN, 0}, {witness_ ? witness_->fd() : -1, POLLIN, 0}, {fd, POLLIN, 0}}};
  wait_for_any(watched, held_.empty() ? deadline : std::min(deadline, held_.front().until));

  const Time now = steady_now();
  const auto is_due = [&](const Unmatched& one) { return one.until <= now; };
  std::erase_if(witnessed_, is_due);
  // The witness comes first, so that we have our own copy of whatever it reports of the group.
  if (witness_) {
    const bool needs_all = stop != 0 || (!held_.empty() && is_due(held_.front()));
    for (const int number : needs_all ? witness_->question() : witness_->news()) {
      drop_cancelled(witnessed_, number);
      witnessed_.push_back({{.ssi_signo = static_cast<std::uint32_t>(number)}, now + kLongestRound});
    }
  }
  std::vector<int> came;
  while (const auto info = signals_.next()) {
    came.push_back(static_cast<int>(info->ssi_signo));
    if (job_) hold(*info, now);
  }
  std::erase_if(witnessed_, [&](const Unmatched& one) { return drop_held(static_cast<int>(one.info.ssi_signo)); });
  for (; !held_.empty() && is_due(held_.front()); held_.pop_front()) pass_on(held_.front().info);
  return came;
}

Exit Wrapper::wait() {
  while (!job_->poll()) attend(-1, steady_now() + kDay);
  return job_->wait();
}

int Wrapper::end_like_job() {
  const Exit exit = wait();
  witness_.reset();
  if (exit.signal != 0) suffer(exit.signal);
  return exit.status;
}

}  // namespace faultline
