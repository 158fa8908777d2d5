// Stands between a launcher and a job so that neither can tell. The job keeps our process group, terminal, descriptors,
// signal mask and ignored signals. It gets each signal once, and we stop when it stops and end as it ends.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/process/child.h"
#include "base/process/signals.h"
#include "base/process/witness.h"
#include "base/time.h"

namespace faultline {

// Make it before any thread or file. From then on only SIGKILL and SIGSTOP act on this process, so that a broken
// stream or a limit on files is no more than a failed write.
class Wrapper {
 public:
  Wrapper();

  // A command that cannot be run ends with 127 or 126, as under a shell. Where no process can be made, we become it.
  void start(const std::vector<std::string>& command, const Environment& environment = {});
  // Warns that the job has to do without us, and becomes it.
  [[noreturn]] void step_aside(const Error& why, const std::vector<std::string>& command);

  [[nodiscard]] Child& job() { return *job_; }
  // Looks after the job, if there is one, until it changes state, a signal comes, `fd` is readable or `deadline` has
  // passed; perhaps less. Gives the signals that came.
  std::vector<int> attend(int fd, Time deadline);
  // Looks after the job until it ends.
  Exit wait();
  // Gives the status to exit with, unless a signal ended the job: that ends this process.
  [[nodiscard]] int end_like_job();

 private:
  // Ours or the witness's, while it waits for its like from the other.
  struct Unmatched {
    signalfd_siginfo info;
    Time until;
  };

  [[noreturn]] void become(const Launch& launch) const;
  void hold(const signalfd_siginfo& info, Time now);
  bool drop_held(int number);
  void pass_on(const signalfd_siginfo& info);
  void stop_with_job(int number, int fd, Time deadline);

  std::vector<int> job_streams_;
  sighandler_t inherited_sigchld_;
  Signals signals_;
  std::optional<Child> job_;
  std::optional<Witness> witness_;
  std::deque<Unmatched> held_;
  std::deque<Unmatched> witnessed_;
  int waker_ = -1;
  bool can_stop_ = true;
};

}  // namespace faultline
