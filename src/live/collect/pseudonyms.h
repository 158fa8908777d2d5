// Stand-ins for names and addresses. They follow from a secret alone, so nodes that share it agree without talking,
// and nobody without it can find the originals by trying them all.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "live/net/secret.h"

namespace faultline::collect {

// One thread an object.
class Pseudonyms {
 public:
  explicit Pseudonyms(std::string_view secret) : key_(secret, "faultline.redact/1") {}

  // "host-" and twelve digits, for the kind "host".
  [[nodiscard]] std::string name(std::string_view kind, std::string_view original) const;

  // Replaces every IPv4, IPv6 and MAC address but those that name no machine, such as 127.0.0.1 and netmasks.
  // Different IPv4 addresses stay different, and those of one subnet stay in one.
  [[nodiscard]] std::string hide_addresses(std::string_view text);

 private:
  using Octets = std::array<int, 4>;

  [[nodiscard]] std::string digest_of(std::string_view kind, std::string_view original) const;
  [[nodiscard]] int shuffled(const std::string& prefix, int octet);
  // Each takes the address that starts `text`, and gives what replaces it; if there is none, nothing.
  [[nodiscard]] std::string take_ipv4(std::string_view& text);
  [[nodiscard]] std::string take_ipv6(std::string_view& text) const;
  [[nodiscard]] std::string take_mac(std::string_view& text) const;

  net::Key key_;
  std::unordered_map<std::string, std::array<std::uint8_t, 256>> shuffle_by_prefix_;
};

}  // namespace faultline::collect
