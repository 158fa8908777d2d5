#include "base/process/witness.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/kernel_files.h"
#include "base/process/helper.h"
#include "base/process/signals.h"
#include "base/strings.h"
#include "base/wait.h"

namespace faultline {
namespace {

// Without "faultline" in it: `pkill faultline` does not reach the job, so it must not reach the witness.
constexpr const char* kWitnessName = "signal-witness";
constexpr Duration kTimeToTestify = 2 * kSecond;
// The link carries bytes: a signal's number, or this as a question and as the end of its answer.
constexpr char kRollCall = 0;

bool tell(int link, char byte) { return ::send(link, &byte, 1, MSG_NOSIGNAL) == 1; }

void set_command_line(std::string title) {
  const std::size_t room = read_kernel_file("/proc/self/cmdline").size();
  if (room == 0) return;
  title.resize(room - 1);
  title.copy(program_invocation_name, title.size());
}

int testify(int link, int job, int wrapper) {
  const Signals signals;
  std::array<pollfd, 2> watched = {{{link, POLLIN, 0}, {signals.fd(), POLLIN, 0}}};
  for (Duration nap = kMillisecond;; nap = std::min(2 * nap, kSecond)) {
    wait_for_any(watched, steady_now() + nap);
    char byte = 0;
    const bool is_asked = watched[0].revents != 0;
    if (is_asked && ::read(link, &byte, 1) != 1) return 0;
    // A job that has left the wrapper's group gets none of that group's signals, so the witness leaves it too.
    const bool is_left_behind = ::getpgrp() != ::getpid() && ::getpgrp() != ::getpgid(job);
    if (is_left_behind) ::setpgid(0, 0);
    while (const auto info = signals.next()) {
      if (!is_left_behind && std::cmp_not_equal(info->ssi_pid, wrapper)) tell(link, static_cast<char>(info->ssi_signo));
    }
    if (is_asked) tell(link, kRollCall);
  }
}

}  // namespace

Witness::Witness(int job, const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  link_ = Descriptor(ends[0]);
  const Descriptor theirs(ends[1]);
  Result<Child> process = Child::fork([&, wrapper = ::getpid()] {
    end_with_parent(wrapper);
    set_command_line(std::string(kWitnessName) + " " + join(command, " "));
    return testify(become_helper(kWitnessName, {theirs.get()}).front().get(), job, wrapper);
  });
  if (process) process_ = std::move(*process);
}

std::vector<int> Witness::news() {
  std::vector<int> numbers;
  for (char byte = 0; link_.valid();) {
    const ssize_t got = ::recv(fd(), &byte, 1, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN) break;
    if (got <= 0) {
      link_ = Descriptor();
    } else if (byte == kRollCall) {
      --unanswered_;
    } else {
      numbers.push_back(byte);
    }
  }
  return numbers;
}

std::vector<int> Witness::question() {
  if (process_ && process_->stopped_by() != 0) process_->signal(SIGCONT);
  // One that owes an answer is frozen or traced, and is not waited for again.
  if (unanswered_ > 0 || !tell(fd(), kRollCall)) return news();
  ++unanswered_;
  std::vector<int> numbers;
  const Time deadline = steady_now() + kTimeToTestify;
  while (unanswered_ > 0 && link_.valid() && wait_for(fd(), POLLIN, deadline) != 0) {
    for (const int number : news()) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace faultline
