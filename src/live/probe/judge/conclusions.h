// What a sweep shows, and what it could not have shown.
#pragma once

#include <optional>
#include <vector>

#include "live/probe/judge/history.h"
#include "model/probe_facts.h"

namespace faultline::probe {

[[nodiscard]] ProbedFault fault_of(const Survey& survey, const Diagnosis& diagnosis,
                                   const std::optional<Onset>& onset = std::nullopt);

// The median path's value, if even that is bad and no part is named: among peers that all fail, nothing stands out.
[[nodiscard]] std::optional<double> common_trouble(const Sweep& sweep, const Measured& measured);

[[nodiscard]] bool judged_by_peers(const Sweep& sweep);
[[nodiscard]] double least_visible_slowdown(const Sweep& sweep);
[[nodiscard]] std::vector<Place> unmeasured_ports(const Survey& survey, const Sweep& sweep);

}  // namespace faultline::probe
