#include "diagnose/causes/versions.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"

namespace faultline {
namespace {

constexpr std::size_t kMostVersionQuotes = 4;

using Nodes = std::map<std::string, const Attribute*>;      // each with a line that shows its version
using Spread = std::vector<std::pair<std::string, Nodes>>;  // by version, the commonest first

Text label_of(const std::string& component) {
  if (component == "driver") return {"driver", "驱动"};
  if (component == "firmware") return {"firmware", "固件"};
  return verbatim(component == "cann" ? "CANN" : component);
}

std::vector<Place> places_of(const Nodes& nodes) {
  std::vector<Place> places;
  for (const auto& [node, attribute] : nodes) places.push_back({.node = node});
  return places;
}

// The nodes that lack the commonest version. One that has two, as after an upgrade, does not differ.
std::optional<Finding> difference(const std::string& component, const Spread& spread) {
  const auto& [usual, majority] = spread.front();
  Nodes odd;
  std::vector<std::string> others;
  for (const auto& [version, nodes] : std::span(spread).subspan(1)) {
    const std::size_t earlier = odd.size();
    for (const auto& node : nodes) {
      if (!majority.contains(node.first)) odd.insert(node);
    }
    if (odd.size() > earlier && others.size() < kMostVersionQuotes) others.push_back(version);
  }
  if (odd.empty()) return std::nullopt;
  const Text name = label_of(component);
  Finding finding{
      .id = "versions.differ",
      .category = Category::kConfig,
      .confidence = Confidence::kLow,
      .summary = say("The {0} version is {1} on {2}, but {3} on {4}", "{0} 版本在{2} 上是 {1}，而在{4} 上是 {3}", name,
                     join(others, ", "), describe(places_of(odd)), usual, describe(places_of(majority))),
      .explanation = {"Nodes of one job are expected to run the same versions. A mix can fail at start-up, or give "
                      "errors that only some ranks see.",
                      "同一作业的各节点应使用相同版本。版本混用可能导致启动失败，或出现只有部分 rank 才有的错误。"},
      .where = places_of(odd),
      .advice = {say("Install the same {0} version on every node, or leave those that differ out of the job.",
                     "在所有节点上安装相同的 {0} 版本，或将版本不同的节点移出作业。", name)}};
  if (spread[1].second.size() == majority.size()) {  // with no majority, neither side is the odd one
    for (Place& place : places_of(majority)) finding.where.push_back(std::move(place));
  }
  for (const auto& [node, attribute] : odd) {
    if (finding.evidence.size() < kMostVersionQuotes) finding.evidence.push_back(attribute->quote);
  }
  finding.evidence.push_back(majority.begin()->second->quote);
  return finding;
}

}  // namespace

Versions compare_versions(std::span<const Attribute> attributes) {
  std::map<std::string, std::map<std::string, Nodes>> components;
  for (const Attribute& attribute : attributes) {
    std::string_view component = attribute.key;
    if (!consume(component, "version.") || attribute.value.empty()) continue;
    components[std::string(component)][attribute.value].try_emplace(attribute.quote.node.str(), &attribute);
  }
  Versions versions;
  if (components.empty()) return versions;
  Section section{.key = "versions", .title = {"Versions", "版本"}};
  for (const auto& [component, by_version] : components) {
    Spread spread(by_version.begin(), by_version.end());
    std::ranges::stable_sort(spread, std::greater(), [](const auto& one) { return one.second.size(); });
    Json listed;
    Text line = say("{}: ", "{}：", label_of(component));
    for (std::size_t i = 0; i < spread.size(); ++i) {
      const auto& [version, nodes] = spread[i];
      Json::Array names;
      for (const auto& [node, attribute] : nodes) names.push_back(node.empty() ? Json() : Json(node));
      listed.push(Json::Object{{"version", version}, {"nodes", std::move(names)}});
      if (i == 0) line += verbatim(version);
      if (i > 0 && i <= kMostVersionQuotes)
        line += say("; {} on {}", "；{1} 为 {0}", version, describe(places_of(nodes)));
    }
    section.data.add(component, std::move(listed));
    section.lines.push_back(std::move(line));
    if (auto finding = difference(component, spread)) versions.findings.push_back(std::move(*finding));
  }
  versions.section = std::move(section);
  return versions;
}

}  // namespace faultline
