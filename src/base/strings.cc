#include "base/strings.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/sequences.h"

namespace faultline {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

template <typename T, typename... Base>
std::optional<T> parse_whole(std::string_view text, Base... base) {
  text = trim(text);
  consume(text, "+");
  T value{};
  const char* end = text.end();
  const auto [stop, error] = std::from_chars(text.begin(), end, value, base...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

}  // namespace

std::optional<std::int64_t> consume_number(std::string_view& text) {
  std::size_t length = 0;
  std::int64_t value = 0;
  for (; length < text.size() && is_digit(text[length]); ++length) {
    if (length == 18) return std::nullopt;
    value = value * 10 + (text[length] - '0');
  }
  if (length == 0) return std::nullopt;
  text.remove_prefix(length);
  return value;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size())))
    words.emplace_back(text.begin(), std::ranges::find_if(text, is_blank));
  return words;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += separator;
    out += parts[i];
  }
  return out;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + marker.size());
}

std::string_view before(std::string_view text, std::string_view marker) { return text.substr(0, text.find(marker)); }

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::optional<int> to_int(std::string_view text) { return parse_whole<int>(text); }

std::optional<std::int64_t> to_int64(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<std::uint64_t> to_hex(std::string_view text) {
  text = trim(text);
  if (!consume(text, "0x")) consume(text, "0X");
  return parse_whole<std::uint64_t>(text, 16);
}

std::optional<double> to_double(std::string_view text) {
  const std::optional<double> value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string format_ranges(std::vector<int> numbers) {
  sort_unique(numbers);
  std::string out;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    if (first > 0) out += ',';
    out += std::to_string(numbers[first]);
    if (last > first) out += '-' + std::to_string(numbers[last]);
    first = last + 1;
  }
  return out;
}

}  // namespace faultline
