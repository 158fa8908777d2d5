#include "diagnose/network/probed.h"

#include <algorithm>
#include <set>

#include "base/hosts.h"

namespace faultline {
namespace {

constexpr Duration kStale = 7 * kDay;

std::set<std::string> machines_of(std::span<const Place> places) {
  std::set<std::string> names;
  for (const Place& place : places) {
    names.insert({host_key(place.node), host_key(place.host)});
    for (const LinkEnd& end : place.ends) names.insert(host_key(end.node));
  }
  names.erase("");
  return names;
}

bool share_machine(std::span<const Place> one, std::span<const Place> other) {
  const std::set<std::string> names = machines_of(one);
  return std::ranges::any_of(machines_of(other), [&](const std::string& name) { return names.contains(name); });
}

bool share_port(std::span<const Place> one, std::span<const Place> other) {
  const auto ports_of = [](std::span<const Place> places) {
    std::set<LinkEnd> ends;
    for (const Place& place : places) {
      for (const LinkEnd& end : place.ends) {
        if (end.port.empty()) continue;
        ends.insert({host_key(end.node), end.switch_name, end.port});
        if (!end.node.empty() && !place.host.empty()) ends.insert({host_key(place.host), "", end.port});
      }
    }
    return ends;
  };
  const std::set<LinkEnd> ends = ports_of(one);
  return std::ranges::any_of(ports_of(other), [&](const LinkEnd& end) { return ends.contains(end); });
}

bool was_looked_at_again(const ProbeSweep& sweep, const ProbedFault& fault, std::span<const ProbeSweep* const> later) {
  std::vector<std::string> needed;
  for (const Place& place : fault.where) {
    if (!place.node.empty()) needed.push_back(place.node);
  }
  if (needed.empty()) needed = sweep.hosts;
  return std::ranges::any_of(later, [&](const ProbeSweep* other) {
    const std::set<std::string> hosts(other->hosts.begin(), other->hosts.end());
    return other->transport == sweep.transport && std::ranges::count(other->metrics, fault.metric) > 0 &&
           std::ranges::all_of(needed, [&](const std::string& host) { return hosts.contains(host); });
  });
}

}  // namespace

bool Probed::is_on_a_port_of(std::span<const Place> places) const { return share_port(places, fault->where); }

bool Probed::concerns(std::span<const Place> places, std::optional<Time> when) const {
  const bool is_stale = when && has_year(*when) && sweep->quote.time && std::abs(*when - *sweep->quote.time) > kStale;
  return !cleared && !is_stale && (is_on_a_port_of(places) || share_machine(places, fault->where));
}

std::vector<Probed> probed_faults(std::span<const ProbeSweep> sweeps) {
  std::vector<const ProbeSweep*> newest_first;
  for (const ProbeSweep& sweep : sweeps) newest_first.push_back(&sweep);
  std::ranges::stable_sort(newest_first, std::greater(), [](const ProbeSweep* sweep) { return sweep->quote.time; });
  std::vector<Probed> all;
  for (std::size_t i = 0; i < newest_first.size(); ++i) {
    const ProbeSweep& sweep = *newest_first[i];
    for (const ProbedFault& fault : sweep.faults) {
      const auto is_same = [&](const Probed& one) {
        return one.fault->metric == fault.metric && one.fault->where == fault.where;
      };
      if (!fault.where.empty() && std::ranges::none_of(all, is_same))
        all.push_back({&sweep, &fault, was_looked_at_again(sweep, fault, std::span(newest_first).first(i))});
    }
  }
  return all;
}

std::vector<std::string> hosts_acquitted(const ProbeSweep& sweep, std::span<const Place> culprits) {
  std::set<std::string> suspects = machines_of(culprits);
  for (const ProbedFault& fault : sweep.faults) {
    for (const std::string& faulty : machines_of(fault.where)) suspects.erase(faulty);
  }
  std::vector<std::string> sound = sweep.hosts;
  std::erase_if(sound, [&](const std::string& host) { return !suspects.contains(host_key(host)); });
  return sound;
}

}  // namespace faultline
