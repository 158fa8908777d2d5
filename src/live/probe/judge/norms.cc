#include "live/probe/judge/norms.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "live/probe/statistics.h"

namespace faultline::probe {
namespace {

constexpr double kBandwidthFloor = 0.05;
constexpr double kLatencyFloor = 0.2;
constexpr double kJitterFloorInDelays = 10;
constexpr double kLeastLossRate = 1e-5;
constexpr double kDoubtfulChance = 1e-3;
constexpr double kBadChance = 1e-5;
constexpr int kAnyLength = INT_MAX;

// A rate that a quarter of a rail has is a kind of hardware. A rarer one is a port that came up at the wrong speed,
// and must not escape into a class of its own.
std::vector<int> expected_rates(const Network& network) {
  std::vector<int> rates(network.ports.size());
  for (const std::vector<int>& rail : network.rails()) {
    std::map<int, std::size_t> counts;
    for (const int port : rail) ++counts[network.ports[port].megabits];
    const auto usual = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    for (const int port : rail) {
      const int own = network.ports[port].megabits;
      rates[port] = counts[own] >= 3 && counts[own] * 4 >= rail.size() ? own : usual->first;
    }
  }
  return rates;
}

double value_at(Metric metric, double badness) { return std::exp(metric == Metric::kBandwidth ? -badness : badness); }

}  // namespace

std::optional<double> value_of(Metric metric, const Reading& reading) {
  if (!reading.made) return std::nullopt;
  if (metric == Metric::kBandwidth) return reading.bits_per_second;
  if (reading.sent == 0) return std::nullopt;
  if (metric == Metric::kLoss) return static_cast<double>(reading.lost) / reading.sent;
  if (reading.lost == reading.sent) return std::nullopt;
  return metric == Metric::kLatency ? reading.latency_us : reading.jitter_us;
}

double badness(Metric metric, double value) {
  if (metric == Metric::kBandwidth) return -std::log(std::max(value, 1.0));
  return std::log(std::max(value, metric == Metric::kLoss ? kLeastLossRate : 0.01));
}

double floor_of(Metric metric, double typical, double least_delay_us) {
  const double base = std::max(typical, 0.01);
  switch (metric) {
    case Metric::kBandwidth:
      return -std::log1p(-kBandwidthFloor);
    case Metric::kLatency:
      return std::log1p(std::max(kLatencyFloor, least_delay_us / base));
    case Metric::kJitter:
      return std::log1p(std::max(1.0, kJitterFloorInDelays * least_delay_us / base));
    case Metric::kLoss:
      break;
  }
  return std::log(2);
}

Norms::Norms(const Network& network, const Routes& routes, Metric metric, std::span<const Observation> sweep,
             double least_delay_us)
    : network_(&network), routes_(&routes), metric_(metric), megabits_(expected_rates(network)) {
  std::map<Class, std::vector<double>> classes;
  for (const Observation& observation : sweep) {
    const std::optional<double> value = value_of(metric, observation.reading);
    if (!value) continue;
    Class key = class_of(observation.route);
    classes[key].push_back(badness(metric, *value));
    if (metric == Metric::kLatency) continue;  // which alone must grow with a path's length
    std::get<2>(key) = kAnyLength;
    classes[key].push_back(badness(metric, *value));
  }
  for (const auto& [key, values] : classes) {
    if (values.size() >= kLeastPeers) {
      norms_[key] = summarise(values, least_delay_us);
      resolution_ = std::max(resolution_, norms_[key].bad - badness(metric, norms_[key].typical));
    } else if (metric == Metric::kLoss && std::get<2>(key) == kAnyLength) {
      norms_[key] = {.typical = kLeastLossRate};  // needs no peers: a sound path loses nothing
    }
  }
}

Norms::Norm Norms::summarise(const std::vector<double>& values, double least_delay_us) const {
  const auto floor_at = [&](double centre) { return floor_of(metric_, value_at(metric_, centre), least_delay_us); };
  Spread spread = spread_of(values);
  // A slow spine out of two spoils half of all paths, and the median with them. Trouble only makes a path worse, so
  // a better half that stands well apart is the norm.
  std::vector<double> better = values;
  std::ranges::sort(better);
  better.resize((better.size() + 1) / 2);
  const Spread best = spread_of(better);
  if (spread.centre > best.centre + std::max(floor_at(best.centre), 6 * best.sigma)) spread = best;

  const double floor = floor_at(spread.centre);
  return {.typical = value_at(metric_, spread.centre),
          .doubtful = spread.centre + std::max(0.7 * floor, 2 * spread.sigma),
          .bad = spread.centre + std::max(floor, 3 * spread.sigma)};
}

Norms::Class Norms::class_of(int route) const {
  const Route& path = (*routes_)[route];
  return {network_->ports[path.flow.from].rail, std::min(megabits_[path.flow.from], megabits_[path.flow.to]),
          path.length};
}

// A class too small to have a norm borrows that of longer paths, which are never better.
const Norms::Norm* Norms::norm_of(int route) const {
  const Class key = class_of(route);
  const auto found = norms_.lower_bound(key);
  const bool alike = found != norms_.end() && std::get<0>(found->first) == std::get<0>(key) &&
                     std::get<1>(found->first) == std::get<1>(key);
  return alike ? &found->second : nullptr;
}

std::optional<double> Norms::typical(int route) const {
  const Norm* norm = norm_of(route);
  if (norm == nullptr) return std::nullopt;
  return metric_ == Metric::kLoss && norm->typical < 2 * kLeastLossRate ? 0 : norm->typical;
}

std::optional<Grade> Norms::grade(const Observation& observation) const {
  const Norm* norm = norm_of(observation.route);
  const std::optional<double> value = value_of(metric_, observation.reading);
  if (norm == nullptr || !value) return std::nullopt;
  if (metric_ == Metric::kLoss) {
    const double chance = binomial_tail(observation.reading.lost, observation.reading.sent, norm->typical);
    if (chance < kBadChance) return Grade::kBad;
    return chance < kDoubtfulChance ? Grade::kDoubtful : Grade::kGood;
  }
  const double level = badness(metric_, *value);
  if (level > norm->bad) return Grade::kBad;
  return level > norm->doubtful ? Grade::kDoubtful : Grade::kGood;
}

}  // namespace faultline::probe
