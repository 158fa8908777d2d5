#include "fabric/health/link_health.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/statistics.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kFewestForMedian = 8;
constexpr std::size_t kFewestForQuartile = 40;

PortId near_end(const Topology& topology, PortId id) {
  const PortId peer = topology.port(id).peer;
  if (peer == kNone) return id;
  const auto rank = [&](PortId end) {
    return std::tuple(topology.owner(end).kind != NodeKind::kAdapter, topology.owner(end).kind != NodeKind::kSwitch,
                      topology.owner(end).guid, end);
  };
  return rank(peer) < rank(id) ? peer : id;
}

// Growth and a bad state are both now, and are weighed against each other.
Tense era_of(Tense tense) { return std::max(tense, Tense::kPresent); }

}  // namespace

double common_level(std::vector<double> values, std::size_t zeros) {
  const std::size_t count = values.size() + zeros;
  if (count < kFewestForMedian) return 0;
  const std::size_t rank = count < kFewestForQuartile ? (count - 1) / 2 : count * 3 / 4;
  return rank < zeros ? 0 : nth_smallest(std::move(values), rank - zeros);
}

LinkHealth check_links(const Survey& survey) {
  Symptoms symptoms;
  check_rates(survey.topology, symptoms);
  check_errors(survey, symptoms);
  LinkHealth health{.bottlenecks = check_congestion(survey, symptoms)};
  health.common = std::move(symptoms.common);

  std::map<PortId, std::vector<Symptom>> by_link;
  for (Symptom& symptom : symptoms.all) by_link[near_end(survey.topology, symptom.port)].push_back(std::move(symptom));
  for (auto& [port, found] : by_link) {
    std::ranges::stable_sort(found, {}, [](const Symptom& symptom) {
      return std::tuple(symptom.supporting, era_of(symptom.tense), -symptom.weight);
    });
    if (found.front().supporting) continue;
    SuspectLink link{.port = port, .tense = found.front().tense};
    for (const Symptom& symptom : found) {
      if (era_of(symptom.tense) == era_of(link.tense)) link.score += symptom.weight;
      if (!symptom.supporting) link.tense = std::min(link.tense, symptom.tense);
    }
    link.symptoms = std::move(found);
    health.suspects.push_back(std::move(link));
  }
  std::ranges::stable_sort(health.suspects, {}, [&](const SuspectLink& link) {
    return std::tuple(era_of(link.tense), -link.score, survey.topology.owner(link.port).guid);
  });
  return health;
}

}  // namespace faultline::fabric
