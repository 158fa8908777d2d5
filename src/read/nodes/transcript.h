// Small text files of commands and their output, or of "name : value" lines.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "model/digest.h"
#include "read/bytes/document.h"
#include "read/bytes/text_lines.h"

namespace faultline {

inline constexpr std::size_t kLargestTranscript = 8 << 20;

// The first line of that name; null if there is none.
[[nodiscard]] const NumberedLine* line_named(std::span<const NumberedLine> lines, std::string_view name);

[[nodiscard]] Attribute attribute_at(const Document& document, const NumberedLine& line, std::string_view key,
                                     std::string_view value);

}  // namespace faultline
