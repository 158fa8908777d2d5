// Who did not take part in a sweep, or not to its end.
#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace faultline::probe {

struct Dropout {
  std::string node;
  int rank = 0;
  Text why;
};

struct Attendance {
  std::vector<int> absent_ranks;  // that never came, so that their nodes are unknown
  std::vector<Dropout> dropouts;
};

}  // namespace faultline::probe
