#include "live/probe/judge/history.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "live/probe/statistics.h"

namespace faultline::probe {
namespace {

constexpr double kFleetShare = 0.6;
constexpr double kCusumSlack = 0.5;
constexpr double kCusumAlarm = 8;

// A host's link goes by the host alone, so that it keeps its past when a topology is first given.
std::string key_of(const Network& network, const Occasion& occasion, Metric metric, int link) {
  const Cable& cable = network.cables[cable_of(link)];
  std::string from = name_of_end(network, cable.a);
  std::string to = cable.a.port >= 0 ? "" : name_of_end(network, cable.b);
  if (link % 2 == 1) std::swap(from, to);
  return occasion.transport + "|" + name_of(metric).data() + "|" + from + "|" + to;
}

// From the steps between sweeps, which a drift does not inflate.
double noise_of(Metric metric, const std::vector<Sample>& samples) {
  if (samples.size() <= kLeastPeers) return 0;
  std::vector<double> steps;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    steps.push_back(badness(metric, samples[i].value) - badness(metric, samples[i - 1].value));
  }
  return robust_sigma(std::move(steps)) / std::sqrt(2);
}

// How far `value` lies above the baseline, in units of what would matter.
double departure(Metric metric, const History::Record& record, double value, double least_delay_us) {
  const double line =
      std::max(floor_of(metric, record.baseline->value, least_delay_us), 3 * noise_of(metric, record.recent));
  return (badness(metric, value) - badness(metric, record.baseline->value)) / line;
}

// A link may have been sliding for some sweeps before it was flagged. The cumulative sum of its excess over the
// baseline finds where that began.
Onset find_onset(Metric metric, const History::Record& record, double value, const Occasion& occasion) {
  if (!record.baseline) return {.since = occasion.time};
  if (departure(metric, record, value, occasion.least_delay_us) < 0.5) return {.since = record.baseline->time};
  const double sigma =
      std::max(noise_of(metric, record.recent), floor_of(metric, record.baseline->value, occasion.least_delay_us) / 5);
  double sum = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < record.recent.size(); ++i) {
    sum += (badness(metric, record.recent[i].value) - badness(metric, record.baseline->value)) / sigma - kCusumSlack;
    if (sum > 0) continue;
    sum = 0;
    start = i + 1;
  }
  if (sum < kCusumAlarm) start = record.recent.size();
  return {.since = start < record.recent.size() ? record.recent[start].time : occasion.time,
          .last_good = start > 0 ? record.recent[start - 1] : *record.baseline};
}

}  // namespace

void History::update_metric(const Survey& survey, const Sweep& sweep, const Measured& measured,
                            const Occasion& occasion, Hindsight& hindsight) {
  const Metric metric = measured.metric;
  const auto record_of = [&](int link) -> Record& { return records_[key_of(survey.network, occasion, metric, link)]; };
  std::set<int> flagged(measured.unsettled.begin(), measured.unsettled.end());
  for (std::size_t i = 0; i < sweep.diagnoses.size(); ++i) {
    const Fault& fault = sweep.diagnoses[i].fault;
    if (fault.metric != metric) continue;
    for (const int link : fault.links) {
      flagged.insert(link);
      Record& record = record_of(link);
      if (!record.bad) record.bad = find_onset(metric, record, fault.value, occasion);
      if (!hindsight.onsets[i] || record.bad->since < hindsight.onsets[i]->since) hindsight.onsets[i] = record.bad;
    }
  }

  // A sound link must not be remembered by the paths that it shares with a faulty one.
  const Routes& routes = survey.plan(traffic_of(metric)).routes;
  Measured clean = measured;
  std::erase_if(clean.paths, [&](const Measured::Path& path) {
    return std::ranges::any_of(routes[path.route].links, [&](int link) { return flagged.contains(link); });
  });
  const std::vector<std::optional<double>> values = link_medians(survey, clean);

  std::set<int> worse;
  int compared = 0;
  for (int link = 0; link < std::ssize(values) && metric != Metric::kJitter; ++link) {
    if (!values[link] || !record_of(link).baseline || occasion.accept) continue;
    ++compared;
    if (metric != Metric::kLoss && departure(metric, record_of(link), *values[link], occasion.least_delay_us) > 1) {
      worse.insert(link);
    }
  }
  if (metric == Metric::kBandwidth) hindsight.compared_links = compared;
  if (worse.size() < kFleetShare * compared) worse.clear();

  FleetChange change{.metric = metric, .links = static_cast<int>(worse.size()), .of_links = compared};
  std::vector<double> baselines;
  std::vector<double> present;
  std::vector<double> onsets;
  for (int link = 0; link < std::ssize(values); ++link) {
    if (!values[link]) continue;
    Record& record = record_of(link);
    if (worse.contains(link)) {
      if (!record.bad) record.bad = find_onset(metric, record, *values[link], occasion);
      baselines.push_back(record.baseline->value);
      present.push_back(*values[link]);
      onsets.push_back(static_cast<double>(record.bad->since));
      continue;
    }
    if (occasion.accept) record = {};
    record.bad.reset();
    record.recent.push_back({occasion.time, *values[link]});
    if (record.recent.size() > kSweepsKept)
      record.recent.erase(record.recent.begin(), record.recent.end() - kSweepsKept);
    if (!record.baseline) record.baseline = record.recent.back();
  }
  if (worse.empty()) return;
  change.baseline = median(std::move(baselines));
  change.value = median(std::move(present));
  change.since = static_cast<Time>(median(std::move(onsets)));
  hindsight.changes.push_back(change);
}

Hindsight History::update(const Survey& survey, const Sweep& sweep, const Occasion& occasion) {
  Hindsight hindsight{.onsets = std::vector<std::optional<Onset>>(sweep.diagnoses.size()), .pinned = occasion.accept};
  for (const Measured& measured : sweep.metrics) update_metric(survey, sweep, measured, occasion, hindsight);
  for (int port = 0; port < std::ssize(survey.network.ports); ++port) {
    const std::string& now = survey.network.ports[port].software;
    std::string& was = software_.try_emplace(name_of_end(survey.network, {.port = port}), now).first->second;
    if (occasion.accept) was = now;
    for (FleetChange& change : hindsight.changes) {
      if (was != now) std::tie(change.software_was, change.software_is) = std::tie(was, now);
    }
  }
  return hindsight;
}

}  // namespace faultline::probe
