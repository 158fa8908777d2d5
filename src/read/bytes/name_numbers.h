// The numbers in a file's name, less those that copying and dating it have added.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace faultline {

// For "rank": the number in "rank-3", "rank_3_gpu01 (1).json" or "rank3", but not in "node_rank_3" or "local_rank3".
[[nodiscard]] std::optional<int> number_named(std::string_view name, std::string_view word);

// The number of the innermost folder of `path` that is named after a rank.
[[nodiscard]] std::optional<int> rank_of_folder(std::string_view path);

// Those that could be a rank in a name that does not say so, as in "job7_gpu01_dump_3": no host's, job's or step's.
[[nodiscard]] std::vector<int> unclaimed_numbers(std::string_view name);

}  // namespace faultline
