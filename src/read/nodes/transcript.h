// Small text files of commands and their output, or of "name : value" lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/digest.h"
#include "read/bytes/document.h"

namespace faultline {

inline constexpr std::size_t kLargestTranscript = 8 << 20;

struct NumberedLine {
  std::string_view text;  // trimmed, and never empty
  std::int64_t number = 0;

  // Of "name : value".
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string_view value() const;
};

[[nodiscard]] std::vector<NumberedLine> numbered_lines(std::string_view text);

// The first line of that name; null if there is none.
[[nodiscard]] const NumberedLine* line_named(std::span<const NumberedLine> lines, std::string_view name);

[[nodiscard]] Attribute attribute_at(const Document& document, const NumberedLine& line, std::string_view key,
                                     std::string_view value);

}  // namespace faultline
