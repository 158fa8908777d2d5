#include "model/place.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "model/listing.h"

namespace faultline {
namespace {

Text with_details(const Text& name, const std::vector<Text>& details) {
  return details.empty() ? name : say("{} ({})", "{}（{}）", name, list_of(details));
}

const std::string& machine_of(const Place& place) {
  if (!place.node.empty()) return place.node;
  return place.host.empty() ? place.address : place.host;
}

Text describe(const LinkEnd& end) {
  const std::string& owner = end.node.empty() ? end.switch_name : end.node;
  if (end.port.empty()) return verbatim(owner);
  return is_digit(end.port[0]) ? say("{} port {}", "{} 端口 {}", owner, end.port) : verbatim(owner + " " + end.port);
}

Text describe_process(const Place& place) {
  std::vector<Text> details;
  if (!machine_of(place).empty()) details.push_back(verbatim(machine_of(place)));
  if (!place.host.empty() && place.host != machine_of(place)) details.push_back(say("host {}", "主机 {}", place.host));
  if (place.device) details.push_back(say("device {}", "设备 {}", *place.device));
  if (place.rank) return with_details(say("rank {}", "rank {}", *place.rank), details);
  return with_details(place.pid ? say("process {}", "进程 {}", *place.pid) : Text{"a process", "某个进程"}, details);
}

}  // namespace

Text describe(const Place& place) {
  const std::string& machine = machine_of(place);
  switch (place.kind) {
    case PlaceKind::kRank:
      return describe_process(place);
    case PlaceKind::kDevice: {
      const Text device = place.device ? say("device {}", "设备 {}", *place.device) : Text{"a device", "某个设备"};
      return machine.empty() ? device : say("{0} of {1}", "{1} 的{0}", device, machine);
    }
    case PlaceKind::kNode:
      return machine.empty() ? Text{"this node", "本节点"} : say("node {}", "节点 {}", machine);
    case PlaceKind::kSwitch:
      return say("switch {}", "交换机 {}", place.switch_name);
    case PlaceKind::kLink:
      if (place.ends.size() >= 2) {
        return say("link {} to {}", "链路 {} 至 {}", describe(place.ends[0]), describe(place.ends[1]));
      }
      return say("the link of {}", "{} 的链路", place.ends.empty() ? verbatim(machine) : describe(place.ends[0]));
  }
  return {};
}

Text describe(const std::vector<Place>& places) {
  std::vector<int> ranks;
  std::set<std::string> machines;
  std::set<std::string> whole_nodes;
  for (const Place& place : places) {
    if (place.kind == PlaceKind::kNode) whole_nodes.insert(machine_of(place));
    if (place.kind != PlaceKind::kRank || !place.rank) continue;
    ranks.push_back(*place.rank);
    if (!machine_of(place).empty()) machines.insert(machine_of(place));
  }
  const bool fold = ranks.size() > 2 || (ranks.size() == 2 && machines.size() < 2);
  std::vector<Text> parts;
  for (const Place& place : places) {
    if (!fold || place.kind != PlaceKind::kRank || !place.rank) parts.push_back(describe(place));
  }
  if (fold) {
    std::vector<Text> details;
    for (const std::string& machine : machines) {
      if (!whole_nodes.contains(machine)) details.push_back(verbatim(machine));
    }
    const auto position = parts.begin() + static_cast<std::ptrdiff_t>(std::min(whole_nodes.size(), parts.size()));
    parts.insert(position, with_details(say("ranks {}", "rank {}", format_ranges(ranks)), details));
  }
  return list_of(parts);
}

}  // namespace faultline
