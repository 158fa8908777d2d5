#include "read/nodes/transcript.h"

#include <algorithm>

#include "base/unicode.h"
#include "read/bytes/encoding.h"

namespace faultline {

const NumberedLine* line_named(std::span<const NumberedLine> lines, std::string_view name) {
  const auto found = std::ranges::find(lines, name, &NumberedLine::name);
  return found == lines.end() ? nullptr : &*found;
}

Attribute attribute_at(const Document& document, const NumberedLine& line, std::string_view key,
                       std::string_view value) {
  constexpr std::size_t kLongest = 400;
  return {.quote = {.file = document.path, .line = line.number, .text = shorten(to_utf8(line.text), kLongest)},
          .key = shorten(to_utf8(key), kLongest),
          .value = shorten(to_utf8(value), kLongest)};
}

}  // namespace faultline
