#include "base/unicode.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace faultline {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
constexpr char kEscape = '\x1b';

struct Character {
  UChar32 code = 0;  // negative for a byte that is not UTF-8
  std::string_view bytes;
};

// `text` may not be empty.
Character consume_character(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions): inside ICU's macro
  const Character character{code, text.substr(0, code < 0 ? 1 : length)};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool steers_terminal(UChar32 code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t width_of(UChar32 code) {
  if (code < 0x80) return 1;
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const std::int32_t width = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

// Length of the escape sequence that starts `text`.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  std::size_t at = 2;
  if (text[1] == '[') {
    while (at < text.size() && text[at] >= 0x20 && text[at] <= 0x3F) ++at;
    return at < text.size() && text[at] >= 0x40 && text[at] <= 0x7E ? at + 1 : at;
  }
  if (text[1] == ']') {
    // An unterminated title must not swallow the rest of the line, which may be evidence.
    const std::size_t end = text.find_first_of("\a\x1b", at);
    if (end == std::string_view::npos) return at;
    return text[end] == '\a' ? end + 1 : end;
  }
  if (text[1] == '(' || text[1] == ')') return std::min<std::size_t>(3, text.size());
  return text[1] >= 0x30 && text[1] <= 0x7E ? 2 : 1;
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  const Character first = text.empty() ? Character() : consume_character(text);
  return first.code < 0 ? 0 : first.bytes.size();
}

bool is_utf8(std::string_view text) {
  // Nearly all of it is ASCII, which is passed eight bytes at a time.
  for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (!text.empty()) {
    if (consume_character(text).code < 0) return false;
  }
  return true;
}

std::string valid_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto [code, bytes] = consume_character(text);
    out += code < 0 ? kReplacement : bytes;
  }
  return out;
}

std::string strip_escapes(std::string_view text) {
  std::string out;
  for (std::size_t at = text.find(kEscape); at != std::string_view::npos; at = text.find(kEscape)) {
    out += text.substr(0, at);
    text.remove_prefix(at + escape_length(text.substr(at)));
  }
  return out += text;
}

std::string printable(std::string_view text) {
  const std::string plain = strip_escapes(text);
  std::string out;
  out.reserve(plain.size());
  for (std::string_view rest = plain; !rest.empty();) {
    const auto [code, bytes] = consume_character(rest);
    out += code == '\t' || code == '\n' || code == '\r' ? " " : steers_terminal(code) ? kReplacement : bytes;
  }
  return out;
}

std::size_t display_width(std::string_view text) {
  std::size_t columns = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; }) - text.begin();
  text.remove_prefix(columns);
  while (!text.empty()) columns += width_of(consume_character(text).code);
  return columns;
}

std::string shorten(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  std::size_t end = bytes > 3 ? bytes - 3 : 0;
  while (end > 0 && U8_IS_TRAIL(text[end])) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string pad(std::string_view text, std::size_t columns) {
  const std::size_t width = display_width(text);
  return std::string(text) + std::string(columns > width ? columns - width : 0, ' ');
}

}  // namespace faultline
