#include "fabric/report/findings.h"

#include <algorithm>
#include <map>

#include "fabric/report/wording.h"
#include "model/fabric/tally.h"

namespace faultline::fabric {
namespace {

// The `fabric` part of the JSON report has the whole lists.
constexpr std::size_t kMostPlaces = 100;

void add_quote(Finding& finding, const Topology& topology, const Origin& origin) {
  if (origin.file == kNone || finding.evidence.size() >= kMostVerdictEvidence) return;
  Quote quote = topology.quote(origin);
  if (std::ranges::find(finding.evidence, quote) == finding.evidence.end())
    finding.evidence.push_back(std::move(quote));
}

void add_place(Finding& finding, Place place) {
  if (finding.where.size() < kMostPlaces) finding.where.push_back(std::move(place));
}

void add_link(Finding& finding, const Topology& topology, PortId port) {
  add_place(finding, place_of_link(topology, port));
  add_quote(finding, topology, topology.port(port).origin);
}

Place place_of_host(const Host& host) { return {.kind = PlaceKind::kNode, .node = host.name, .host = host.name}; }

Finding cabling_finding(std::string id, Confidence confidence) {
  return {.id = std::move(id), .category = Category::kCabling, .confidence = confidence};
}

class Faults {
 public:
  Faults(const Survey& survey, const Assessment& found)
      : survey_(survey), topology_(survey.topology), found_(found), hosts_(found.hosts) {}

  std::vector<Fault> list() && {
    miscabled();
    blocked();
    suspects(Tense::kGrowing, Tense::kPresent);
    ties();
    missing_leaves();
    missing_adapters();
    lost_links();
    missing_uplinks();
    suspects(Tense::kHistory, Tense::kHistory);
    return std::move(faults_);
  }

 private:
  void miscabled() {
    if (found_.order.steps.empty()) return;
    const bool is_sure = found_.order_verified && !found_.rails.by_name;
    Finding finding = cabling_finding("fabric.miscabled", survey_.partial || !found_.order_verified ? Confidence::kLow
                                                          : is_sure                                 ? Confidence::kHigh
                                                                    : Confidence::kMedium);
    std::vector<Text> cables;
    for (const Step& step : found_.order.steps) {
      for (const Move& move : step.moves) {
        add_link(finding, topology_, move.link.adapter_port);
        cables.push_back(describe_port(topology_, move.link.adapter_port));
      }
    }
    finding.summary = say("On the wrong leaf, going by the same adapter of the other hosts: {}.",
                          "所接的 Leaf 交换机与同组主机的同一网卡不同：{}。", list_of(cables));
    finding.explanation = {
        "Their traffic has to cross the spines, which slows every job on those hosts without an error.",
        "这些网卡的流量必须绕经 Spine，会拖慢这些主机上的所有作业，且不会报错。"};
    const Step& first = found_.order.steps.front();
    const bool is_one_swap = found_.order.steps.size() == 1 && first.is_cycle && first.moves.size() == 2;
    finding.advice = {is_one_swap
                          ? say("Swap the cables in {} and {}.", "对调 {} 与 {} 上的线缆。",
                                describe_port(topology_, first.moves[0].link.switch_port),
                                describe_port(topology_, first.moves[1].link.switch_port))
                          : Text{"Drain these hosts and follow the work order.", "排空这些主机，然后按工单改接线缆。"}};
    faults_.push_back({std::move(finding), count_of(cables.size(), "cable to move", "cables to move", "条线缆需改接")});
  }

  // A cable on its own rail whose leaf is full has overflowed; that is a remark.
  void blocked() {
    Finding finding = cabling_finding("fabric.no-free-port", Confidence::kMedium);
    std::vector<Text> cables;
    for (const Misplaced& cable : found_.order.blocked) {
      if (!cable.wrong_rail) continue;
      add_link(finding, topology_, cable.link.adapter_port);
      cables.push_back(say("{} belongs on {}", "{} 应接在 {}", describe_port(topology_, cable.link.adapter_port),
                           switch_with_guid(topology_.node(cable.wanted))));
    }
    if (cables.empty()) return;
    finding.summary = say("On the wrong rail, with no free port on the right leaf: {}.",
                          "接错了轨道，但正确的 Leaf 上没有空闲端口：{}。", list_of(cables));
    finding.advice = {{"See what else is on that leaf: a management host, or an adapter that names no host.",
                       "查看该 Leaf 上还接了什么：管理主机，或没有主机名的网卡。"}};
    faults_.push_back(
        {std::move(finding), count_of(cables.size(), "misplaced cable with no port to go to",
                                      "misplaced cables with no port to go to", "条错接的线缆没有端口可换")});
  }

