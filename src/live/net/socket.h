// Addresses and sockets, IPv4 or IPv6. Every socket here is non-blocking and closed on exec.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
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

// Numbers only: never asks the name service.
[[nodiscard]] std::optional<Address> parse_address(const std::string& text, std::uint16_t port);
// From a sockaddr of either family.
[[nodiscard]] Address address_from(const void* system);
// Never empty. It may block on the name service.
[[nodiscard]] Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port);
// Whether this machine has that address.
[[nodiscard]] bool is_own(const Address& address);

struct Interface {
  std::string name;
  Address address;
  bool is_up = false;
  bool is_loopback = false;
};
// One for each address of this machine. Link-local IPv6 addresses are left out, since no router forwards them.
[[nodiscard]] std::vector<Interface> list_interfaces();

enum class Scope { kLoopback, kEverywhere };

// Port 0 takes a free one; local_address() tells which.
[[nodiscard]] Result<Descriptor> listen_tcp(Scope scope, std::uint16_t port);
[[nodiscard]] Result<Descriptor> bind_udp(Scope scope, std::uint16_t port);
// Returns at once. The socket becomes writable when it has connected; a failure shows in its first read or write.
[[nodiscard]] Result<Descriptor> connect_tcp(const Address& address);
// Not valid if nobody is waiting.
[[nodiscard]] Descriptor accept_tcp(int listener);

// Where sockets that measure one interface are bound.
struct Binding {
  Address address;
  std::string device;  // empty leaves the choice to the routing table

  // A TCP socket resets when closed, so that its port can be used again at once. Port 0 is any.
  [[nodiscard]] Descriptor open(int type, std::uint16_t port) const;
};

[[nodiscard]] Address local_address(int socket);
[[nodiscard]] Address peer_address(int socket);
bool set_option(int socket, int level, int name, int value);
// For a process that holds a connection to every host.
void allow_many_sockets();

// False if it failed at once; a TCP connection is then still to be waited for.
[[nodiscard]] bool start_connect(int socket, const Address& peer);
// A datagram that finds the buffer full counts as sent, and lost.
bool send_to(int socket, std::string_view bytes, const Address& peer);
// Deadlines are on steady_now()'s clock.
[[nodiscard]] bool send_all(int socket, std::string_view bytes, Time deadline);
// With no `into`, the bytes are dropped.
[[nodiscard]] bool receive_all(int socket, char* into, std::size_t bytes, Time deadline);
// As recv(), but the kernel copies nothing out.
[[nodiscard]] ssize_t drop_received(int socket, std::size_t most);

}  // namespace faultline::net
