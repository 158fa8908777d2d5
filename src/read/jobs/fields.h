// Picks named values out of a log line. A name matches only as a whole word.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faultline {

using Names = std::initializer_list<std::string_view>;

// The value of "name[value]", "name:[value]", "name: value" or "name=value", for the first of `names` that has one.
// A bare value ends at a blank or punctuation.
[[nodiscard]] std::string_view field(std::string_view text, Names names);
[[nodiscard]] std::optional<std::int64_t> number_field(std::string_view text, Names names);
// Nothing for the values that stand for "nobody", such as -1 and 4294967295.
[[nodiscard]] std::optional<int> rank_field(std::string_view text, Names names);

// The number that follows the first `marker`, after any blanks.
[[nodiscard]] std::optional<std::int64_t> number_after(std::string_view text, std::string_view marker);
[[nodiscard]] std::optional<int> rank_after(std::string_view text, std::string_view marker);
[[nodiscard]] std::optional<int> pid_after(std::string_view text, std::string_view marker);

// Every number in `text` that can be a rank; "4-7" counts as four.
[[nodiscard]] std::vector<int> ranks_in(std::string_view text);

[[nodiscard]] bool contains_any(std::string_view text, Names parts);

// A collective's name as facts spell it: "_ALLGATHER_BASE" and "nccl:all_gather" both give "allgather".
[[nodiscard]] std::string operation_name(std::string_view name);

}  // namespace faultline