  void suspects(Tense first, Tense last) {
    Finding all;
    std::size_t count = 0;
    for (const SuspectLink& link : found_.health.suspects) {
      if (link.tense < first || link.tense > last) continue;
      if (count++ == 0) {
        all = finding_of_link(survey_, link);
      } else if (first != Tense::kHistory) {
        add_place(all, place_of_link(topology_, link.port));
        add_quote(all, topology_, link.symptoms.front().origin);
      }
    }
    if (count == 0) return;
    faults_.push_back({std::move(all), first == Tense::kHistory
                                           ? count_of(count, "link with a history of errors",
                                                      "links with a history of errors", "条链路有历史错误")
                                           : count_of(count, "sick link", "sick links", "条链路异常")});
  }

  void ties() {
    if (found_.rails.ties.empty()) return;
    Finding finding = cabling_finding("fabric.tie", Confidence::kLow);
    for (const Tie& tie : found_.rails.ties) {
      for (const std::size_t host : tie.hosts) {
        add_place(finding, place_of_host(hosts_.all[host]));
        for (const HostLink& link : hosts_.all[host].links) {
          if (std::ranges::find(tie.leaves, link.leaf) == tie.leaves.end()) continue;
          add_quote(finding, topology_, topology_.port(link.adapter_port).origin);
        }
      }
    }
    const Tie& tie = found_.rails.ties.front();
    finding.summary =
        say("A tie: {} of {} go to {} in ways that conflict, and no way has the majority.",
            "无法判定：{1} 的 {0} 与 {2} 之间的接法相互冲突，且没有哪种接法占多数。", list_of(tie.devices),
            list_of_hosts(hosts_, tie.hosts), list_of_switches(topology_, tie.leaves));
    finding.advice = {{"Compare these hosts with the cabling plan; the dump cannot tell which side is wrong.",
                       "请对照布线方案核对这些主机；仅凭导出文件无法判断哪一方接错。"}};
    faults_.push_back(
        {std::move(finding), count_of(found_.rails.ties.size(), "tie, on which no move is advised",
                                      "ties, on which no move is advised", "处无法判定，不给出改接建议")});
  }

  void missing_leaves() {
    if (found_.rails.missing_leaves.empty()) return;
    Finding finding = cabling_finding("fabric.missing-leaf", Confidence::kMedium);
    std::vector<Text> parts;
    for (const MissingLeaf& missing : found_.rails.missing_leaves) {
      const RailGroup& group = found_.rails.groups[missing.group];
      for (const Member& member : group.members) add_place(finding, place_of_host(hosts_.all[member.host]));
      for (const HostLink& link : hosts_.all[group.members.front().host].links) {
        add_quote(finding, topology_, topology_.port(link.adapter_port).origin);
      }
      parts.push_back(say("that for {0} of the {1} named hosts on {2}", "{2} 上 {1} 台具名主机的 {0} 所在的 Leaf",
                          group.rails[missing.slot], group.members.size(), list_of_switches(topology_, group.leaves)));
    }
    finding.summary = say("A leaf is missing: {}.", "缺少 Leaf 交换机：{}。", list_of(parts));
    finding.advice = {{"Check the power and the uplinks of the missing leaf.", "检查缺失的 Leaf 的供电和上行链路。"}};
    faults_.push_back({std::move(finding), count_of(parts.size(), "missing leaf", "missing leaves", "台 Leaf 缺失")});
  }

