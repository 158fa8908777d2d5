// Signals as input.
#pragma once

#include <sys/signalfd.h>

#include <csignal>
#include <optional>

#include "base/files.h"

namespace faultline {

[[nodiscard]] sigset_t all_signals();
[[nodiscard]] constexpr bool stops_a_process(int number) {
  return number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// Blocks `taken` in the calling thread, and so in those that it starts later. A signal that is blocked is kept even
// if it is ignored. A fault of our own still ends the process.
class Signals {
 public:
  explicit Signals(const sigset_t& taken = all_signals());

  // Readable while one waits; -1 if the kernel refused.
  [[nodiscard]] int fd() const { return input_.get(); }
  [[nodiscard]] std::optional<signalfd_siginfo> next() const;
  // Gives the thread the mask that it had.
  void unblock() const;

 private:
  sigset_t earlier_{};
  Descriptor input_;
};

// Ends or stops this process, whose signals are all blocked, as that one does by default; but dumps no core.
void suffer(int number);

}  // namespace faultline
