// Puts a rank under this host's monitor. Call these from a process with one thread.
#pragma once

#include <string>
#include <vector>

#include "live/detector/runtime/run_options.h"

namespace faultline::detector {

// Is the Wrapper of `command`, and gives its exit status.
[[nodiscard]] int run_watched(const RunOptions& options, const std::vector<std::string>& command);

// Says why there is no watching, and becomes `command`.
[[noreturn]] void run_unwatched(Error why, const std::vector<std::string>& command);

// Watches the parent process instead, until it ends. Prints the path of its slot, as a line on standard output.
[[nodiscard]] Result<void> watch_parent(const RunOptions& options);

}  // namespace faultline::detector