  void missing_adapters() {
    if (found_.rails.missing_adapters.empty()) return;
    Finding finding = cabling_finding("fabric.missing-adapter", Confidence::kMedium);
    std::vector<Text> parts;
    for (const MissingAdapters& missing : found_.rails.missing_adapters) {
      const Host& host = hosts_.all[missing.host];
      add_place(finding, place_of_host(host));
      add_quote(finding, topology_, topology_.port(host.links.front().adapter_port).origin);
      parts.push_back(missing.devices.empty() ? say("{} has {} of {}", "{} 只有 {} 块（应有 {} 块）", host.name,
                                                    host.links.size(), missing.expected)
                                              : say("{} lacks {}", "{} 缺少 {}", host.name, list_of(missing.devices)));
    }
    finding.summary = say("Adapters are missing from the fabric: {}.", "有网卡不在网络中：{}。", list_of(parts));
    finding.advice = {
        {"Run ibstat or ip link on those hosts: a port that is down needs its cable checked, and an "
         "adapter that is not listed has fallen off the bus.",
         "在这些主机上运行 ibstat 或 ip link：端口为 down 则检查线缆；看不到网卡则是已从总线上掉落。"}};
    faults_.push_back({std::move(finding), count_of(parts.size(), "host with a missing adapter",
                                                    "hosts with missing adapters", "台主机缺少网卡")});
  }

  void lost_links() {
    Finding finding = cabling_finding("fabric.lost-link", Confidence::kMedium);
    std::vector<Text> parts;
    for (const Change& change : found_.changes) {
      if (change.kind != ChangeKind::kLost) continue;
      add_link(finding, *survey_.earlier, change.before);
      parts.push_back(describe_port(*survey_.earlier, change.before));
    }
    if (parts.empty()) return;
    finding.summary =
        say("Links of the earlier snapshot are gone: {}.", "上一份快照中的链路已消失：{}。", list_of(parts));
    finding.advice = {{"Unless those machines were switched off, check the cables of the lost links.",
                       "如果这些机器没有关机，请检查已消失链路的线缆。"}};
    faults_.push_back({std::move(finding), count_of(parts.size(), "lost link", "lost links", "条链路消失")});
  }

  void missing_uplinks() {
    if (found_.missing_uplinks.empty()) return;
    Finding finding = cabling_finding("fabric.missing-uplinks", Confidence::kMedium);
    std::size_t total = 0;
    std::vector<Text> parts;
    for (const MissingUplinks& missing : found_.missing_uplinks) {
      const Node& leaf = topology_.node(missing.leaf);
      total += missing.expected - missing.present;
      add_place(finding, {.kind = PlaceKind::kSwitch, .switch_name = display_name(leaf)});
      parts.push_back(
          say("{} has {} of {}", "{} 有 {} 条（应有 {} 条）", display_name(leaf), missing.present, missing.expected));
      const auto uplink = std::ranges::find_if(leaf.ports, [&](const NumberedPort& port) {
        const PortId peer = topology_.port(port.id).peer;
        return peer != kNone && topology_.owner(peer).kind == NodeKind::kSwitch;
      });
      if (uplink != leaf.ports.end()) add_quote(finding, topology_, topology_.port(uplink->id).origin);
    }
    const Text headline = count_of(total, "missing uplink", "missing uplinks", "条上行链路缺失");
    finding.summary =
        say("{}, by the count of the other leaves: {}.", "与其他 Leaf 相比，{}：{}。", headline, list_of(parts));
    finding.advice = {
        {"Check the uplink ports that are down on those leaves.", "检查这些 Leaf 上处于 down 状态的上行端口。"}};
    finding.figures = {{"missing_uplinks", static_cast<double>(total)}};
    faults_.push_back({std::move(finding), headline});
  }

