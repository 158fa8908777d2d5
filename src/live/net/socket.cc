#include "live/net/socket.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "base/wait.h"

namespace faultline::net {
namespace {

constexpr std::size_t kV4Offset = 12;
constexpr Address kAnyV4 = {.ip = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

Address ask(int (*query)(int, sockaddr*, socklen_t*), int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  query(socket, reinterpret_cast<sockaddr*>(&storage), &size);
  return address_from(&storage);
}

int family_for(const Address& address) { return address.is_v4() ? AF_INET : AF_INET6; }

// Calls `use` with the address as the system takes it.
template <typename Use>
bool with_system_address(const Address& address, Use use) {
  if (address.is_v4()) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&v4.sin_addr, &address.ip[kV4Offset], sizeof(v4.sin_addr));
    return use(reinterpret_cast<const sockaddr*>(&v4), sizeof(v4)) >= 0;
  }
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
  std::memcpy(&v6.sin6_addr, address.ip.data(), address.ip.size());
  return use(reinterpret_cast<const sockaddr*>(&v6), sizeof(v6)) >= 0;
}

Descriptor open_socket(const Address& address, int type, bool shares_port) {
  Descriptor opened(socket(family_for(address), type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!opened.valid()) return opened;
  if (shares_port) set_option(opened.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (type == SOCK_STREAM) set_option(opened.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return opened;
}

bool bind_socket(int socket, const Address& address) {
  return with_system_address(address, [&](const sockaddr* to, socklen_t size) { return bind(socket, to, size); });
}

Result<Descriptor> bind_to(const Address& address, int type) {
  Descriptor socket = open_socket(address, type, type == SOCK_STREAM);
  if (!socket.valid()) return fail_with_errno(address.text(), "cannot open a socket");
  if (!address.is_v4()) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (!bind_socket(socket.get(), address) || (type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0)) {
    return fail_with_errno(address.text(), "cannot listen");
  }
  return socket;
}

Result<Descriptor> bind_in(Scope scope, std::uint16_t port, int type) {
  if (scope == Scope::kLoopback) return bind_to(Address::loopback(port), type);
  Result<Descriptor> both_families = bind_to(Address{.port = port}, type);
  return both_families ? std::move(both_families) : bind_to(kAnyV4.with_port(port), type);
}

}  // namespace

Address Address::loopback(std::uint16_t port) {
  return {.ip = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}, .port = port};
}

bool Address::is_v4() const { return std::equal(ip.begin(), ip.begin() + kV4Offset, kAnyV4.ip.begin()); }

bool Address::is_loopback() const {
  return is_v4() ? ip[kV4Offset] == 127 : std::memcmp(ip.data(), &in6addr_loopback, ip.size()) == 0;
}

std::string Address::host() const {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(family_for(*this), &ip[is_v4() ? kV4Offset : 0], buffer.data(), buffer.size());
  return buffer.data();
}

std::string Address::text() const {
  return is_v4() ? fmt::format("{}:{}", host(), port) : fmt::format("[{}]:{}", host(), port);
}

std::optional<Address> parse_address(const std::string& text, std::uint16_t port) {
  Address address{.port = port};
  const std::string as_v6 = contains(text, ":") ? text : "::ffff:" + text;
  return inet_pton(AF_INET6, as_v6.c_str(), address.ip.data()) == 1 ? std::optional(address) : std::nullopt;
}

Address address_from(const void* system) {
  Address address;
  const sa_family_t family = static_cast<const sockaddr*>(system)->sa_family;
  if (family == AF_INET) {
    const auto* v4 = static_cast<const sockaddr_in*>(system);
    address = kAnyV4.with_port(ntohs(v4->sin_port));
    std::memcpy(&address.ip[kV4Offset], &v4->sin_addr, sizeof(v4->sin_addr));
  } else if (family == AF_INET6) {
    const auto* v6 = static_cast<const sockaddr_in6*>(system);
    address.port = ntohs(v6->sin6_port);
    std::memcpy(address.ip.data(), &v6->sin6_addr, address.ip.size());
  }
  return address;
}

Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &list); code != 0) {
    return fail({.where = host, .what = "cannot find this host's address", .why = gai_strerror(code)});
  }
  std::vector<Address> addresses;
  for (const addrinfo* item = list; item != nullptr; item = item->ai_next) {
    addresses.push_back(address_from(item->ai_addr).with_port(port));
  }
  freeaddrinfo(list);
  std::stable_partition(addresses.begin(), addresses.end(), [](const Address& address) { return address.is_v4(); });
  return addresses;
}

