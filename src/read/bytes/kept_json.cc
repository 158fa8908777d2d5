#include "read/bytes/kept_json.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "read/bytes/cells.h"
#include "read/bytes/encoding.h"
#include "read/bytes/text_lines.h"

namespace faultline {

std::string_view without_prompts(std::string_view text) {
  const std::size_t end = text.find_first_not_of("}] \t\r\n", text.rfind('}'));
  if (end == std::string_view::npos || text[end] == ',') return text;
  const auto is_prompt = [](const NumberedLine& line) {
    return !contains(line.text, " ") || line.text.find_first_of("$#>%") != std::string_view::npos ||
           contains(line.text, "❯") || contains(line.text, "➜");
  };
  const std::string_view tail = text.substr(end);
  return !contains(tail, "\":") && std::ranges::all_of(numbered_lines(tail), is_prompt) ? text.substr(0, end) : text;
}

Result<std::string> read_json_text(Document& document, std::size_t limit) {
  return read_whole(document, limit).map([](const std::string& bytes) {
    std::string text;
    for (std::string_view rest = bytes; !rest.empty(); text += '\n') {
      if (const std::string_view line = consume_line(rest); !is_remark(trim(line))) text += to_utf8(line);
    }
    text.resize(without_prompts(text).size());
    return text;
  });
}

Result<Json> read_json(Document& document, std::size_t limit) {
  return read_json_text(document, limit).and_then([](const std::string& text) { return parse_json(text); });
}

std::optional<double> number_in(const Json& value) {
  if (value.number()) return value.number();
  const std::optional<Quantity> quantity = read_quantity(value.string(), {});
  return quantity ? std::optional(quantity->value) : std::nullopt;
}

std::optional<std::int64_t> integer_in(const Json& value) {
  if (value.integer()) return value.integer();
  const std::optional<double> number = number_in(value);
  if (!number || std::abs(*number) > 1e15 || *number != std::floor(*number)) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

bool is_true(const Json& value) {
  return value.boolean().value_or(lower(value.string()) == "true" || number_in(value) == 1);
}

std::optional<Time> moment_in(const Json& value) {
  if (const std::optional<double> number = number_in(value)) return from_unix_time(*number);
  const std::optional<Date> date = read_date(value.string(), {});
  return date && !date->ambiguous ? std::optional(date->time) : std::nullopt;
}

}  // namespace faultline
