// The counters of network ports, by the names that their drivers give them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "read/metrics/series_builder.h"

namespace faultline {

// The column for a counter such as "mac_rx_pfc_pkt_num" or "PortXmitWait"; empty if it tells nothing of congestion,
// errors or traffic. The view lasts for ever.
[[nodiscard]] std::string_view counter_column(std::string_view counter);

// Adds the reading, if the counter has a column and has not stopped at its top.
void add_counter(std::string_view counter, std::optional<double> value, std::vector<Reading>& readings);

}  // namespace faultline