bool is_own(const Address& address) {
  return address.is_loopback() || bind_to(address.with_port(0), SOCK_DGRAM).has_value();
}

std::vector<Interface> list_interfaces() {
  std::vector<Interface> all;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return all;
  for (const ifaddrs* item = list; item != nullptr; item = item->ifa_next) {
    const int family = item->ifa_addr == nullptr ? AF_UNSPEC : item->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    const Address address = address_from(item->ifa_addr);
    if (address.ip[0] == 0xfe && (address.ip[1] & 0xc0) == 0x80) continue;
    all.push_back({item->ifa_name, address, (item->ifa_flags & IFF_UP) != 0, (item->ifa_flags & IFF_LOOPBACK) != 0});
  }
  freeifaddrs(list);
  return all;
}

Result<Descriptor> listen_tcp(Scope scope, std::uint16_t port) { return bind_in(scope, port, SOCK_STREAM); }

Result<Descriptor> bind_udp(Scope scope, std::uint16_t port) { return bind_in(scope, port, SOCK_DGRAM); }

Result<Descriptor> connect_tcp(const Address& address) {
  // Sharing lets a listener take this socket's port, should that be the very port that it is about to open.
  Descriptor socket = open_socket(address, SOCK_STREAM, true);
  if (!socket.valid()) return fail_with_errno(address.text(), "cannot open a socket");
  if (!start_connect(socket.get(), address)) return fail_with_errno(address.text(), "cannot connect");
  return socket;
}

Descriptor accept_tcp(int listener) {
  Descriptor socket(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket.valid()) set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Descriptor Binding::open(int type, std::uint16_t port) const {
  Descriptor socket = open_socket(address, type, port != 0);
  if (!socket.valid()) return socket;
  // Needs a privilege before Linux 5.7; without it the source address alone picks the interface.
  if (!device.empty()) setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), device.size());
  const linger reset{.l_onoff = 1, .l_linger = 0};
  if (type == SOCK_STREAM) setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
  return bind_socket(socket.get(), address.with_port(port)) ? std::move(socket) : Descriptor();
}

Address local_address(int socket) { return ask(getsockname, socket); }

Address peer_address(int socket) { return ask(getpeername, socket); }

bool set_option(int socket, int level, int name, int value) {
  return setsockopt(socket, level, name, &value, sizeof(value)) == 0;
}

void allow_many_sockets() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool start_connect(int socket, const Address& peer) {
  const auto start = [&](const sockaddr* to, socklen_t size) { return connect(socket, to, size); };
  return with_system_address(peer, start) || errno == EINPROGRESS;
}

bool send_to(int socket, std::string_view bytes, const Address& peer) {
  const auto put = [&](const sockaddr* to, socklen_t size) {
    return sendto(socket, bytes.data(), bytes.size(), 0, to, size);
  };
  return with_system_address(peer, put) || errno == EAGAIN;
}

bool send_all(int socket, std::string_view bytes, Time deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EAGAIN || wait_for(socket, POLLOUT, deadline) == 0) {
      return false;
    }
  }
  return true;
}

ssize_t drop_received(int socket, std::size_t most) {
  // Not recv(): ThreadSanitizer takes that for a write to the null buffer, on which all threads then race.
  return syscall(SYS_recvfrom, socket, nullptr, most, MSG_TRUNC, nullptr, nullptr);
}

bool receive_all(int socket, char* into, std::size_t bytes, Time deadline) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got =
        into == nullptr ? drop_received(socket, bytes - done) : recv(socket, into + done, bytes - done, 0);
    if (got > 0) {
      done += got;
    } else if (got == 0 || errno != EAGAIN || wait_for(socket, POLLIN, deadline) == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace faultline::net
