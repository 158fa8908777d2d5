// The loops that run over every byte of every log, in the widest vectors that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace faultline {

[[nodiscard]] std::int64_t count_newlines(std::string_view text);

// Where each '\n' is, ascending. The answer lies in `storage`, which is kept between calls to save allocating.
[[nodiscard]] std::span<const std::uint32_t> find_newlines(std::string_view text, std::vector<std::uint32_t>& storage);

// As std::string_view::find, but it looks for the literal's two rarest bytes at once, which few places have.
// `literal` may not be empty.
[[nodiscard]] std::size_t find_by_rare_bytes(std::string_view text, std::string_view literal, std::size_t from);

}  // namespace faultline
