#include "read/bytes/text_lines.h"

#include <algorithm>

#include "base/strings.h"

namespace faultline {

std::string_view NumberedLine::name() const { return trim(before(text, ":")); }
std::string_view NumberedLine::value() const { return trim(after(text, ":")); }

std::string_view consume_line(std::string_view& text) {
  const std::string_view line(text.begin(), std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
  text.remove_prefix(line.size());
  consume(text, "\r");
  consume(text, "\n");
  return line;
}

std::vector<NumberedLine> numbered_lines(std::string_view text) {
  std::vector<NumberedLine> lines;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    if (const std::string_view line = trim(consume_line(text)); !line.empty()) lines.push_back({line, number});
  }
  return lines;
}

std::string_view first_line(std::string_view text) {
  text = trim(text);
  return trim(consume_line(text));
}

bool is_remark(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```") ||
         (line.starts_with("/*") && line.ends_with("*/"));
}

}  // namespace faultline
