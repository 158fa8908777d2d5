#include "live/collect/interrupts.h"

#include <pthread.h>
#include <sys/signalfd.h>

namespace faultline::collect {

Interrupts::Interrupts() {
  sigemptyset(&held_);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGALRM}) {
    struct sigaction action{};
    // One that is ignored, as under nohup, would be kept for us once it is blocked.
    if (::sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held_, number);
  }
  ::pthread_sigmask(SIG_BLOCK, &held_, &earlier_);
  descriptor_ = Descriptor(::signalfd(-1, &held_, SFD_CLOEXEC));
}

Interrupts::~Interrupts() { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

void Interrupts::give_way() const { ::pthread_sigmask(SIG_UNBLOCK, &held_, nullptr); }

}  // namespace faultline::collect
