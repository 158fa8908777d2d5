// What a sampler measured of one device, port, process or host.
#pragma once

#include <vector>

#include "read/metrics/series_builder.h"

namespace faultline {

struct Sample {
  SeriesKey key;
  std::vector<Reading> readings;
};

}  // namespace faultline
