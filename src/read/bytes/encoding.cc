#include "read/bytes/encoding.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <optional>

#include "base/unicode.h"
#include "read/bytes/pickle.h"

namespace faultline {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr std::size_t kGbkTrails = 190;
constexpr char32_t kGbk[] = {
#include "gbk_table.inc"
};
static_assert(std::size(kGbk) == 126 * kGbkTrails);

unsigned byte_at(std::string_view text, std::size_t at) { return static_cast<unsigned char>(text[at]); }

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80U >> more | code >> (6 * more));
  for (unsigned i = more; i-- > 0;) out += static_cast<char>(0x80U | (code >> (6 * i) & 0x3FU));
}

std::optional<std::string> from_gbk(std::string_view text) {
  std::string out;
  bool has_common_character = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const unsigned lead = byte_at(text, at);
    if (lead < 0x80) {
      out += text[at];
      continue;
    }
    const unsigned trail = ++at < text.size() ? byte_at(text, at) : 0;
    if (lead == 0x80 || lead == 0xFF || trail < 0x40 || trail == 0x7F || trail == 0xFF) return std::nullopt;
    const char32_t code = kGbk[(lead - 0x81) * kGbkTrails + trail - (trail < 0x7F ? 0x40 : 0x41)];
    if (code >= 0xE000 && code <= 0xF8FF) return std::nullopt;  // private use: no real text
    has_common_character |= trail >= 0x80;
    append_utf8(out, code);
  }
  // A stray byte before a letter is GBK too, by chance; reading it so would swallow the letter.
  if (!has_common_character) return std::nullopt;
  return out;
}

// Signs of binary data: control characters that terminals do not use, and runs of zero bytes.
std::size_t count_oddities(std::string_view text) {
  std::size_t count = 0;
  unsigned previous = 1;
  for (const char c : text) {
    const unsigned byte = static_cast<unsigned char>(c);
    if (byte < 0x20) count += byte == 0 ? previous != 0 : (byte < '\a' || byte > '\r') && byte != 0x1B;
    previous = byte;
  }
  return count;
}

bool is_ascii(std::string_view text) {
  std::uint64_t all = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
    std::memcpy(&word, text.data(), sizeof(word));
    all |= word;
  }
  for (const char c : text) all |= static_cast<unsigned char>(c);
  return (all & 0x8080808080808080) == 0;
}

}  // namespace

std::string to_utf8(std::string_view line) {
  if (is_ascii(line)) return std::string(line);
  std::size_t bad_bytes = 0;
  std::size_t long_characters = 0;
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t length = byte_at(line, at) < 0x80 ? 1 : utf8_length(line.substr(at));
    bad_bytes += length == 0 ? 1 : 0;
    long_characters += length >= 3 ? 1 : 0;
    at += std::max<std::size_t>(length, 1);
  }
  if (bad_bytes == 0) return std::string(line);
  // Chinese in UTF-8 that was cut inside a character often passes for GBK.
  if (long_characters < bad_bytes) {
    if (std::optional<std::string> text = from_gbk(line)) return std::move(*text);
  }
  return valid_utf8(line);
}

Encoding guess_encoding(std::string_view head) {
  if (head.starts_with("\xFF\xFE")) return Encoding::kUtf16Little;
  if (head.starts_with("\xFE\xFF")) return Encoding::kUtf16Big;
  head = head.substr(0, 1024);
  if (head.find('\0') == std::string_view::npos) return Encoding::kBytes;
  std::size_t units = 0;
  std::size_t little = 0;
  std::size_t big = 0;
  for (std::size_t at = 0; at + 1 < head.size(); at += 2) {
    if (head[at] == 0 && head[at + 1] == 0) continue;
    ++units;
    little += head[at + 1] == 0 ? 1 : 0;
    big += head[at] == 0 ? 1 : 0;
  }
  const std::size_t most = std::max(little, big);
  if (most < 3 || most * 8 < units || std::min(little, big) * 4 > most) return Encoding::kBytes;
  return little > big ? Encoding::kUtf16Little : Encoding::kUtf16Big;
}

bool looks_like_text(std::string_view head) {
  if (is_pickle(head)) return false;
  // One random byte in eleven is odd. The short sample settles nearly every file.
  const auto mostly_plain = [](std::string_view sample) { return count_oddities(sample) <= 2 + sample.size() / 32; };
  return mostly_plain(head.substr(0, 512)) || mostly_plain(head.substr(0, head.find_last_not_of('\0') + 1));
}

Result<std::size_t> Utf16Source::read(std::span<char> buffer) {
  constexpr std::size_t kChunk = 32 * 1024;
  while (delivered_ == decoded_.size()) {
    const std::size_t kept = undecoded_.size();
    undecoded_.resize(kept + kChunk);
    Result<std::size_t> count = source_.read(std::span(undecoded_).subspan(kept));
    undecoded_.resize(kept + count.value_or(0));
    if (count.value_or(0) == 0) return count;
    decode();
  }
  const std::size_t count = decoded_.copy(buffer.data(), buffer.size(), delivered_);
  delivered_ += count;
  return count;
}

void Utf16Source::decode() {
  decoded_.clear();
  delivered_ = 0;
  const auto unit_at = [&](std::size_t at) -> char32_t {
    return byte_at(undecoded_, at + (big_endian_ ? 0 : 1)) << 8U | byte_at(undecoded_, at + (big_endian_ ? 1 : 0));
  };
  std::size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    char32_t code = unit_at(at);
    if (code >= 0xD800 && code <= 0xDBFF) {
      if (at + 4 > undecoded_.size()) break;
      if (const char32_t low = unit_at(at + 2); low >= 0xDC00 && low <= 0xDFFF) {
        code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
        at += 2;
      }
    }
    if (code != 0xFEFF) append_utf8(decoded_, code >= 0xD800 && code <= 0xDFFF ? kReplacement : code);
  }
  undecoded_.erase(0, at);
}

}  // namespace faultline
