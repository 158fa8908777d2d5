#include "read/digest/json_cursor.h"

#include <charconv>
#include <cmath>
#include <tuple>

#include "base/json.h"
#include "base/strings.h"

namespace faultline {

void JsonCursor::fail() {
  failed_ = true;
  rest_ = {};
}

bool JsonCursor::accept(std::string_view word) { return !at_end() && consume(rest_, word); }

std::string_view JsonCursor::string() {
  expect('"');
  const std::string_view start = rest_;
  const std::size_t quote = start.find('"');
  if (quote != std::string_view::npos && start.substr(0, quote).find('\\') == std::string_view::npos) {
    rest_.remove_prefix(quote + 1);
    return start.substr(0, quote);
  }

  unescaped_.clear();
  bool only_common_escapes = true;
  std::size_t end = 0;
  for (; end < start.size() && start[end] != '"'; ++end) {
    if (start[end] == '\\') {
      if (++end == start.size()) break;
      only_common_escapes &= start[end] == '"' || start[end] == '\\';
    }
    unescaped_ += start[end];
  }
  if (end >= start.size()) {
    fail();
    return {};
  }
  rest_.remove_prefix(end + 1);
  if (!only_common_escapes) {
    const Result<Json> parsed = parse_json({start.data() - 1, end + 2});
    if (!parsed) fail();
    unescaped_ = parsed ? parsed->string() : "";
  }
  return unescaped_;
}

template <typename T>
T JsonCursor::number() {
  skip_blanks();
  T value{};
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
  if (error != std::errc()) {
    fail();
    return {};
  }
  rest_.remove_prefix(end - rest_.data());
  return value;
}

std::int64_t JsonCursor::integer() { return number<std::int64_t>(); }

double JsonCursor::real() {
  const auto value = number<double>();
  if (!std::isfinite(value)) fail();
  return value;
}

bool JsonCursor::boolean() {
  if (accept("true")) return true;
  if (!accept("false")) fail();
  return false;
}

void JsonCursor::skip_value(int depth) {
  if (at_end() || depth > kMaxJsonDepth) return fail();
  if (rest_[0] == '{') return each_member([&](std::string_view /*key*/) { skip_value(depth + 1); });
  if (rest_[0] == '[') return each_item([&] { skip_value(depth + 1); });
  if (rest_[0] == '"') {
    std::ignore = string();
  } else if (!accept("null") && !accept("true") && !accept("false")) {
    std::ignore = real();
  }
}

}  // namespace faultline
