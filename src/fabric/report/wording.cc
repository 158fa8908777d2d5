#include "fabric/report/wording.h"

#include <algorithm>

namespace faultline::fabric {
namespace {

Text describe_switch_port(const Node& node, int number, const std::string& label) {
  if (number > kMaxPortNumber) return say("{} port {}", "{} 端口 {}", switch_with_guid(node), label);
  const Text port = say("{} port {}", "{} 端口 {}", switch_with_guid(node), number);
  return label.empty() ? port : say("{} [{}]", "{} [{}]", port, label);
}

}  // namespace

std::string switch_with_guid(const Node& node) {
  std::string name = display_name(node);
  if (node.guid == 0 || name == format_guid(node.guid)) return name;
  return fmt::format("{} ({})", name, format_guid(node.guid));
}

Text describe_port(const Topology& topology, PortId id) {
  const Node& node = topology.owner(id);
  const int number = topology.port(id).number;
  if (node.kind == NodeKind::kSwitch) {
    return describe_switch_port(node, number, printed_label(topology, topology.port(id).node, number));
  }
  const Text name = node.host.empty() ? say("adapter {}", "网卡 {}", display_name(node)) : verbatim(display_name(node));
  return number > 1 ? say("{} port {}", "{} 端口 {}", name, number) : name;
}

Text describe_target(const Topology& topology, const Move& move) {
  const Node& leaf = topology.node(move.to_leaf);
  if (!move.to_port) return say("any free port of {}", "{} 的任一空闲端口", switch_with_guid(leaf));
  return describe_switch_port(leaf, *move.to_port, printed_label(topology, move.to_leaf, *move.to_port));
}

Text describe_link(const Topology& topology, PortId id) {
  const PortId peer = topology.port(id).peer;
  if (peer == kNone) return describe_port(topology, id);
  return say("{} to {}", "{} 至 {}", describe_port(topology, id), describe_port(topology, peer));
}

Text describe_reasons(const Topology& topology, const SuspectLink& link) {
  Text reasons;
  for (const Symptom& symptom : link.symptoms) {
    if (!reasons.empty()) reasons += {"; ", "；"};
    reasons += describe(topology, symptom);
  }
  return reasons;
}

Text describe_change(const Survey& survey, const Change& change) {
  const Topology& now = survey.topology;
  const Topology& before = *survey.earlier;
  switch (change.kind) {
    case ChangeKind::kLost:
      return say("lost: {}", "消失：{}", describe_link(before, change.before));
    case ChangeKind::kAdded:
      return say("added: {}", "新增：{}", describe_link(now, change.now));
    case ChangeKind::kReplaced:
      return say("new adapter: {}, in the place of {}", "更换网卡：{}，原为 {}", describe_link(now, change.now),
                 format_guid(before.owner(change.before).guid));
    case ChangeKind::kMoved:
      return say("moved: {}; it was on {}", "改接：{}；原先接在 {}", describe_link(now, change.now),
                 describe_port(before, before.port(change.before).peer));
  }
  return {};
}

Text advice_for(const Topology& topology, const SuspectLink& link) {
  const Text name = describe_link(topology, link.port);
  const Ailment ailment = link.symptoms.front().ailment;
  if (ailment == Ailment::kInactive) {
    return say("See in the subnet manager's log why it does not activate {}.",
               "在子网管理器的日志中查看它为何没有激活 {}。", name);
  }
  if (ailment == Ailment::kCongestion) {
    return say(
        "Look at what receives over {}: a slow host (PCIe width, memory load), or more senders than it can take.",
        "检查 {} 的接收方：主机是否过慢（PCIe 宽度、内存负载），或发送方是否过多。", name);
  }
  if (ailment == Ailment::kRate) {
    return say("Reseat both ends of {}; if it comes up slow again, check the ports' settings and replace the cable.",
               "重新插拔 {} 的两端；若仍然降速，检查端口配置并更换线缆。", name);
  }
  return say("Clean and reseat both ends of {}; if errors go on, replace the cable or its transceivers.",
             "清洁并重新插拔 {} 的两端；若错误继续增加，更换线缆或光模块。", name);
}

Category category_of(const SuspectLink& link) {
  return link.symptoms.front().ailment == Ailment::kCongestion ? Category::kCongestion : Category::kLinkDegraded;
}

Text count_of(std::size_t count, const char* one, const char* many, const char* zh) {
  return say("{} {}", "{} {}", count, Text{count == 1 ? one : many, zh});
}

Text list_of(const std::vector<std::string>& names) {
  std::vector<Text> items;
  for (const std::string& name : names) items.push_back(verbatim(name));
  return list_of(items);
}

Text list_of_hosts(const Hosts& hosts, std::span<const std::size_t> indices) {
  std::vector<std::string> names;
  for (const std::size_t index : indices) names.push_back(hosts.all[index].name);
  return list_of(names);
}

Text list_of_switches(const Topology& topology, std::span<const NodeId> switches) {
  std::vector<std::string> names;
  for (const NodeId id : switches) {
    if (id != kNone) names.push_back(display_name(topology.node(id)));
  }
  std::ranges::sort(names, natural_less);
  return list_of(names);
}

}  // namespace faultline::fabric
