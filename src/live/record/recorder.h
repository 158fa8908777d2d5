// `faultline record`: samples this host until the job ends, the time is up, or a signal says to stop.
#pragma once

#include <cstdint>
#include <functional>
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
  std::function<void(const Error&)> warn;  // called from any thread
};

struct Recorded {
  std::string folder;
  int status = 0;  // the command's
};

// Call it from the program's only thread: it takes over SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2, and passes them
// on to the command. Once a command has started, nothing that goes wrong with the recording disturbs it.
[[nodiscard]] Result<Recorded> record(const RecordOptions& options);

}  // namespace faultline
