// Messages as bytes: variable-length integers and counted strings.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

namespace faultline::net {

class Writer {
 public:
  Writer& number(std::uint64_t value);
  Writer& fixed(std::uint64_t value);  // always 8 bytes, for hashes and nonces
  Writer& text(std::string_view value);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Never reads out of bounds. After the first fault every read gives zero or nothing, so check ok() once at the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number(std::uint64_t most = std::numeric_limits<std::uint64_t>::max());
  std::uint64_t fixed();
  std::string_view text(std::size_t longest = std::numeric_limits<std::size_t>::max());
  // The length of a list whose items take a byte or more each, so that a false length cannot exhaust memory.
  std::size_t count() { return number(rest_.size()); }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  void reject();
  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool finished() const { return ok_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t size);

  std::string_view rest_;
  bool ok_ = true;
};

// Scatters the bits of a number. Like stable_hash(), it is the same on every machine and release, and is no secret.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

[[nodiscard]] constexpr std::uint64_t stable_hash(std::string_view text, std::uint64_t seed = 0) {
  for (const char c : text) seed = mix(seed ^ static_cast<unsigned char>(c));
  return seed;
}

}  // namespace faultline::net
