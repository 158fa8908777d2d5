#include "diagnose/propose/minority.h"

#include <algorithm>

namespace faultline::analysis {

std::optional<Minority> find_minority(const Holdings& holdings) {
  std::map<std::string_view, std::size_t> counts;
  for (const auto& [id, value] : holdings) ++counts[value];
  if (counts.size() < 2) return std::nullopt;
  const auto usual =
      std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  Minority minority{.usual_value = std::string(usual->first)};
  minority.is_tie =
      std::count_if(counts.begin(), counts.end(), [&](const auto& one) { return one.second == usual->second; }) > 1;
  for (const auto& [id, value] : holdings) {
    const bool is_usual = value == usual->first;
    if (is_usual && !minority.usual_holder) minority.usual_holder = id;
    if (!is_usual && minority.odd_value.empty()) minority.odd_value = value;
    if (!is_usual || minority.is_tie) minority.holders.push_back(id);
  }
  return minority;
}

}  // namespace faultline::analysis
