// This host's network interfaces, and sockets that keep to one of them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/time.h"
#include "live/net/socket.h"
#include "live/probe/network.h"

namespace faultline::probe {

// The interface of that name, by its IPv4 address if it has one; without its port numbers.
[[nodiscard]] Result<Port> port_named(const std::string& name);
[[nodiscard]] Result<Port> port_with_address(const std::string& address);

// Numbers only: never asks the name service.
[[nodiscard]] std::optional<net::Address> parse_address(const std::string& text, std::uint16_t port);
[[nodiscard]] net::Address address_from(const sockaddr_storage& system);

// Where a port's sockets are bound.
struct Binding {
  net::Address address;
  std::string device;  // empty leaves the choice to the routing table

  // Non-blocking. A TCP socket resets when closed, so that its label can be used again at once. Port 0 is any.
  [[nodiscard]] Descriptor open(int type, std::uint16_t port) const;
};

void set_option(int socket, int level, int name, int value);
// False if it failed at once; a TCP connection is then still to be waited for.
[[nodiscard]] bool start_connect(int socket, const net::Address& peer);
// The events that came before the deadline, on net::steady_now()'s clock; 0 if none did.
int wait_for(int socket, int events, Time deadline);
[[nodiscard]] bool send_all(int socket, std::string_view bytes, Time deadline);
// As recv(), but the kernel copies nothing out.
[[nodiscard]] ssize_t drop_received(int socket, std::size_t most);
// With no `into`, the bytes are dropped.
[[nodiscard]] bool receive_all(int socket, char* into, std::size_t bytes, Time deadline);

}  // namespace faultline::probe
