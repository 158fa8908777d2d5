// In a super-pod, the logs of a host, its BMC and its switch come in separate folders. Serial numbers join them.
#pragma once

#include <optional>

#include "model/digest.h"

namespace faultline {

// Moves the facts of each BMC and switch to the node of its host, and notes in the coverage those that have none.
// Gives the section that shows what was joined, if anything was.
std::optional<Section> join_super_pod(Digest& digest);

}  // namespace faultline
