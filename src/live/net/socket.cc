#include "live/net/socket.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>

namespace faultline::net {
namespace {

constexpr std::size_t kV4Offset = 12;
constexpr Address kAnyV4 = {.ip = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

Address from_system(const sockaddr* system) {
  Address address;
  if (system->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(system);
    address = kAnyV4.with_port(ntohs(v4->sin_port));
    std::memcpy(&address.ip[kV4Offset], &v4->sin_addr, sizeof(v4->sin_addr));
  } else if (system->sa_family == AF_INET6) {
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(system);
    address.port = ntohs(v6->sin6_port);
    std::memcpy(address.ip.data(), &v6->sin6_addr, address.ip.size());
  }
  return address;
}

Address ask(int (*query)(int, sockaddr*, socklen_t*), int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);
  query(socket, reinterpret_cast<sockaddr*>(&storage), &size);
  return from_system(reinterpret_cast<sockaddr*>(&storage));
}

int family_for(const Address& address) { return address.is_v4() ? AF_INET : AF_INET6; }

Descriptor open_socket(int family, int type) {
  return Descriptor(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

Result<Descriptor> bind_to(const Address& address, int type) {
  const int family = family_for(address);
  Descriptor socket = open_socket(family, type);
  if (!socket.valid()) return fail_with_errno(address.text(), "cannot open a socket");
  if (family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (type == SOCK_STREAM) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  const SystemAddress system(address, family);
  if (bind(socket.get(), system.get(), system.size()) != 0 ||
      (type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0)) {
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

SystemAddress::SystemAddress(const Address& address, int family)
    : size_(family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)) {
  if (family == AF_INET) {
    sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&v4.sin_addr, &address.ip[kV4Offset], sizeof(v4.sin_addr));
    std::memcpy(&storage_, &v4, sizeof(v4));
  } else {
    sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    std::memcpy(&v6.sin6_addr, address.ip.data(), address.ip.size());
    std::memcpy(&storage_, &v6, sizeof(v6));
  }
}

Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &list); code != 0) {
    return fail({.where = host, .what = "cannot find this host's address", .why = gai_strerror(code)});
  }
  std::vector<Address> addresses;
  for (const addrinfo* item = list; item != nullptr; item = item->ai_next) {
    addresses.push_back(from_system(item->ai_addr).with_port(port));
  }
  freeaddrinfo(list);
  std::stable_partition(addresses.begin(), addresses.end(), [](const Address& address) { return address.is_v4(); });
  return addresses;
}

bool is_own(const Address& address) {
  return address.is_loopback() || bind_to(address.with_port(0), SOCK_DGRAM).has_value();
}

Result<Descriptor> listen_tcp(Scope scope, std::uint16_t port) { return bind_in(scope, port, SOCK_STREAM); }

Result<Descriptor> bind_udp(Scope scope, std::uint16_t port) { return bind_in(scope, port, SOCK_DGRAM); }

Result<Descriptor> connect_tcp(const Address& address) {
  Descriptor socket = open_socket(family_for(address), SOCK_STREAM);
  if (!socket.valid()) return fail_with_errno(address.text(), "cannot open a socket");
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // Lets a listener take this socket's port, should that be the very port that it is about to open.
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  const SystemAddress system(address, family_for(address));
  if (connect(socket.get(), system.get(), system.size()) != 0 && errno != EINPROGRESS) {
    return fail_with_errno(address.text(), "cannot connect");
  }
  return socket;
}

Descriptor accept_tcp(int listener) {
  Descriptor socket(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (socket.valid()) set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Address local_address(int socket) { return ask(getsockname, socket); }

Address peer_address(int socket) { return ask(getpeername, socket); }

int family_of(int socket) { return family_for(local_address(socket)); }

Time steady_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec / 1000;
}

}  // namespace faultline::net
