// Rules as bytes that load in a few milliseconds. The build writes them and the same build reads them, so they have
// no version and are trusted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "knowledge/files/rule.h"

namespace faultline {

[[nodiscard]] std::string pack(const std::vector<Rule>& rules);
[[nodiscard]] std::vector<Rule> unpack(std::string_view bytes);

// rules/*.toml, packed. The build generates its definition.
[[nodiscard]] std::string_view packed_built_in_rules();

}  // namespace faultline
