#include <algorithm>
#include <cmath>

#include "fabric/health/symptom.h"

namespace faultline::fabric {
namespace {

struct Check {
  Counter counter;
  std::uint64_t least_total;  // any growth counts
  double weight;              // for each power of ten
  bool supporting = false;
};

// Lost packets weigh more than symbols that were repaired. Relay errors and remote physical errors are not here: they
// come of routing, or of another link upstream.
constexpr std::array<Check, 8> kChecks = {{
    {Counter::kSymbolErrors, 10, 1},
    {Counter::kReceiveErrors, 10, 2},
    {Counter::kUncorrectableBlocks, 10, 1},
    {Counter::kIntegrityErrors, 2, 2},
    {Counter::kRecoveries, 10, 2},
    {Counter::kBufferOverruns, 2, 1},
    {Counter::kLocalPhysicalErrors, 10, 0.5},
    {Counter::kDiscards, 100, 0.5, true},
}};
constexpr Check kFlapping = {Counter::kLinkDowns, 3, 4};

struct RateLimit {
  double ErrorRates::* rate;
  double limit;
};
constexpr std::array<RateLimit, 3> kRateLimits = {
    {{&ErrorRates::symbol, 1e-13}, {&ErrorRates::effective, 1e-13}, {&ErrorRates::raw, 1e-5}}};
constexpr double kRemarkWeight = 5;

// One counter of a port or link, in each span of time for which it is known.
struct Count {
  PortId port = kNone;
  Origin origin;
  std::uint64_t total = 0;
  bool full = false;
  std::optional<std::uint64_t> since_earlier;
  std::uint64_t during_dump = 0;
  bool at_both_ends = false;

  [[nodiscard]] std::uint64_t growth() const { return std::max(since_earlier.value_or(0), during_dump); }
};

Count count_at(const PortHealth& health, Counter counter) {
  return {health.port,
          health.origin,
          health.totals[counter],
          health.totals.is_full(counter),
          health.since_earlier.has(counter) ? std::optional(health.since_earlier[counter]) : std::nullopt,
          health.during_dump[counter]};
}

// Holds the counts of ports that are alike, and reports those that stand out among them.
class Population {
 public:
  void add(const Count& count) {
    if (count.total == 0 && count.growth() == 0) {
      ++zeros_;
    } else {
      counts_.push_back(count);
    }
  }

  // Gives the number of counts that were too common to report.
  std::size_t report(const Check& check, Ailment ailment, std::size_t more_zeros, Symptoms& symptoms) const {
    const auto bar = [&](auto value_of) {
      std::vector<double> values;
      for (const Count& count : counts_) values.push_back(static_cast<double>(value_of(count)));
      return kStandsOut * common_level(std::move(values), zeros_ + more_zeros);
    };
    const double total_bar = bar([](const Count& count) { return count.total; });
    const double growth_bar = bar([](const Count& count) { return count.growth(); });
    std::size_t common = 0;
    for (const Count& count : counts_) {
      const auto add = [&](Tense tense, std::uint64_t value) {
        const double weight = check.weight * std::log10(static_cast<double>(value) + 1);
        const bool supporting = check.supporting && (tense != Tense::kGrowing || value < check.least_total);
        const CountSign sign{check.counter, count.total,       count.growth(), count.since_earlier == count.growth(),
                             count.full,    count.at_both_ends};
        symptoms.all.push_back({count.port, ailment, tense, weight, sign, count.origin, supporting});
      };
      if (static_cast<double>(count.growth()) > growth_bar) {
        add(Tense::kGrowing, count.growth());
      } else if (count.total >= check.least_total && static_cast<double>(count.total) > total_bar) {
        add(count.since_earlier == 0U ? Tense::kOver : Tense::kHistory, count.total);
      } else if (count.total >= check.least_total || count.growth() > 0) {
        ++common;
      }
    }
    return common;
  }

