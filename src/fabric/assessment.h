// Every check of a fabric, run on one survey.
#pragma once

#include <cstddef>
#include <vector>

#include "fabric/changes.h"
#include "fabric/health/link_health.h"
#include "fabric/rails/work_order.h"
#include "fabric/uplinks.h"
#include "model/fabric/survey.h"

namespace faultline::fabric {

struct Inventory {
  std::size_t switches = 0;
  std::size_t leaves = 0;
  std::size_t adapters = 0;  // without aggregation nodes and the like
  std::size_t links = 0;
};

struct Assessment {
  Inventory inventory;
  Hosts hosts;
  Rails rails;
  WorkOrder order;
  bool order_verified = false;  // applying it leaves nothing to move
  std::vector<MissingUplinks> missing_uplinks;
  LinkHealth health;
  std::vector<Change> changes;
};

// Where cables may be missing from the dump, nothing is called missing, and only moves within one host are advised.
[[nodiscard]] Assessment assess(const Survey& survey, const HostFilter& filter = {});

}  // namespace faultline::fabric
