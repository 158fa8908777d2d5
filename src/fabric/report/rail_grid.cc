#include "fabric/report/rail_grid.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "fabric/report/wording.h"
#include "model/grid.h"

namespace faultline::fabric {
namespace {

class CellMaker {
 public:
  CellMaker(const Topology& topology, const Assessment& found) : topology_(topology) {
    for (const SuspectLink& link : found.health.suspects) suspects_[link.port] = &link;
    for (int number = 1; const Step& step : found.order.steps) {
      for (const Move& move : step.moves) moves_[move.link.adapter_port] = {number, &move};
      ++number;
    }
  }

  Grid::Cell operator()(const OddCable& cable) const {
    Grid::Cell cell{.row = static_cast<std::uint32_t>(cable.rail), .column = static_cast<std::uint32_t>(cable.member)};
    if (cable.state == CableState::kMissing) {
      cell.tone = Grid::Tone::kAbsent;
      return cell;
    }
    const Text now = describe_port(topology_, cable.link.switch_port);
    if (cable.state == CableState::kUndecided) {
      cell.tone = Grid::Tone::kUnsure;
      cell.note = say("on {}", "接在 {}", now);
    } else if (cable.state == CableState::kSuspect) {
      const SuspectLink& link = *suspects_.at(cable.link.adapter_port);
      cell.tone = link.tense >= Tense::kHistory ? Grid::Tone::kMild : Grid::Tone::kBad;
      cell.note = describe_reasons(topology_, link);
    } else if (const auto planned = moves_.find(cable.link.adapter_port); planned != moves_.end()) {
      cell.tone = Grid::Tone::kWorst;
      cell.number = planned->second.first;
      cell.note =
          say("move from {} to {}", "从 {} 改接到 {}", now, describe_target(topology_, *planned->second.second));
    } else {
      cell.tone = Grid::Tone::kWorst;
      cell.note = say("wrongly on {}; the work order has no step for it", "误接在 {}；工单中没有对应步骤", now);
    }
    return cell;
  }

 private:
  const Topology& topology_;
  std::unordered_map<PortId, const SuspectLink*> suspects_;
  std::unordered_map<PortId, std::pair<int, const Move*>> moves_;
};

}  // namespace

std::vector<std::vector<OddCable>> odd_cables(const Assessment& found) {
  std::unordered_map<PortId, CableState> states;
  for (const SuspectLink& link : found.health.suspects) states[link.port] = CableState::kSuspect;
  for (const Misplaced& cable : found.rails.misplaced) states[cable.link.adapter_port] = CableState::kMisplaced;
  const std::unordered_set<std::size_t> unverified(found.rails.unverified.begin(), found.rails.unverified.end());

  std::vector<std::vector<OddCable>> groups;
  for (const RailGroup& group : found.rails.groups) {
    std::vector<OddCable>& cables = groups.emplace_back();
    for (std::size_t i = 0; i < group.members.size(); ++i) {
      const Member& member = group.members[i];
      for (std::size_t rail = 0; rail < group.leaves.size(); ++rail) {
        if (member.link_of_slot[rail] == kNoLink) {
          cables.push_back({i, rail, CableState::kMissing});
          continue;
        }
        const HostLink& link = found.hosts.all[member.host].links[member.link_of_slot[rail]];
        if (const auto state = states.find(link.adapter_port); state != states.end()) {
          cables.push_back({i, rail, state->second, link});
        } else if (link.leaf != group.leaves[rail] || unverified.contains(member.host)) {
          cables.push_back({i, rail, CableState::kUndecided, link});
        }
      }
    }
  }
  return groups;
}

Section rail_grid_section(const Topology& topology, const Assessment& found) {
  using Tone = Grid::Tone;
  Grid grid{
      .caption = {"Each row is a rail and its leaf, each column a host, and each cell a cable.",
                  "每行是一条轨道及其 Leaf，每列是一台主机，每格是一条线缆。"},
      .unlisted = Tone::kGood,
      .legend = {{Tone::kWorst, {"to move; a number is its step in the work order", "需改接；数字为工单中的步骤"}},
                 {Tone::kBad, {"suspect link", "可疑链路"}},
                 {Tone::kMild, {"had errors in the past", "曾有错误"}},
                 {Tone::kAbsent, {"no cable seen", "未见线缆"}},
                 {Tone::kUnsure, {"cannot be judged", "无法判断"}},
                 {Tone::kGood, {"on its rail", "轨道正确"}}}};
  const CellMaker cell_of(topology, found);
  const std::vector<std::vector<OddCable>> cables = odd_cables(found);
  for (std::size_t i = 0; i < cables.size(); ++i) {
    const RailGroup& group = found.rails.groups[i];
    Grid::Panel& panel = grid.panels.emplace_back();
    panel.title = say("Group {}: {}", "第 {} 组：{}", i + 1, count_of(group.members.size(), "host", "hosts", "台主机"));
    for (std::size_t rail = 0; rail < group.leaves.size(); ++rail) {
      const NodeId leaf = group.leaves[rail];
      panel.rows.push_back(group.rails[rail] + (leaf == kNone ? "" : " · " + display_name(topology.node(leaf))));
    }
    for (const Member& member : group.members) panel.columns.push_back(found.hosts.all[member.host].name);
    for (const OddCable& cable : cables[i]) panel.cells.push_back(cell_of(cable));
  }
  Section section{.title = {"Rails by hosts", "轨道与主机"}};
  if (!grid.panels.empty()) section.grid = std::make_shared<const Grid>(std::move(grid));
  return section;
}

}  // namespace faultline::fabric
