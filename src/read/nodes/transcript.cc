#include "read/nodes/transcript.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"

namespace faultline {

std::string_view NumberedLine::name() const { return trim(before(text, ":")); }
std::string_view NumberedLine::value() const { return trim(after(text, ":")); }

std::vector<NumberedLine> numbered_lines(std::string_view text) {
  std::vector<NumberedLine> lines;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = before(text, "\n");
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (!trim(line).empty()) lines.push_back({trim(line), number});
  }
  return lines;
}

const NumberedLine* line_named(std::span<const NumberedLine> lines, std::string_view name) {
  const auto found = std::ranges::find(lines, name, &NumberedLine::name);
  return found == lines.end() ? nullptr : &*found;
}

Attribute attribute_at(const Document& document, const NumberedLine& line, std::string_view key,
                       std::string_view value) {
  constexpr std::size_t kLongest = 400;
  return {.quote = {.file = document.path, .line = line.number, .text = valid_utf8(shorten(line.text, kLongest))},
          .key = valid_utf8(shorten(key, kLongest)),
          .value = valid_utf8(shorten(value, kLongest))};
}

}  // namespace faultline
