// The process that stands between a launcher and a rank. Call these from a process with one thread.
#pragma once

#include <string>
#include <vector>

#include "live/detector/runtime/run_options.h"

namespace faultline::detector {

// Runs `command` under this host's monitor, with our streams, descriptors and signals, and gives its exit status.
// If a signal ends the command, the same signal ends this process.
[[nodiscard]] int run_watched(const RunOptions& options, const std::vector<std::string>& command);

// Says why there is no watching, and becomes `command`.
[[noreturn]] void run_unwatched(Error why, const std::vector<std::string>& command);

// Watches the parent process instead, until it ends. Prints the path of its slot, as a line on standard output.
[[nodiscard]] Result<void> watch_parent(const RunOptions& options);

}  // namespace faultline::detector
