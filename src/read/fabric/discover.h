// Takes a snapshot of the fabric that this machine is on, with its own infiniband-diags. It only reads.
#pragma once

#include <vector>

#include "base/error.h"
#include "model/fabric/dump.h"
#include "model/report.h"

namespace faultline::fabric {

// Runs ibnetdiscover and, if `with_counters`, ibqueryerrors. Fails without the cabling; counters that could not be
// had are listed in `skipped`.
[[nodiscard]] Result<std::vector<Dump>> discover(bool with_counters, std::vector<Skipped>& skipped);

}  // namespace faultline::fabric
