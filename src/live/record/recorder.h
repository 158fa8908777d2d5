// `faultline record`: samples this host until the job ends, the time is up, or a signal says to stop.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace faultline {

struct RecordOptions {
  std::string folder;  // the files go to a folder in it that is named after the node
  std::string node;    // by default the host's name
  std::vector<int> pids;
  std::vector<std::string> command;
  double interval = 10;  // seconds
  std::optional<double> duration;
  std::int64_t most_bytes = 256 << 20;
};

// Gives the status to exit with. Call it from the program's only thread. With a command, this process is its Wrapper,
// and only wrong options are errors.
[[nodiscard]] Result<int> record(const RecordOptions& options);

}  // namespace faultline
