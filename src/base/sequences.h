// What the standard library of C++20 lacks for vectors and strings.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace faultline {

[[nodiscard]] bool is_among(const auto& one, const auto& all) { return std::ranges::find(all, one) != all.end(); }

template <typename T>
void sort_unique(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

[[nodiscard]] inline std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace faultline
