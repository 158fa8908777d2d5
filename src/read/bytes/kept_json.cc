#include "read/bytes/kept_json.h"

#include <cmath>

#include "base/strings.h"
#include "read/bytes/cells.h"
#include "read/bytes/encoding.h"
#include "read/bytes/text_lines.h"

namespace faultline {

Result<std::string> read_json_text(Document& document, std::size_t limit) {
  return read_whole(document, limit).map([](const std::string& bytes) {
    std::string text;
    for (std::string_view rest = bytes; !rest.empty(); text += '\n') {
      if (const std::string_view line = consume_line(rest); !is_remark(trim(line))) text += to_utf8(line);
    }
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
