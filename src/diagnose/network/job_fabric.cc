#include "diagnose/network/job_fabric.h"

#include <algorithm>
#include <set>

#include "base/hosts.h"
#include "base/strings.h"
#include "read/fabric/facts.h"
#include "read/fabric/load.h"

namespace faultline::fabric {
namespace {

// For each node with facts of its own, the hosts that those name.
std::map<std::string, std::set<std::string>> machines_in(const Digest& digest) {
  std::map<std::string, std::set<std::string>> machines;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    for (const auto& fact : digest.*list) {
      std::set<std::string>& hosts = machines[fact.quote.node.str()];
      if (!fact.who.host.empty()) hosts.insert(fact.who.host);
    }
  });
  return machines;
}

bool mentions(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos && !word.empty(); at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word(text[at - 1])) && (end == text.size() || !is_word(text[end]))) return true;
  }
  return false;
}

}  // namespace

std::optional<JobFabric> JobFabric::take_from(Digest& digest) {
  std::vector<NodeDump> stored = dumps_in(digest);
  digest.fabric_dumps = {};
  digest.links = {};
  digest.port_readings = {};
  if (stored.empty()) return std::nullopt;

  const std::map<std::string, std::set<std::string>> machines = machines_in(digest);
  std::vector<Dump> dumps;
  std::set<std::string> folders_of_dumps;
  for (auto& [node, dump] : stored) {
    const auto machine = node.empty() ? machines.end() : machines.find(node);
    if (machine != machines.end() && dump.format == Format::kLldp) dump.topology.name_host(node);
    if (machine == machines.end()) folders_of_dumps.insert(node);
    dumps.push_back(std::move(dump));
  }
  JobFabric fabric;
  fabric.is_alone_ = machines.empty();
  fabric.has_silent_files_ = digest.coverage.files_read > std::ssize(dumps);
  std::ranges::move(adapter_lists_in(digest), std::back_inserter(dumps));
  fabric.survey_ = join_dumps(std::move(dumps), fabric.is_alone_ ? digest.coverage : Coverage{});

  // A node that holds only its LLDP is still a machine.
  std::set<std::string> fabric_hosts;
  for (const Node& node : fabric.survey_.topology.nodes()) fabric_hosts.insert(host_key(node.host));
  std::erase_if(digest.nodes, [&](const std::string& node) {
    return folders_of_dumps.contains(node) && !fabric_hosts.contains(host_key(node));
  });

  std::set<std::string> job_hosts;
  for (const std::string& node : digest.nodes) job_hosts.insert(host_key(node));
  for (const auto& [node, hosts] : machines) {
    for (const std::string& host : hosts) job_hosts.insert(host_key(host));
  }
  const HostFilter in_job = [&](std::string_view host) { return job_hosts.contains(host_key(host)); };
  fabric.found_ = assess(fabric.survey_, fabric.is_alone_ ? HostFilter{} : in_job);

  for (std::size_t i = 0; i < fabric.found_.hosts.all.size(); ++i) {
    fabric.host_of_name_.emplace(host_key(fabric.found_.hosts.all[i].name), i);
  }
  for (const auto& [node, hosts] : machines) {
    const auto host =
        hosts.size() == 1 ? fabric.host_of_name_.find(host_key(*hosts.begin())) : fabric.host_of_name_.end();
    if (host != fabric.host_of_name_.end() && !node.empty()) fabric.host_of_name_[host_key(node)] = host->second;
  }
  for (std::size_t i = 0; i < fabric.found_.health.suspects.size(); ++i) {
    fabric.suspect_of_port_.emplace(fabric.found_.health.suspects[i].port, i);
  }
  if (!fabric.is_alone_) fabric.add_leaf_attributes(digest);
  return fabric;
}

// Only the ports that have series can be found congested.
void JobFabric::add_leaf_attributes(Digest& digest) const {
  const Topology& topology = survey_.topology;
  std::set<std::pair<std::string, std::string>> machines;
  for (const Series& series : digest.series) machines.emplace(series.quote.node, series.who.host);
  for (const auto& [node, host_name] : machines) {
    const Host* host = host_of({.node = node, .host = host_name});
    if (host == nullptr) continue;
    for (const HostLink& link : host->links) {
      std::string_view device = topology.owner(link.adapter_port).device;
      Attribute leaf{.who = {.host = host_name},
                     .quote = topology.quote(topology.port(link.adapter_port).origin),
                     .key = fmt::format("switch.{}", device),
                     .value = display_name(topology.node(link.leaf))};
      leaf.quote.node = node;
      if (consume(device, "device ")) {
        leaf.key = "switch";
        leaf.who.device = to_int(device);
      }
      digest.attributes.push_back(std::move(leaf));
    }
  }
}

const Host* JobFabric::host_of(const Place& place) const {
  for (const std::string* name : {&place.host, &place.node}) {
    const auto found = host_of_name_.find(host_key(*name));
    if (found != host_of_name_.end()) return &found_.hosts.all[found->second];
  }
  return nullptr;
}

const SuspectLink* JobFabric::suspect_at(PortId adapter_port) const {
  const auto found = suspect_of_port_.find(adapter_port);
  return found == suspect_of_port_.end() ? nullptr : &found_.health.suspects[found->second];
}

// The links that the logs point to; failing that the host's sick ones, worst first; failing that all of them.
// A GPU's number is never matched with an adapter's: only an NPU has a port of its own.
std::vector<HostLink> JobFabric::links_of(const Place& culprit, std::span<const Quote> evidence) const {
  const Host* host = host_of(culprit);
  if (host == nullptr) return {};
  const auto is_named = [&](const HostLink& link) {
    const std::string& device = survey_.topology.owner(link.adapter_port).device;
    const auto in_end = [&](const LinkEnd& end) {
      return host_of({.node = end.node}) == host && mentions(end.port, device);
    };
    if (device.starts_with("device ")) {
      return (culprit.device && device == fmt::format("device {}", *culprit.device)) ||
             std::ranges::any_of(culprit.ends, in_end);
    }
    return std::ranges::any_of(culprit.ends, in_end) || std::ranges::any_of(evidence, [&](const Quote& quote) {
             return !quote.node.empty() && quote.node == culprit.node && mentions(quote.text, device);
           });
  };
  std::vector<HostLink> links;
  std::ranges::copy_if(host->links, std::back_inserter(links), is_named);
  if (!links.empty()) return links;
  std::ranges::copy_if(host->links, std::back_inserter(links),
                       [&](const HostLink& link) { return suspect_at(link.adapter_port); });
  std::ranges::sort(links, {}, [&](const HostLink& link) { return suspect_at(link.adapter_port); });
  return links.empty() ? host->links : links;
}

}  // namespace faultline::fabric
