// Runs a function in a process that a launcher neither signals nor waits for.
#pragma once

#include <functional>
#include <vector>

#include "base/files.h"

namespace faultline::detector {

// The process has its own session, all signals blocked, /dev/null for its streams, and no other descriptors but the
// copies of `keep` that `body` gets. The caller must have one thread. A failure to fork is silent.
void run_detached(const char* name, const std::vector<int>& keep,
                  const std::function<void(std::vector<Descriptor>)>& body);

}  // namespace faultline::detector
