// Packs the staged evidence for a vendor's support.
#pragma once

#include <string>
#include <vector>

#include "base/output/kinds.h"
#include "live/collect/stage.h"

namespace faultline::collect {

extern const OutputKind kBundle;

// A .tar.gz that appears whole or not at all. It names no user and no group.
// NODE/collected.txt in it says where each file came from, and what is missing.
[[nodiscard]] Result<void> write_bundle(const std::string& path, const Stage& stage, const std::string& node,
                                        const std::vector<Skipped>& skipped);

}  // namespace faultline::collect
