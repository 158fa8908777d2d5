// Several things named within a sentence.
#pragma once

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace faultline {

// "a, b, c, d and 3 more".
[[nodiscard]] inline Text list_of(const std::vector<Text>& items) {
  constexpr std::size_t kMostListed = 4;
  Text list;
  for (std::size_t i = 0; i < std::min(items.size(), kMostListed); ++i) {
    if (i > 0) list += {", ", "、"};
    list += items[i];
  }
  if (items.size() > kMostListed) list += say(" and {0} more", " 等 {1} 个", items.size() - kMostListed, items.size());
  return list;
}

}  // namespace faultline
