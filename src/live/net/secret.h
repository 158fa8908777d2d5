// The job's shared secret, and the tags that it puts on messages. Whoever holds the secret is trusted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace faultline::net {

inline constexpr std::size_t kTagBytes = 16;

// From `file`, which only its owner may read, else from `variable`; empty if neither is given.
// Blanks, line ends and a byte-order mark around it do not count.
[[nodiscard]] Result<std::string> load_secret(const std::optional<std::string>& file,
                                              const std::optional<std::string>& variable);

// Tags are HMAC-SHA-256, cut to kTagBytes. They prove origin; they hide nothing.
class Key {
 public:
  // Keys of different contexts accept none of each other's messages.
  Key(std::string_view secret, std::string_view context);

  // Appends the tag of `bound` and `message`. `bound` is what both sides know without sending it.
  void seal(std::string& message, std::string_view bound = {}) const;
  // The message without its tag, if that is right. Compares in constant time.
  [[nodiscard]] std::optional<std::string_view> open(std::string_view sealed, std::string_view bound = {}) const;

 private:
  [[nodiscard]] std::array<unsigned char, 32> tag(std::string_view message, std::string_view bound) const;

  // libsodium's state after the key, which saves two of the five hash blocks of a short message.
  std::array<std::uint64_t, 26> state_{};
};

// From the operating system.
[[nodiscard]] std::uint64_t random_number();
inline constexpr std::size_t kRandomSecretBytes = 64;
[[nodiscard]] std::string random_secret();
// Call it before closing descriptors wholesale: before Linux 3.17, libsodium keeps one. It opens another when needed.
void close_random_device();

}  // namespace faultline::net
