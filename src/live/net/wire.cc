#include "live/net/wire.h"

namespace faultline::net {

Writer& Writer::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
  bytes_.push_back(static_cast<char>(value));
  return *this;
}

Writer& Writer::fixed(std::uint64_t value) {
  for (int i = 0; i < 8; ++i, value >>= 8) bytes_.push_back(static_cast<char>(value));
  return *this;
}

Writer& Writer::text(std::string_view value) {
  number(value.size());
  bytes_.append(value);
  return *this;
}

void Reader::reject() {
  ok_ = false;
  rest_ = {};
}

std::string_view Reader::take(std::size_t size) {
  if (size > rest_.size()) {
    reject();
    return {};
  }
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::uint64_t Reader::number(std::uint64_t most) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const std::uint64_t byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    if (shift == 63 && byte > 1) break;
    value |= (byte & 0x7f) << shift;
    if (byte >= 0x80) continue;
    if (value > most) break;
    return value;
  }
  reject();
  return 0;
}

std::uint64_t Reader::fixed() {
  std::uint64_t value = 0;
  int shift = 0;
  for (const char byte : take(8)) {
    value |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return value;
}

std::string_view Reader::text(std::size_t longest) { return take(number(longest)); }

}  // namespace faultline::net
