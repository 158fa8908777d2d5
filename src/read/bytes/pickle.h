// Reads Python's pickle format as far as it is plain data. Nothing in a pickle is ever looked up or called.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/json.h"

namespace faultline {

// These count a value again each time that the pickle refers back to it.
inline constexpr std::size_t kMaxPickleValues = 2'000'000;
inline constexpr std::size_t kMaxPickleValuesPerByte = 32;
inline constexpr std::size_t kMaxPickleTextBytes = std::size_t{128} << 20U;

[[nodiscard]] bool is_pickle(std::string_view head);

// Protocols 2 to 5. Tuples and sets become arrays, bytes strings, keys strings, and integers past 64 bits reals.
// Refuses objects (GLOBAL, REDUCE and their like) and nesting beyond kMaxJsonDepth. The error has no `where`.
[[nodiscard]] Result<Json> parse_pickle(std::string_view bytes);

}  // namespace faultline
