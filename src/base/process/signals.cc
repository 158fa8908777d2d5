#include "base/process/signals.h"

#include <sys/prctl.h>
#include <unistd.h>

namespace faultline {

sigset_t all_signals() {
  sigset_t all;
  sigfillset(&all);
  return all;
}

Signals::Signals(const sigset_t& taken) : input_(::signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC)) {
  ::pthread_sigmask(SIG_BLOCK, &taken, &earlier_);
}

std::optional<signalfd_siginfo> Signals::next() const {
  signalfd_siginfo info{};
  return ::read(fd(), &info, sizeof(info)) == sizeof(info) ? std::optional(info) : std::nullopt;
}

void Signals::unblock() const { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

void suffer(int number) {
  if (!stops_a_process(number)) ::prctl(PR_SET_DUMPABLE, 0);
  ::signal(number, SIG_DFL);
  sigset_t others = all_signals();
  sigdelset(&others, number);
  sigset_t earlier;
  ::raise(number);
  ::pthread_sigmask(SIG_SETMASK, &others, &earlier);
  ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

}  // namespace faultline
