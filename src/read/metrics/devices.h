// Clocks, load, heat and power of accelerators, by the names that their tools give them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "read/metrics/series_builder.h"

namespace faultline {

// Adds the reading of a field such as "clocks.sm [MHz]" or "Aicore curFreq(MHZ)", if it is one that matters.
// `number` is the value of `text`, if it has one.
void add_device_reading(std::string_view field, std::string_view text, std::optional<double> number,
                        std::vector<Reading>& readings);

}  // namespace faultline
