// Tells which signals have reached a wrapped job by themselves. The kernel does not say whether a signal was meant for
// one process or for many, so an idle process stands beside the job: what is sent to the job's process group, to all
// its processes, or to all that match its command line, reaches the witness too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/process/child.h"

namespace faultline {

// One that could not be started, or was killed, has seen nothing.
class Witness {
 public:
  // All signals must be blocked. The witness is at its post once it has closed the descriptors that it inherits.
  Witness(int job, const std::vector<std::string>& command);

  // Readable when there is news; may be -1.
  [[nodiscard]] int fd() const { return link_.get(); }
  // The signals that it has reported since the last call.
  [[nodiscard]] std::vector<int> news();
  // The same, once it has reported all that it has got by now, however crowded the machine.
  [[nodiscard]] std::vector<int> question();

 private:
  Descriptor link_;
  std::optional<Child> process_;
  int unanswered_ = 0;
};

}  // namespace faultline
