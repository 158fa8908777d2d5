// A host's monitor: one epoll loop that drives the Detector, outside the ranks, so that nothing they do silences it.
#pragma once

#include "base/files.h"
#include "live/detector/runtime/run_options.h"

namespace faultline::detector {

// Starts a monitor in a session of its own, as a copy of this process, which must have one thread and all signals
// blocked. It takes wrappers from `listener`, and ends when the last of them has gone. `memory` is what an earlier
// monitor left, or -1.
void start_monitor(const RunOptions& options, int listener, int memory);

}  // namespace faultline::detector
