#include "live/probe/agent/interfaces.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <linux/tcp.h>
#include <net/if.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "base/strings.h"

namespace faultline::probe {
namespace {

struct Interface {
  std::string name;
  net::Address address;
};

// Those that are up, IPv4 first. Link-local IPv6 addresses are left out, since no router forwards them.
std::vector<Interface> list_interfaces() {
  std::vector<Interface> all;
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return all;
  for (const ifaddrs* item = list; item != nullptr; item = item->ifa_next) {
    const int family = item->ifa_addr == nullptr ? AF_UNSPEC : item->ifa_addr->sa_family;
    if ((family != AF_INET && family != AF_INET6) || (item->ifa_flags & IFF_UP) == 0) continue;
    sockaddr_storage storage{};
    std::memcpy(&storage, item->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    const net::Address address = address_from(storage);
    if (address.ip[0] != 0xfe || (address.ip[1] & 0xc0) != 0x80) all.push_back({item->ifa_name, address});
  }
  freeifaddrs(list);
  std::ranges::stable_partition(all, [](const Interface& one) { return one.address.is_v4(); });
  return all;
}

std::string read_setting(const std::string& path) { return std::string(trim(read_file(path, 1 << 16).value_or(""))); }

std::string first_entry(const std::string& folder) {
  std::string name;
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return name;
  for (const dirent* entry = readdir(entries); entry != nullptr && name.empty(); entry = readdir(entries)) {
    if (entry->d_name[0] != '.') name = entry->d_name;
  }
  closedir(entries);
  return name;
}

Port describe_port(const Interface& interface) {
  const std::string folder = "/sys/class/net/" + interface.name;
  Port port{.interface = interface.name,
            .adapter = first_entry(folder + "/device/infiniband"),
            .address = interface.address.host(),
            .megabits = std::max(0, to_int(read_setting(folder + "/speed")).value_or(0))};
  utsname system{};
  uname(&system);
  port.software = fmt::format("kernel {}", system.release);
  const auto add = [&](const char* name, const std::string& path) {
    if (const std::string value = read_setting(path); !value.empty())
      port.software += fmt::format(", {} {}", name, value);
  };
  add("driver", folder + "/device/driver/module/version");
  if (!port.adapter.empty()) add("firmware", "/sys/class/infiniband/" + port.adapter + "/fw_ver");
  add("MTU", folder + "/mtu");
  return port;
}

}  // namespace

Result<Port> port_named(const std::string& name) {
  std::set<std::string> names;
  for (const Interface& one : list_interfaces()) {
    if (one.name == name) return describe_port(one);
    names.insert(one.name);
  }
  return fail({.where = "--interface",
               .what = fmt::format("'{}' is not an interface that is up and has an address", name),
               .hint = "this host has " + join(std::vector(names.begin(), names.end()), ", ")});
}

Result<Port> port_with_address(const std::string& address) {
  const std::optional<net::Address> wanted = parse_address(address, 0);
  for (const Interface& one : list_interfaces()) {
    if (wanted && (one.address == *wanted || (one.address.is_loopback() && wanted->is_loopback()))) {
      return describe_port({one.name, *wanted});
    }
  }
  return fail({.what = fmt::format("rank 0 sees this host as {}, which is none of its addresses", address),
               .hint = "name the interface to measure with --interface"});
}

std::optional<net::Address> parse_address(const std::string& text, std::uint16_t port) {
  net::Address address{.port = port};
  const std::string as_v6 = contains(text, ":") ? text : "::ffff:" + text;
  return inet_pton(AF_INET6, as_v6.c_str(), address.ip.data()) == 1 ? std::optional(address) : std::nullopt;
}

net::Address address_from(const sockaddr_storage& system) {
  if (system.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(system);
    net::Address address = net::Address::loopback(ntohs(v4.sin_port));
    std::memcpy(&address.ip[address.ip.size() - sizeof(v4.sin_addr)], &v4.sin_addr, sizeof(v4.sin_addr));
    return address;
  }
  const auto& v6 = reinterpret_cast<const sockaddr_in6&>(system);
  net::Address address{.port = ntohs(v6.sin6_port)};
  std::memcpy(address.ip.data(), &v6.sin6_addr, address.ip.size());
  return address;
}

void set_option(int socket, int level, int name, int value) { setsockopt(socket, level, name, &value, sizeof(value)); }

Descriptor Binding::open(int type, std::uint16_t port) const {
  const int family = address.is_v4() ? AF_INET : AF_INET6;
  Descriptor socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket.valid()) return socket;
  if (port != 0) set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  // Needs a privilege before Linux 5.7; without it the source address alone picks the interface.
  if (!device.empty()) setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), device.size());
  if (type == SOCK_STREAM) {
    const linger reset{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
    set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  }
  const net::SystemAddress system(address.with_port(port), family);
  return bind(socket.get(), system.get(), system.size()) == 0 ? std::move(socket) : Descriptor();
}

bool start_connect(int socket, const net::Address& peer) {
  const net::SystemAddress system(peer, peer.is_v4() ? AF_INET : AF_INET6);
  return connect(socket, system.get(), system.size()) == 0 || errno == EINPROGRESS;
}

int wait_for(int socket, int events, Time deadline) {
  pollfd entry{.fd = socket, .events = static_cast<short>(events)};
  for (Time now = net::steady_now(); now < deadline; now = net::steady_now()) {
    if (poll(&entry, 1, static_cast<int>((deadline - now + kMillisecond - 1) / kMillisecond)) > 0) return entry.revents;
  }
  return 0;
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

}  // namespace faultline::probe
