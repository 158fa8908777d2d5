// How reports name the parts of a fabric, so that somebody standing at the rack can find them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fabric/assessment.h"
#include "model/listing.h"
#include "model/report.h"

namespace faultline::fabric {

// "leaf-3 (0x2c5eab0300c26540)"
[[nodiscard]] std::string switch_with_guid(const Node& node);
// "leaf-3 (0x2c5eab0300c26540) port 27 [1/14/1]", or "gpu07 mlx5_2".
[[nodiscard]] Text describe_port(const Topology& topology, PortId id);
[[nodiscard]] Text describe_target(const Topology& topology, const Move& move);
// Both ends.
[[nodiscard]] Text describe_link(const Topology& topology, PortId id);
[[nodiscard]] Text describe(const Bottleneck& end);
[[nodiscard]] Text describe(const Topology& topology, const Symptom& symptom);
[[nodiscard]] Text describe(const CommonSign& common);
[[nodiscard]] Text describe_reasons(const Topology& topology, const SuspectLink& link);
[[nodiscard]] Text describe_change(const Survey& survey, const Change& change);
// What to do first about the link.
[[nodiscard]] Text advice_for(const Topology& topology, const SuspectLink& link);
[[nodiscard]] Category category_of(const SuspectLink& link);

// "1 cable", "2 cables"; `zh` holds the measure word too.
[[nodiscard]] Text count_of(std::size_t count, const char* one, const char* many, const char* zh);
// The first few, and how many more.
using faultline::list_of;
[[nodiscard]] Text list_of(const std::vector<std::string>& names);
[[nodiscard]] Text list_of_hosts(const Hosts& hosts, std::span<const std::size_t> indices);
[[nodiscard]] Text list_of_switches(const Topology& topology, std::span<const NodeId> switches);

}  // namespace faultline::fabric
