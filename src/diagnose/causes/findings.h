// Folds faults into the findings of a report.
#pragma once

#include <span>
#include <vector>

#include "diagnose/causes/graph.h"

namespace faultline {

[[nodiscard]] std::vector<ChainStep> steps_of(const Chain& chain);

// In the order of Explanation::findings. `main` is the root's chain, or empty.
[[nodiscard]] std::vector<Finding> fold_findings(std::span<const Fault> faults, const FaultGraph& graph,
                                                 const Chain& main, Confidence main_confidence);

// Whether `a` is the one to tell an operator about first.
[[nodiscard]] bool is_worse(const Fault& a, const Fault& b);

}  // namespace faultline
