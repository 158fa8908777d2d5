#include <algorithm>

#include "fabric/report/fabric_report.h"
#include "fabric/report/rail_grid.h"
#include "fabric/report/wording.h"

namespace faultline::fabric {
namespace {

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json guid_of(const Node& node) { return node.guid == 0 ? Json() : Json(format_guid(node.guid)); }

template <typename Item, typename Convert>
Json array_from(const std::vector<Item>& items, const Convert& convert) {
  Json::Array array;
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

void append(Json& object, const Json& more) {
  for (const auto& [key, value] : more.members()) object.add(key, value);
}

Json switch_json(const Topology& topology, NodeId id) {
  if (id == kNone) return {};
  return Json::Object{{"switch_guid", guid_of(topology.node(id))}, {"switch", display_name(topology.node(id))}};
}

// A port that has only a name gives that as its `port`.
Json switch_port_json(const Topology& topology, NodeId node, std::optional<int> number) {
  if (node == kNone) return Json::Object{{"switch_guid", {}}, {"switch", {}}, {"port", {}}, {"label", {}}};
  const std::string label = number ? printed_label(topology, node, *number) : "";
  Json json = switch_json(topology, node);
  json.add("port", number > kMaxPortNumber ? Json(label) : Json(number));
  json.add("label", or_null(label));
  return json;
}

Json switch_port_json(const Topology& topology, PortId id) {
  if (id == kNone) return switch_port_json(topology, kNone, std::nullopt);
  return switch_port_json(topology, topology.port(id).node, topology.port(id).number);
}

Json adapter_json(const Topology& topology, PortId id) {
  static const Node no_adapter;
  const Node& node = id == kNone ? no_adapter : topology.owner(id);
  return Json::Object{{"host", or_null(node.host)}, {"hca", or_null(node.device)}, {"hca_guid", guid_of(node)}};
}

// The adapter, if the link has one, and the switch port; between two switches, `peer` is the far one.
Json link_json(const Topology& topology, PortId near) {
  PortId far = topology.port(near).peer;
  if (far != kNone && topology.owner(far).kind != NodeKind::kSwitch) std::swap(near, far);
  const bool has_adapter = topology.owner(near).kind != NodeKind::kSwitch;
  Json json = adapter_json(topology, has_adapter ? near : kNone);
  append(json, switch_port_json(topology, has_adapter ? far : near));
  json.add("peer", has_adapter || far == kNone ? Json() : switch_port_json(topology, far));
  return json;
}

Json moves_json(const Topology& topology, const WorkOrder& order) {
  Json moves = Json::Array{};
  for (std::size_t step = 0; step < order.steps.size(); ++step) {
    for (const Move& move : order.steps[step].moves) {
      Json json = adapter_json(topology, move.link.adapter_port);
      json.add("from", switch_port_json(topology, move.link.switch_port));
      json.add("to", switch_port_json(topology, move.to_leaf, move.to_port));
      json.add("step", step + 1);
      moves.push(std::move(json));
    }
  }
  return moves;
}

// Hosts by rails, for drawing. A cell that is not listed is a sound cable on its rail's leaf.
Json groups_json(const Topology& topology, const Assessment& found) {
  const auto host_name = [&](const Member& member) { return Json(found.hosts.all[member.host].name); };
  const auto cell_json = [&](const OddCable& cable) {
    Json cell = Json::Object{{"host", cable.member}, {"rail", cable.rail}, {"state", name_of(cable.state)}};
    append(cell, switch_port_json(topology, cable.link.switch_port));
    return cell;
  };
  const std::vector<std::vector<OddCable>> cables = odd_cables(found);
  Json::Array groups;
  for (const RailGroup& group : found.rails.groups) {
    Json json;
    json.add("rails", Json::array_of(group.rails));
    json.add("leaves", array_from(group.leaves, [&](NodeId leaf) { return switch_json(topology, leaf); }));
    json.add("hosts", array_from(group.members, host_name));
    json.add("cells", array_from(cables[groups.size()], cell_json));
    groups.push_back(std::move(json));
  }
  return groups;
}

void add_gaps(Json& json, const Topology& topology, const Assessment& found) {
  const auto host_name = [&](std::size_t host) { return Json(found.hosts.all[host].name); };
  const auto leaf = [&](NodeId id) { return switch_json(topology, id); };
  json.add("ties", array_from(found.rails.ties, [&](const Tie& tie) {
             return Json::Object{{"hosts", array_from(tie.hosts, host_name)},
                                 {"hcas", Json::array_of(tie.devices)},
                                 {"leaves", array_from(tie.leaves, leaf)}};
           }));
  json.add("missing_adapters", array_from(found.rails.missing_adapters, [&](const MissingAdapters& missing) {
             return Json::Object{{"host", host_name(missing.host)},
                                 {"present", found.hosts.all[missing.host].links.size()},
                                 {"expected", missing.expected},
                                 {"hcas", Json::array_of(missing.devices)},
                                 {"leaves", array_from(missing.leaves, leaf)}};
           }));
  json.add("missing_leaves", array_from(found.rails.missing_leaves, [&](const MissingLeaf& missing) {
             const RailGroup& group = found.rails.groups[missing.group];
             return Json::Object{
                 {"group", missing.group},
                 {"hca", group.rails[missing.slot]},
                 {"hosts", array_from(group.members, [&](const Member& member) { return host_name(member.host); })}};
           }));
  json.add("missing_uplinks", array_from(found.missing_uplinks, [&](const MissingUplinks& missing) {
             Json entry = leaf(missing.leaf);
             entry.add("missing", missing.expected - missing.present);
             entry.add("expected", missing.expected);
             entry.add("spines", array_from(missing.spines, leaf));
             return entry;
           }));
}

Json change_json(const Survey& survey, const Change& change) {
  return Json::Object{{"kind", name_of(change.kind)},
                      {"before", change.before == kNone ? Json() : link_json(*survey.earlier, change.before)},
                      {"now", change.now == kNone ? Json() : link_json(survey.topology, change.now)}};
}

Json counters_json(const PortHealth* health) {
  if (health == nullptr) return {};
  Json json = Json::Object{};
  for (std::size_t i = 0; i < kCounterCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (health->totals.has(counter)) json.add(std::string(name_of(counter)), health->totals[counter]);
  }
  return json;
}

}  // namespace

Json link_with_counters(const Survey& survey, PortId adapter_port) {
  Json json = link_json(survey.topology, adapter_port);
  json.add("counters",
           Json::Object{{"adapter", counters_json(survey.health_of(adapter_port))},
                        {"switch", counters_json(survey.health_of(survey.topology.port(adapter_port).peer))}});
  return json;
}

Json to_json(const Survey& survey, const Assessment& found, Language language) {
  const Topology& topology = survey.topology;
  Json json = Json::Object{{"switches", found.inventory.switches},
                           {"hcas", found.inventory.adapters},
                           {"links", found.inventory.links},
                           {"hosts", found.hosts.all.size()},
                           {"rail_optimized", found.rails.rail_optimized()},
                           {"complete", !survey.partial && !survey.any_cut_off}};
  json.add("moves", moves_json(topology, found.order));
  json.add("moves_verified", found.order.steps.empty() ? Json() : Json(found.order_verified));
  json.add("suspect_links", array_from(found.health.suspects, [&](const SuspectLink& link) {
             Json entry = link_json(topology, link.port);
             entry.add("state", name_of(link.tense));
             entry.add("reasons", array_from(link.symptoms,
                                             [&](const Symptom& one) { return describe(topology, one).in(language); }));
             return entry;
           }));
  json.add("congestion", array_from(found.health.bottlenecks, [&](const Bottleneck& end) {
             Json entry = link_json(topology, end.port);
             entry.add("state", name_of(end.tense));
             entry.add("waiting_upstream", end.upstream.size());
             return entry;
           }));
  add_gaps(json, topology, found);
  json.add("changes", array_from(found.changes, [&](const Change& change) { return change_json(survey, change); }));
  json.add("groups", groups_json(topology, found));
  return json;
}

}  // namespace faultline::fabric
