#include "diagnose/causes/findings.h"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "base/unicode.h"

namespace faultline {
namespace {

constexpr std::size_t kMostQuotes = 5;
constexpr std::size_t kMostChains = 20;
constexpr std::size_t kLongestTitle = 200;

// Like faults are one finding only within one of these.
enum class Bearing { kAtCulprit, kElsewhere, kOutsideJob };

struct Group {
  Bearing bearing = Bearing::kElsewhere;
  Chain members;
  const Fault* lead = nullptr;
  std::size_t step = std::numeric_limits<std::size_t>::max();  // in the root's chain
};

// With its captures filled in, and what its place adds to them.
Meaning filled_meaning(const Fault& fault) {
  const Place& place = fault.place;
  Captures captures = fault.event->captures;
  for (const auto& [name, number] : {std::pair{"device", place.device}, {"pid", place.pid}, {"rank", place.rank}}) {
    if (number) captures.try_emplace(name, std::to_string(*number));
  }
  if (!place.host.empty() || !place.node.empty())
    captures.try_emplace("node", place.host.empty() ? place.node : place.host);
  Meaning meaning = fill(*fault.meaning, captures);
  if (meaning.title.empty()) meaning.title = verbatim(shorten(fault.quote->text, kLongestTitle));
  return meaning;
}

std::string_view variant_of(const Fault& fault) {
  const auto shape = fault.event->captures.find("template");
  return fault.event->rule.empty() && shape != fault.event->captures.end() ? shape->second : fault.code;
}

Bearing bearing_of(const Fault& fault, const FaultGraph& graph) {
  if (fault.age == Age::kBefore || fault.age == Age::kAfter) return Bearing::kOutsideJob;
  const bool near =
      fault.meaning->role == Role::kCause && graph.closeness_to_culprits(fault) >= Closeness::kSameMachine;
  return near ? Bearing::kAtCulprit : Bearing::kElsewhere;
}

std::vector<Group> group_faults(std::span<const Fault> faults, const FaultGraph& graph, const Chain& main) {
  std::map<std::tuple<std::string_view, std::string_view, bool, Bearing>, Group> groups;
  for (const Fault& fault : faults) {
    const Bearing bearing = bearing_of(fault, graph);
    Group& group = groups[{fault.event->rule, variant_of(fault), fault.cleared, bearing}];
    group.bearing = bearing;
    group.members.push_back(&fault);
    if (const auto step = std::ranges::find(main, &fault); step != main.end()) {
      group.step = static_cast<std::size_t>(step - main.begin());
      group.lead = &fault;
    } else if (group.lead == nullptr || (group.step >= main.size() && is_worse(fault, *group.lead))) {
      group.lead = &fault;
    }
  }
  std::vector<Group> listed;
  for (auto& [key, group] : groups) listed.push_back(std::move(group));
  const auto section = [](const Group& group) {
    const Fault& lead = *group.lead;
    const bool unknown = lead.event->rule.empty();
    // Among errors that no rule knows, those that few ranks print say the most.
    return std::tuple(group.step != 0, lead.meaning->role == Role::kHarmless, lead.cleared, lead.meaning->imported,
                      group.bearing == Bearing::kOutsideJob, lead.meaning->role == Role::kSymptom && !unknown, unknown,
                      group.step, group.bearing, unknown ? group.members.size() : 0);
  };
  std::ranges::sort(listed, [&](const Group& a, const Group& b) {
    return section(a) != section(b) ? section(a) < section(b) : is_worse(*a.lead, *b.lead);
  });
  return listed;
}

std::vector<Place> places_of(const Chain& members) {
  const auto key = [](const Fault* fault) {
    const Place& place = fault->place;
    const bool by_pid = place.kind == PlaceKind::kRank && !place.rank;
    return std::tuple(place.kind, place.rank, std::string_view(place.node), place.device,
                      by_pid ? place.pid : std::nullopt, std::string_view(place.switch_name));
  };
  Chain sorted = members;
  std::ranges::stable_sort(sorted, {}, key);
  sorted.erase(std::ranges::unique(sorted, {}, key).begin(), sorted.end());
  std::vector<Place> places;
  for (const Fault* fault : sorted) places.push_back(fault->place);
  return places;
}

Finding finding_of(const Group& group) {
  const Fault& lead = *group.lead;
  const Meaning meaning = filled_meaning(lead);
  const bool doubtful = group.bearing == Bearing::kOutsideJob || meaning.imported || lead.event->rule.empty();
  Finding finding{.id = lead.event->rule.empty() ? "unknown-error" : lead.event->rule,
                  .role = meaning.role,
                  .category = meaning.category,
                  .confidence = doubtful ? Confidence::kLow : Confidence::kMedium,
                  .summary = meaning.title,
                  .explanation = meaning.explanation,
                  .where = places_of(group.members),
                  .evidence = {*lead.quote},
                  .advice = meaning.advice,
                  .count = 0,
                  .cleared = lead.cleared,
                  .outside_job = group.bearing == Bearing::kOutsideJob};
  if (lead.age == Age::kBefore) finding.summary += Text{" (before this job began)", "（发生在本作业开始之前）"};
  if (lead.age == Age::kAfter) finding.summary += Text{" (after this job ended)", "（发生在本作业结束之后）"};
  if (lead.clearing != nullptr) finding.evidence.push_back(*lead.clearing);
  for (const Fault* fault : group.members) {
    finding.count += fault->event->count;
    if (fault != &lead && finding.evidence.size() < kMostQuotes) finding.evidence.push_back(*fault->quote);
    if (fault->first && !fault->standing)
      finding.began = std::min(finding.began.value_or(*fault->first), *fault->first);
    finding.ended = std::max(finding.ended, fault->ended);
  }
  return finding;
}

int category_order(Category category) {
  if (category == Category::kDeviceHardware) return 0;
  if (category == Category::kNetwork || category == Category::kLinkDegraded) return 1;
  return category == Category::kUnknown ? 3 : 2;
}

}  // namespace

bool is_worse(const Fault& a, const Fault& b) {
  const auto rank = [](const Fault& fault) {
    const Meaning& meaning = *fault.meaning;
    // The job's first error matters most, but a machine's latest.
    const Time when = !fault.time ? std::numeric_limits<Time>::max() : (fault.in_job ? *fault.first : -*fault.last);
    return std::tuple(fault.event->rule.empty(), meaning.imported, meaning.role, meaning.severity, meaning.vague,
                      category_order(meaning.category), -static_cast<int>(meaning.action), !meaning.confirmed,
                      !fault.place.device, when, fault.index);
  };
  return rank(a) < rank(b);
}

std::vector<ChainStep> steps_of(const Chain& chain) {
  std::vector<ChainStep> steps;
  for (const Fault* fault : chain) {
    Text summary = say("{}, on {}", "{}，位于{}", filled_meaning(*fault).title, describe(fault->place));
    if (fault->cleared) summary += Text{" (since cleared)", "（之后已恢复）"};
    steps.push_back({.id = fault->event->rule,
                     .summary = std::move(summary),
                     .where = {fault->place},
                     .evidence = *fault->quote,
                     .time = fault->standing ? std::nullopt : fault->time});
  }
  return steps;
}

std::vector<Finding> fold_findings(std::span<const Fault> faults, const FaultGraph& graph, const Chain& main,
                                   Confidence main_confidence) {
  std::vector<Finding> findings;
  std::set<const Fault*> in_a_chain(main.begin(), main.end());
  std::size_t chains = 0;
  for (const Group& group : group_faults(faults, graph, main)) {
    Finding& finding = findings.emplace_back(finding_of(group));
    Chain chain;
    if (group.step == 0) {
      finding.confidence = main_confidence;
      chain = main;
    } else if (finding.role == Role::kCause && !in_a_chain.contains(group.lead) && chains++ < kMostChains) {
      chain = {group.lead};
      graph.extend(chain);
      in_a_chain.insert(chain.begin(), chain.end());
    }
    if (chain.size() > 1) finding.chain = steps_of(chain);
  }
  return findings;
}

}  // namespace faultline