 private:
  std::vector<Count> counts_;
  std::size_t zeros_ = 0;
};

// Adapters, switch ports that face them, and ports between switches count differently.
std::size_t kind_of_port(const Topology& topology, PortId id) {
  if (topology.owner(id).kind != NodeKind::kSwitch) return 0;
  const PortId peer = topology.port(id).peer;
  return peer != kNone && topology.owner(peer).kind == NodeKind::kSwitch ? 1 : 2;
}

void note_common(const Check& check, std::size_t ports, Symptoms& symptoms) {
  if (ports > 0 && !check.supporting) symptoms.common.push_back({CountSign{check.counter}, ports});
}

void check_counters(const Survey& survey, Symptoms& symptoms) {
  std::array<std::array<Population, 3>, kChecks.size()> populations;
  for (const PortHealth& health : survey.health) {
    const std::size_t kind = kind_of_port(survey.topology, health.port);
    for (std::size_t i = 0; i < kChecks.size(); ++i) {
      const Counter counter = kChecks[i].counter;
      if (health.totals.has(counter) || health.during_dump.has(counter)) {
        populations[i][kind].add(count_at(health, counter));
      }
    }
  }
  for (std::size_t i = 0; i < kChecks.size(); ++i) {
    const Ailment ailment = kChecks[i].supporting ? Ailment::kCongestion : Ailment::kSignal;
    std::size_t common = 0;
    for (const Population& population : populations[i]) {
      common += population.report(kChecks[i], ailment, survey.unlisted_ports / 2, symptoms);
    }
    note_common(kChecks[i], common, symptoms);
  }
}

// A host's reboot clears its adapter's counter and raises the switch's, so a flap counts only as far as both ends saw
// it. A switch's word alone is taken only for a link to another switch.
void check_flapping(const Survey& survey, Symptoms& symptoms) {
  const Topology& topology = survey.topology;
  const auto measured = [&](PortId port) {
    const PortHealth* health = port == kNone ? nullptr : survey.health_of(port);
    return health != nullptr && health->totals.has(Counter::kLinkDowns) ? health : nullptr;
  };
  std::array<Population, 2> links;
  for (const PortHealth& health : survey.health) {
    if (!health.totals.has(Counter::kLinkDowns)) continue;
    const PortId peer = topology.port(health.port).peer;
    const PortHealth* other = measured(peer);
    const std::size_t kind = kind_of_port(topology, health.port);
    if (kind == 2 || (kind == 1 && other != nullptr && peer < health.port)) continue;
    Count count = count_at(health, Counter::kLinkDowns);
    if (other != nullptr) {
      const Count far = count_at(*other, Counter::kLinkDowns);
      count.at_both_ends = true;
      count.total = std::min(count.total, far.total);
      count.full = count.full && far.full;
      count.during_dump = std::min(count.during_dump, far.during_dump);
      if (count.since_earlier && far.since_earlier)
        count.since_earlier = std::min(count.since_earlier, far.since_earlier);
    }
    links[kind].add(count);
  }
  std::size_t common = 0;
  for (const Population& population : links) {
    common += population.report(kFlapping, Ailment::kFlapping, survey.unlisted_ports / 2, symptoms);
  }
  note_common(kFlapping, common, symptoms);
}

void check_error_rates(const Survey& survey, Symptoms& symptoms) {
  for (const RateLimit& limit : kRateLimits) {
    std::vector<double> values;
    for (const PortHealth& health : survey.health) {
      if (health.rates != ErrorRates{}) values.push_back(health.rates.*limit.rate);
    }
    const double bar = std::max(limit.limit, kStandsOut * common_level(std::move(values)));
    std::size_t common = 0;
    for (const PortHealth& health : survey.health) {
      const double rate = health.rates.*limit.rate;
      common += static_cast<std::size_t>(rate > limit.limit && rate <= bar);
      if (rate <= bar || rate > 1) continue;
      symptoms.all.push_back({health.port, Ailment::kSignal, Tense::kPresent, 1 + std::log10(rate / limit.limit),
                              ErrorRateSign{limit.rate, limit.limit, rate}, health.origin});
    }
    if (common > 0) symptoms.common.push_back({ErrorRateSign{limit.rate, limit.limit}, common});
  }
}

}  // namespace

void check_errors(const Survey& survey, Symptoms& symptoms) {
  check_flapping(survey, symptoms);
  check_counters(survey, symptoms);
  check_error_rates(survey, symptoms);
  for (const PortHealth& health : survey.health) {
    for (const std::string& remark : health.remarks) {
      symptoms.all.push_back({health.port, Ailment::kSignal, Tense::kPresent, kRemarkWeight, remark, health.origin});
    }
  }
}

}  // namespace faultline::fabric
