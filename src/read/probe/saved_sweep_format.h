// The JSON report of `faultline probe`, as input.
#pragma once

#include <vector>

#include "model/probe_facts.h"
#include "read/jobs/file_format.h"

namespace faultline {

// Yields one attribute, "probe.sweep", whose value is the sweep's conclusions as JSON.
[[nodiscard]] FileFormat saved_sweep_format();

// Removes those attributes. One that cannot be read is listed as skipped.
[[nodiscard]] std::vector<ProbeSweep> take_sweeps(Digest& digest);

}  // namespace faultline
