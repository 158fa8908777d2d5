#include "sim/fabric/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

namespace faultline::sim {
namespace {

constexpr int kLeavesPerPod = 32;

// Scattered, as real GUIDs are, and never the same for two numbers.
std::uint64_t guid_of(std::uint64_t vendor, std::size_t number) {
  return vendor << 40 | ((number + 1) * 0x9e3779b1 & 0xffffffff) << 4;
}

}  // namespace

std::string Adapter::description() const {
  return host.empty() ? "MT4123 ConnectX6   Mellanox Technologies" : host + " " + device;
}

Adapter& Cluster::adapter(int host, int rail) {
  const std::string name = fmt::format("gpu{}", host + 1);
  for (Adapter& one : adapters) {
    if (one.host == name && rail-- == 0) return one;
  }
  throw std::out_of_range("no such adapter");
}

Cluster build_cluster(const Shape& shape) {
  Cluster cluster;
  const int leaves_per_group = shape.rails / shape.rails_per_leaf;
  const int leaves = shape.groups * leaves_per_group;
  const int first_uplink = shape.hosts * shape.rails_per_leaf + shape.spare_ports + 1;
  const auto add_switch = [&](std::string name, int ports) {
    cluster.switches.push_back({guid_of(0xfc6a1c, cluster.switches.size()), std::move(name), (ports + 1) / 2 * 2});
  };
  for (int leaf = 0; leaf < leaves; ++leaf) {
    add_switch(fmt::format("leaf-{}-{}", leaf / leaves_per_group + 1, leaf % leaves_per_group + 1),
               first_uplink + shape.uplinks - 1);
  }
  for (int leaf = 0; leaf < leaves; ++leaf) {
    for (int uplink = 0; uplink < shape.uplinks; ++uplink) {
      const int spine = leaf / kLeavesPerPod * shape.uplinks + uplink;
      if (leaf % kLeavesPerPod == 0) add_switch(fmt::format("spine-{}", spine + 1), kLeavesPerPod);
      cluster.uplinks.push_back({{static_cast<std::size_t>(leaf), first_uplink + uplink},
                                 {static_cast<std::size_t>(leaves + spine), leaf % kLeavesPerPod + 1}});
    }
  }
  for (int host = 0; host < shape.groups * shape.hosts; ++host) {
    for (int rail = 0; rail < shape.rails; ++rail) {
      const int leaf = host / shape.hosts * leaves_per_group + rail / shape.rails_per_leaf;
      const int port = host % shape.hosts * shape.rails_per_leaf + rail % shape.rails_per_leaf + 1;
      cluster.adapters.push_back({guid_of(0x5c2573, cluster.adapters.size()),
                                  fmt::format("gpu{}", host + 1),
                                  fmt::format("mlx5_{}", rail),
                                  9 + 14 * rail,
                                  {static_cast<std::size_t>(leaf), port}});
    }
  }
  return cluster;
}

void rotate(Cluster& cluster, std::span<const std::size_t> adapters) {
  for (std::size_t i = 0; i + 1 < adapters.size(); ++i) {
    std::swap(cluster.adapters[adapters[i]].socket, cluster.adapters[adapters[i + 1]].socket);
  }
}

void miscable(Cluster& cluster, const Shape& shape, int count, std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  std::set<std::size_t> touched;
  std::map<int, int> touched_of_host;
  std::map<std::size_t, int> touched_of_leaf;
  for (int attempt = 0; attempt < count; ++attempt) {
    enum Reach { kHost, kGroup, kRail };
    const auto reach = static_cast<Reach>(below(3));
    const int size = 2 + below(3);
    const int first_host = below(shape.groups * shape.hosts);
    const int first_rail = below(shape.rails);
    std::vector<std::size_t> chosen;
    std::set<std::size_t> leaves;
    std::map<int, int> of_host;
    for (int i = 0; i < size; ++i) {
      const int host = reach == kHost    ? first_host
                       : reach == kGroup ? first_host / shape.hosts * shape.hosts + below(shape.hosts)
                                         : below(shape.groups * shape.hosts);
      const std::size_t index = host * shape.rails + (reach == kRail ? first_rail : below(shape.rails));
      const std::size_t leaf = cluster.adapters[index].socket.box;
      // A host with half of its cables in another group belongs to neither.
      const int most_of_host = reach == kRail ? (shape.rails / shape.rails_per_leaf - 1) / 2 : shape.rails / 2;
      const bool fits =
          touched_of_host[host] + of_host[host] < most_of_host && (touched_of_leaf[leaf] + 1) * 3 <= shape.hosts;
      if (!fits || touched.contains(index) || !leaves.insert(leaf).second) continue;
      chosen.push_back(index);
      ++of_host[host];
    }
    if (chosen.size() < 2) continue;
    touched.insert(chosen.begin(), chosen.end());
    for (const auto& [host, cables] : of_host) touched_of_host[host] += cables;
    for (const std::size_t leaf : leaves) ++touched_of_leaf[leaf];
    rotate(cluster, chosen);
  }
}

}  // namespace faultline::sim
