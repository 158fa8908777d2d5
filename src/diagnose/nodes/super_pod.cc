#include "diagnose/nodes/super_pod.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "read/nodes/inventories.h"

namespace faultline {
namespace {

constexpr std::size_t kMostLines = 8;

using Holders = std::map<std::string, std::set<std::string>>;  // nodes, by serial number

// Not "N/A", "To be filled by O.E.M." or the like.
bool is_serial(std::string_view value) {
  return value.size() >= 4 && !contains(value, " ") && value.find_first_of("123456789") != std::string_view::npos;
}

// Under bmc/ and lcne/, a folder may have the name of a host that it does not belong to.
std::string unit_of(const Quote& quote) {
  for (const std::string kind : {"bmc/", "lcne/"}) {
    if (quote.file.starts_with(kind) || contains(quote.file, "/" + kind)) return kind + quote.node.str();
  }
  return quote.node.str();
}

// A switch shares a serial number with the BMC, and the BMC another with the host: so two rounds.
std::map<std::string, std::string> hosts_by_node(Holders hosts, const Holders& managed) {
  std::map<std::string, std::string> host_of;
  for (int round = 0; round < 2; ++round) {
    for (const auto& [serial, nodes] : managed) {
      const auto host = hosts.find(serial);
      if (host == hosts.end() || host->second.size() != 1) continue;
      for (const std::string& node : nodes) host_of.try_emplace(node, *host->second.begin());
    }
    for (const auto& [serial, nodes] : managed) {
      for (const std::string& node : nodes) {
        if (const auto joined = host_of.find(node); joined != host_of.end()) hosts[serial].insert(joined->second);
      }
    }
  }
  return host_of;
}

Section section_of(const std::map<std::string, std::string>& host_of, const Digest& digest) {
  std::map<std::string, std::vector<std::string>> joined;
  for (const auto& [node, host] : host_of) joined[host].push_back(node);
  std::map<std::string, std::map<std::string, std::string>> positions;
  for (const Attribute& attribute : digest.attributes) {
    if (std::string_view key = attribute.key; consume(key, identity::kSuperPod)) {
      positions[attribute.quote.node.str()][std::string(key)] = attribute.value;
    }
  }
  Section section{.key = "super_pod", .title = {"Joined to their host by serial number", "已按序列号关联到主机"}};
  for (const auto& [host, nodes] : joined) {
    Json entry = Json::Object{{"node", host}, {"joined", Json::array_of(nodes)}};
    for (const auto& [key, value] : positions[host]) entry.add(key, to_int64(value));
    section.data.push(std::move(entry));
    if (section.lines.size() < kMostLines) section.lines.push_back(say("{}: {}", "{}：{}", host, join(nodes, ", ")));
  }
  if (joined.size() > kMostLines) section.lines.push_back(say("and {} more", "另有 {} 台", joined.size() - kMostLines));
  return section;
}

}  // namespace

std::optional<Section> join_super_pod(Digest& digest) {
  Holders hosts;
  Holders managed;
  std::set<std::string> host_nodes;
  for (const Attribute& attribute : digest.attributes) {
    if (attribute.key == identity::kHostSerial) host_nodes.insert(attribute.quote.node.str());
    if (attribute.key == identity::kHostSerial && is_serial(attribute.value))
      hosts[attribute.value].insert(attribute.quote.node.str());
    if (attribute.key == identity::kSerial && is_serial(attribute.value))
      managed[attribute.value].insert(unit_of(attribute.quote));
  }
  std::map<std::string, std::string> host_of = hosts_by_node(hosts, managed);
  std::erase_if(host_of, [&](const auto& one) { return host_nodes.contains(one.first); });

  std::set<std::string> orphans;
  for (const auto& [serial, nodes] : managed) {
    for (const std::string& node : nodes) {
      if (!host_of.contains(node) && !host_nodes.contains(node) && digest.nodes.size() > 1) orphans.insert(node);
    }
  }
  if (!orphans.empty()) {
    Missing missing{
        .what = {"dmidecode.txt of the host that these BMC or switch logs belong to; without it they count as "
                 "nodes of their own",
                 "这些 BMC 或交换机日志所属主机的 dmidecode.txt；缺少它时，它们被当作独立的节点"}};
    for (const std::string& node : orphans) missing.where.push_back({.node = node});
    digest.coverage.missing.push_back(std::move(missing));
  }
  if (host_of.empty()) return std::nullopt;

  for_each_quote(digest, [&](Quote& quote) {
    if (const auto host = host_of.find(unit_of(quote)); host != host_of.end()) quote.node = host->second;
  });
  std::erase_if(digest.nodes, [&](const std::string& node) {
    return !host_nodes.contains(node) &&
           (host_of.contains(node) || host_of.contains("bmc/" + node) || host_of.contains("lcne/" + node));
  });
  return section_of(host_of, digest);
}

}  // namespace faultline
