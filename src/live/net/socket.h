// Addresses and sockets, IPv4 or IPv6. Every socket here is non-blocking and closed on exec.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/time.h"

namespace faultline::net {

struct Address {
  std::array<std::uint8_t, 16> ip{};  // IPv4 is held as ::ffff:a.b.c.d
  std::uint16_t port = 0;

  [[nodiscard]] static Address loopback(std::uint16_t port);
  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] Address with_port(std::uint16_t other) const { return {ip, other}; }
  [[nodiscard]] std::string host() const;  // "10.0.0.7"
  [[nodiscard]] std::string text() const;  // "10.0.0.7:29600", "[fd00::7]:29600"
  bool operator==(const Address&) const = default;
};

// An Address as the system calls take it, for a socket of `family`.
class SystemAddress {
 public:
  SystemAddress(const Address& address, int family);
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_storage storage_{};
  socklen_t size_;
};

// Never empty. It may block on the name service.
[[nodiscard]] Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port);
// Whether this machine has that address.
[[nodiscard]] bool is_own(const Address& address);

enum class Scope { kLoopback, kEverywhere };

// Port 0 takes a free one; local_address() tells which.
[[nodiscard]] Result<Descriptor> listen_tcp(Scope scope, std::uint16_t port);
[[nodiscard]] Result<Descriptor> bind_udp(Scope scope, std::uint16_t port);
// Returns at once. The socket becomes writable when it has connected; a failure shows in its first read or write.
[[nodiscard]] Result<Descriptor> connect_tcp(const Address& address);
// Not valid if nobody is waiting.
[[nodiscard]] Descriptor accept_tcp(int listener);

[[nodiscard]] Address local_address(int socket);
[[nodiscard]] Address peer_address(int socket);
[[nodiscard]] int family_of(int socket);

// A clock that never steps. Its zero means nothing.
[[nodiscard]] Time steady_now();

}  // namespace faultline::net