  const Survey& survey_;
  const Topology& topology_;
  const Assessment& found_;
  const Hosts& hosts_;
  std::vector<Fault> faults_;
};

// Where no host has two adapters, or none has a name, only the addresses on each leaf can be compared.
void remark_on_mixed_addresses(const Topology& topology, std::vector<Text>& remarks) {
  const std::vector<HostLink> links = host_links(topology);
  std::map<NodeId, Tally<PciAddress>> addresses;
  for (const HostLink& link : links) {
    if (const auto& pci = topology.port(link.adapter_port).pci) addresses[link.leaf].add(*pci);
  }
  std::vector<Text> odd;
  for (const HostLink& link : links) {
    const auto& pci = topology.port(link.adapter_port).pci;
    if (!pci || addresses[link.leaf].votes_for(*pci) == addresses[link.leaf].top_votes()) continue;
    odd.push_back(describe_port(topology, link.switch_port));
  }
  if (odd.empty()) return;
  remarks.push_back(say("Another PCIe address than the largest group on the switch, but no better place is known: {}.",
                        "PCIe 地址与该交换机上最大的一组不同，但没有已知的更合适的位置：{}。", list_of(odd)));
}

}  // namespace

std::vector<Fault> list_faults(const Survey& survey, const Assessment& found) { return Faults(survey, found).list(); }

Finding finding_of_link(const Survey& survey, const SuspectLink& link) {
  const Topology& topology = survey.topology;
  const bool is_now = link.tense <= Tense::kPresent;
  const bool is_congested = category_of(link) == Category::kCongestion;
  Finding finding{
      .id = is_congested ? "fabric.congestion"
            : is_now     ? "fabric.sick-link"
                         : "fabric.error-history",
      .category = category_of(link),
      .confidence = is_now && !is_congested ? Confidence::kHigh : Confidence::kMedium,
      .summary = say("{}: {}.", "{}：{}。", describe_link(topology, link.port), describe_reasons(topology, link)),
      .advice = {advice_for(topology, link)}};
  if (!is_now) {
    finding.explanation = {"These are lifetime totals: history, which may or may not be going on.",
                           "这些是累计值，属于历史记录，现在不一定仍在发生。"};
  }
  for (const Symptom& symptom : link.symptoms) add_quote(finding, topology, symptom.origin);
  add_link(finding, topology, link.port);
  return finding;
}

std::vector<Text> list_remarks(const Survey& survey, const Assessment& found) {
  const Topology& topology = survey.topology;
  const Rails& rails = found.rails;
  std::vector<Text> remarks;
  const auto of_hosts = [&](const std::vector<std::size_t>& hosts, const char* en, const char* zh) {
    if (!hosts.empty()) remarks.push_back(say(en, zh, list_of_hosts(found.hosts, hosts)));
  };
  of_hosts(rails.renumbered, "Other PCI numbers or device names than their peers, which is no fault: {}.",
           "PCI 编号或设备名与同组主机不同，这不是故障：{}。");
  of_hosts(rails.unverified,
           "Built or named so differently from their peers that the order of their cables was not checked: {}.",
           "结构或设备名与同组主机差别太大，未检查其线缆顺序：{}。");
  of_hosts(rails.left_out, "Left out, as management or storage hosts or for want of peers: {}.",
           "未参与判断（管理或存储主机，或没有同类主机）：{}。");
  if (!rails.spread.empty()) {
    const Tie& first = rails.spread.front();
    remarks.push_back(say("In {} a rail has several leaves, which is taken for design; for one, {} is on {}.",
                          "有 {} 的同一轨道分布在多台 Leaf 上，视为设计如此；例如 {} 接在 {}。",
                          count_of(rails.spread.size(), "group", "groups", "组主机"), list_of(first.devices),
                          list_of_switches(topology, first.leaves)));
  }
  std::vector<Text> overflowed;
  for (const Misplaced& cable : found.order.blocked) {
    if (!cable.wrong_rail) overflowed.push_back(describe_port(topology, cable.link.adapter_port));
  }
  if (!overflowed.empty()) {
    remarks.push_back(say("Not on their group's leaf, which is full: {}.", "本组的 Leaf 已满，因此接在别处：{}。",
                          list_of(overflowed)));
  }
  if (rails.design == Design::kOneAdapterPerHost || rails.design == Design::kHostsUnnamed) {
    remark_on_mixed_addresses(topology, remarks);
  }
  for (const CommonSign& common : found.health.common) remarks.push_back(describe(common));
  return remarks;
}

}  // namespace faultline::fabric
