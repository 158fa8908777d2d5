// What the files of a node show only together.
#pragma once

#include <vector>

#include "knowledge/knowledge.h"
#include "model/digest.h"
#include "model/report.h"

namespace faultline {

// Adds the facts that take more than one file to see. To be called once, on the whole input, before it is analysed.
// Gives sections for the report.
[[nodiscard]] std::vector<Section> settle_node_facts(Digest& digest, const Knowledge& knowledge);

}  // namespace faultline
