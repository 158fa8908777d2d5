#include "live/probe/agent/interfaces.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "live/net/socket.h"

namespace faultline::probe {
namespace {

// Those that are up, IPv4 first.
std::vector<net::Interface> usable_interfaces() {
  std::vector<net::Interface> all = net::list_interfaces();
  std::erase_if(all, [](const net::Interface& one) { return !one.is_up; });
  std::ranges::stable_partition(all, [](const net::Interface& one) { return one.address.is_v4(); });
  return all;
}

std::string read_setting(const std::string& path) { return std::string(trim(read_kernel_file(path))); }

Port describe_port(const net::Interface& interface) {
  const std::string folder = "/sys/class/net/" + interface.name;
  const std::vector<std::string> adapters = names_in(folder + "/device/infiniband");
  Port port{.interface = interface.name,
            .adapter = adapters.empty() ? "" : adapters.front(),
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
  for (const net::Interface& one : usable_interfaces()) {
    if (one.name == name) return describe_port(one);
    names.insert(one.name);
  }
  return fail({.where = "--interface",
               .what = fmt::format("'{}' is not an interface that is up and has an address", name),
               .hint = "this host has " + join(std::vector(names.begin(), names.end()), ", ")});
}

Result<Port> port_with_address(const std::string& address) {
  const std::optional<net::Address> wanted = net::parse_address(address, 0);
  for (const net::Interface& one : usable_interfaces()) {
    if (wanted && (one.address == *wanted || (one.address.is_loopback() && wanted->is_loopback()))) {
      return describe_port({one.name, *wanted});
    }
  }
  return fail({.what = fmt::format("rank 0 sees this host as {}, which is none of its addresses", address),
               .hint = "name the interface to measure with --interface"});
}

}  // namespace faultline::probe
