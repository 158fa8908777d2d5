#pragma once

#include <array>
#include <cmath>

#include "model/probe_facts.h"

namespace faultline::probe {

// Of reports' JSON, which gives bandwidth in Mbit/s and loss in percent.
struct JsonUnit {
  const char* key;
  double scale;
};

[[nodiscard]] inline JsonUnit json_unit(PathMetric metric) {
  constexpr std::array<JsonUnit, 4> kUnits = {
      {{"bandwidth_mbit_s", 1e-6}, {"latency_us", 1}, {"jitter_us", 1}, {"loss_percent", 100}}};
  return kUnits[static_cast<std::size_t>(metric)];
}

[[nodiscard]] inline double in_json_unit(PathMetric metric, double value) {
  return std::round(value * json_unit(metric).scale * 1000) / 1000;
}

}  // namespace faultline::probe
