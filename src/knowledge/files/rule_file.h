// Reads a rules file. What needs the other rules, or a compiled pattern, is checked by Knowledge and check_rules().
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "knowledge/files/rule.h"

namespace faultline {

inline constexpr int kRuleFormat = 1;
inline constexpr int kWidestWindow = 50;
inline constexpr std::size_t kLargestRuleFile = 16 << 20;

// Adds what is sound to `set`, and each mistake, with its line, to `mistakes`.
void parse_rule_file(std::string_view text, const std::string& name, RuleSet& set, std::vector<Error>& mistakes);
void read_rule_file(const std::string& path, RuleSet& set, std::vector<Error>& mistakes);

}  // namespace faultline
