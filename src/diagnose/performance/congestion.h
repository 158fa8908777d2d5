// Ports whose traffic the network held back, told apart from links that damage it.
#pragma once

#include <span>
#include <vector>

#include "diagnose/performance/slowdown.h"
#include "model/event.h"
#include "model/series.h"

namespace faultline::performance {

// bench/slow checks these against labelled data.
struct CongestionLimits {
  double pauses_per_packet = 0.005;
  // Pauses spread to ports that only share a switch with the congested ones, and reach them much weakened.
  double share_of_worst = 0.3;
};

// `attributes` may say which switch a port is cabled to: "switch" for a device's own port, "switch.NAME" for others.
[[nodiscard]] std::vector<Slowdown> check_ports(std::span<const Series> series, std::span<const Attribute> attributes,
                                                const CongestionLimits& limits = {});

}  // namespace faultline::performance
