#include "fabric/report/fabric_report.h"

#include <algorithm>

#include "fabric/report/findings.h"
#include "fabric/report/rail_grid.h"
#include "fabric/report/wording.h"

namespace faultline::fabric {
namespace {

// The JSON report and the CSV have everything.
constexpr std::size_t kMostSteps = 50;
constexpr std::size_t kMostRows = 20;

Text describe_design(const Assessment& found) {
  switch (found.rails.design) {
    case Design::kRails:
      return {"The fabric is rail-optimised", "该网络为轨道优化（rail-optimized）设计"};
    case Design::kOneLeafPerHost:
      return {"This is not a rail design: each host has its adapters on one leaf",
              "该网络不是轨道优化设计：每台主机的网卡都接在同一台 Leaf 上"};
    case Design::kOneAdapterPerHost:
      return {"This is not a rail design: most hosts have one adapter", "该网络不是轨道优化设计：多数主机只有一块网卡"};
    case Design::kNoPattern:
      return {"This is not a rail design: hosts do not agree on which adapter goes to which leaf",
              "该网络不是轨道优化设计：各主机的网卡与 Leaf 之间没有一致的对应关系"};
    case Design::kHostsUnnamed:
      return {"The rails cannot be judged: most adapters name no host", "无法判断轨道：多数网卡没有主机名"};
    case Design::kTooFewHosts:
      return {"The rails cannot be judged: there are no two hosts to compare", "无法判断轨道：没有两台可供比较的主机"};
    case Design::kCablesUnknown:
      return {"The rails cannot be judged: the list of cables is absent or incomplete",
              "无法判断轨道：线缆清单缺失或不完整"};
  }
  return {};
}

bool any_counters(const Survey& survey) {
  return survey.unlisted_ports > 0 ||
         std::ranges::any_of(survey.health, [](const PortHealth& health) { return !health.totals.empty(); });
}

Text certainty_of(const Survey& survey, const Assessment& found, const Finding& finding) {
  if (finding.id == "fabric.miscabled") {
    if (survey.partial) return {"the dump is incomplete", "导出文件不完整"};
    if (!found.order_verified) return {"these moves do not leave a clean fabric", "按此改接后网络仍不完全正确"};
    if (!found.rails.by_name)
      return {"by PCIe address; the moves leave a clean fabric", "依据 PCIe 地址；改接后网络完全正确"};
    return {"by device name, for want of PCIe addresses; the moves leave a clean fabric",
            "没有 PCIe 地址，依据的是设备名；改接后网络完全正确"};
  }
  if (finding.category == Category::kCabling)
    return {"by comparison with peers, not with a plan", "依据同类比较，而非布线方案"};
  if (finding.explanation.empty()) return {"measured on the link itself", "在该链路上直接测得"};
  return {"these are lifetime totals, so the errors are history and may have stopped",
          "这些是累计值，属于历史记录，错误可能已经停止"};
}

Verdict verdict_without_faults(const Survey& survey, const Assessment& found, const Text& design) {
  const bool only_counters = found.inventory.links == 0;
  const bool is_judged = !survey.partial && (found.rails.rail_optimized() || (only_counters && !survey.any_cut_off));
  const bool all_seen = any_counters(survey) && !only_counters && !survey.any_cut_off &&
                        found.rails.unverified.empty() && found.rails.spread.empty() && found.hosts.unnamed.empty() &&
                        found.health.suspects.empty();
  Verdict verdict{
      .outcome = is_judged ? Outcome::kHealthy : Outcome::kInconclusive,
      .confidence = !is_judged ? Confidence::kLow
                    : all_seen ? Confidence::kHigh
                               : Confidence::kMedium,
      .summary = say("{}. No fault was found.", "{}。未发现故障。", design),
      .why = found.rails.design == Design::kRails
                 ? Text{"Every cable that could be judged is on its rail.", "所有可判断的线缆都在正确的轨道上。"}
                 : Text{"There is no cable to move.", "没有需要改接的线缆。"}};
  verdict.certainty = all_seen && is_judged
                          ? Text{"cabling, rates and counters were checked", "已检查布线、速率和计数器"}
                          : Text{"not all could be checked; see below", "并非所有内容都能检查，见下文"};
  if (found.rails.design == Design::kTooFewHosts) {
    verdict.advice.push_back({"Give the files of all hosts together.", "请同时提供所有主机的文件。"});
  }
  if (found.rails.design == Design::kHostsUnnamed) {
    verdict.advice.push_back(
        {"Set the node descriptions (rdma-ndd does), or add a CSV of host, device, guid and pci_address.",
         "请设置节点描述（可用 rdma-ndd），或补充含 host、device、guid、pci_address 列的 CSV。"});
  }
  return verdict;
}

Verdict make_verdict(const Survey& survey, const Assessment& found, const std::vector<Fault>& faults) {
  Text design = describe_design(found);
  if (survey.any_cut_off) design = say("A dump is cut off. {}", "有导出文件被截断。{}", design);
  Verdict verdict;
  if (faults.empty()) {
    verdict = verdict_without_faults(survey, found, design);
  } else {
    Text headlines;
    for (const Fault& fault : faults) headlines += (headlines.empty() ? Text{} : Text{", ", "，"}) + fault.headline;
    const bool cabling_is_right =
        found.rails.design == Design::kRails && found.rails.misplaced.empty() && found.rails.ties.empty();
    if (cabling_is_right) design += {", with no cable to move", "，没有需要改接的线缆"};
    const Finding& first = faults.front().finding;
    const bool is_tie = first.id == "fabric.tie";
    verdict = {.outcome = is_tie && faults.size() == 1 ? Outcome::kInconclusive : Outcome::kDegraded,
               .category = first.category,
               .confidence = first.confidence,
               .summary = say("{}. Found: {}.", "{}。发现：{}。", design, headlines),
               .why = first.summary,
               .certainty = certainty_of(survey, found, first),
               .culprits = is_tie ? std::vector<Place>{} : first.where,
               .evidence = first.evidence};
    for (const Fault& fault : faults) verdict.advice.push_back(fault.finding.advice.front());
  }
  if (survey.any_cut_off) verdict.advice.push_back({"Take the dump again, whole.", "请重新导出完整的文件。"});
  const auto is_history = [](const SuspectLink& link) { return link.tense == Tense::kHistory; };
  if (!survey.compared_counters && std::ranges::any_of(found.health.suspects, is_history)) {
    verdict.advice.push_back(
        {"Take a second dump after ten minutes of traffic and give both, to see which counters grow.",
         "在有流量的情况下十分钟后再导出一次，并同时提供两份，即可看出哪些计数器在增长。"});
  }
  return verdict;
}

void add_rest(Section& section, std::size_t all, std::size_t shown) {
  if (all <= shown) return;
  section.lines.push_back(
      say("and {} more; --format json has them all", "另有 {} 项，完整内容见 --format json", all - shown));
}

template <typename Item, typename AddLines>
Section list_section(Text title, const std::vector<Item>& items, std::size_t most, AddLines add_lines) {
  Section section{.title = std::move(title)};
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) add_lines(i + 1, items[i], section.lines);
  add_rest(section, items.size(), most);
  return section;
}

Section work_order_section(const Topology& topology, const Assessment& found) {
  const auto add_step = [&](std::size_t number, const Step& step, std::vector<Text>& lines) {
    const std::size_t size = step.moves.size();
    const Text action = !step.is_cycle
                            ? size == 1 ? Text{"Move", "改接"} : Text{"Move, in this order", "按以下顺序改接"}
                        : size == 2 ? Text{"Swap", "对调"}
                                    : say("Rotate {} cables", "轮换 {} 条线缆", size);
    lines.push_back(say("{}. {}:", "{}. {}：", number, action));
    for (const Move& move : step.moves) {
      lines.push_back(say("   {}", "   {}", describe_port(topology, move.link.adapter_port)));
      lines.push_back(say("     from {}", "     从 {}", describe_port(topology, move.link.switch_port)));
      lines.push_back(say("     to   {}", "     到 {}", describe_target(topology, move)));
    }
  };
  return list_section({"Work order (move the switch ends; [ ] is the label on the box)",
                       "工单（改接交换机一端；[ ] 内为面板上的标号）"},
                      found.order.steps, kMostSteps, add_step);
}

Section suspects_section(const Topology& topology, const Assessment& found) {
  const auto add_link = [&](std::size_t number, const SuspectLink& link, std::vector<Text>& lines) {
    lines.push_back(say("{:2}. {}{}", "{:2}. {}{}", number, describe_link(topology, link.port),
                        link.tense >= Tense::kHistory ? Text{" (history)", "（历史累计）"} : Text{}));
    lines.push_back(say("    {}", "    {}", describe_reasons(topology, link)));
  };
  return list_section({"Suspect links, worst first", "可疑链路（由重到轻）"}, found.health.suspects, kMostRows,
                      add_link);
}

Section congestion_section(const Topology& topology, const Assessment& found) {
  const auto add_end = [&](std::size_t /*number*/, const Bottleneck& end, std::vector<Text>& lines) {
    lines.push_back(say("{}: {}", "{}：{}", describe_link(topology, end.port), describe(end)));
  };
  return list_section({"Where congestion ends, followed downstream", "沿下游追踪到的拥塞终点"},
                      found.health.bottlenecks, kMostRows, add_end);
}

Section uplinks_section(const Topology& topology, const Assessment& found) {
  const auto add_leaf = [&](std::size_t /*number*/, const MissingUplinks& missing, std::vector<Text>& lines) {
    lines.push_back(say("{}: {} of {}", "{}：{} 条，应有 {} 条", switch_with_guid(topology.node(missing.leaf)),
                        missing.present, missing.expected));
    if (missing.spines.empty()) return;
    lines.back() += say("; short towards {}", "；缺少通往 {} 的链路", list_of_switches(topology, missing.spines));
  };
  return list_section({"Missing uplinks", "缺失的上行链路"}, found.missing_uplinks, kMostRows, add_leaf);
}

Section changes_section(const Survey& survey, const Assessment& found) {
  const auto add_change = [&](std::size_t /*number*/, const Change& change, std::vector<Text>& lines) {
    lines.push_back(describe_change(survey, change));
  };
  Section section = list_section({"Cabling since the earlier snapshot", "与上一份快照相比的布线变化"}, found.changes,
                                 kMostRows, add_change);
  if (survey.earlier && found.changes.empty()) section.lines.push_back({"No change.", "没有变化。"});
  return section;
}

Section overview_section(const Survey& survey, const Assessment& found, Language language) {
  const Inventory& inventory = found.inventory;
  Section section{.key = "fabric", .data = to_json(survey, found, language), .title = {"Fabric", "网络概况"}};
  if (inventory.links > 0) {
    section.lines.push_back(say("{} ({}), {} in {}, {}.", "{}（{}），{}，属于 {}，{}。",
                                count_of(inventory.switches, "switch", "switches", "台交换机"),
                                count_of(inventory.leaves, "leaf", "leaves", "台 Leaf"),
                                count_of(inventory.adapters, "adapter", "adapters", "块网卡"),
                                count_of(found.hosts.all.size(), "named host", "named hosts", "台具名主机"),
                                count_of(inventory.links, "link", "links", "条链路")));
  }
  if (!found.rails.groups.empty()) {
    const RailGroup& first = found.rails.groups.front();
    section.lines.push_back(say("{} rails ({}), {}.", "{} 条轨道（{}），{}。", first.rails.size(), list_of(first.rails),
                                count_of(found.rails.groups.size(), "group of leaves", "groups of leaves", "组 Leaf")));
  }
  const std::vector<Text> remarks = list_remarks(survey, found);
  section.lines.insert(section.lines.end(), remarks.begin(), remarks.end());
  return section;
}

void note_what_is_missing(const Survey& survey, const Assessment& found, Coverage& coverage) {
  if (found.inventory.links == 0) {
    coverage.missing.push_back({{"the cabling, which names the far end of each port: add the output of ibnetdiscover",
                                 "布线信息（用于确定每个端口的对端）：请补充 ibnetdiscover 的输出"}});
  }
  const auto has_guid = [](const Node& node) { return node.guid != 0; };
  if (!any_counters(survey) && std::ranges::any_of(survey.topology.nodes(), has_guid)) {
    coverage.missing.push_back(
        {{"port counters, so errors were not checked: add the output of ibqueryerrors or ibdiagnet",
          "端口计数器，因此未检查错误：请补充 ibqueryerrors 或 ibdiagnet 的输出"}});
  }
  if (!found.hosts.unnamed.empty()) {
    coverage.missing.push_back(
        {say("the hosts of {}, whose rails were therefore not judged; their descriptions are "
             "the factory's, or name no single machine",
             "{}所属的主机，因此未判断其轨道；它们的描述是出厂值，或不能对应到唯一的机器",
             count_of(found.hosts.unnamed.size(), "adapter", "adapters", "块网卡"))});
  }
}

}  // namespace

Report make_report(const Survey& survey, const Assessment& found, Language language) {
  const Topology& topology = survey.topology;
  std::vector<Fault> faults = list_faults(survey, found);
  Report report{.verdict = make_verdict(survey, found, faults), .coverage = survey.coverage};
  for (Fault& fault : faults) report.findings.push_back(std::move(fault.finding));
  report.sections.push_back(work_order_section(topology, found));
  report.sections.push_back(rail_grid_section(topology, found));
  report.sections.push_back(suspects_section(topology, found));
  report.sections.push_back(congestion_section(topology, found));
  report.sections.push_back(uplinks_section(topology, found));
  report.sections.push_back(changes_section(survey, found));
  report.sections.push_back(overview_section(survey, found, language));
  note_what_is_missing(survey, found, report.coverage);
  return report;
}

}  // namespace faultline::fabric
