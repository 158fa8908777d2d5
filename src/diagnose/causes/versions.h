// The versions of driver, firmware, toolkit and framework on each node, and the nodes that differ.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/event.h"
#include "model/report.h"

namespace faultline {

struct Versions {
  std::optional<Section> section;  // none if no version is known
  std::vector<Finding> findings;
};

// From the attributes whose key starts with "version.".
[[nodiscard]] Versions compare_versions(std::span<const Attribute> attributes);

}  // namespace faultline
