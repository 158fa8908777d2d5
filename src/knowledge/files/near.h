// "Did you mean": the known words that a mistyped one is closest to.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace faultline {

// At most `most` of `known`, the closest first; none that is far off. Case is ignored.
[[nodiscard]] std::vector<std::string> near_matches(std::string_view word, std::span<const std::string> known,
                                                    std::size_t most);

// "did you mean 'x'?", or `otherwise` if nothing is near.
[[nodiscard]] std::string did_you_mean(std::string_view word, std::span<const std::string> known,
                                       std::string otherwise);

}  // namespace faultline
