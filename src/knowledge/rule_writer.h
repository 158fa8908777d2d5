// Writes rules as a rules file.
#pragma once

#include <string>

#include "knowledge/files/rule.h"

namespace faultline {

// Keys that have their default value are left out.
[[nodiscard]] std::string to_toml(const RuleSet& set);

}  // namespace faultline
