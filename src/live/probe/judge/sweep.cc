#include "live/probe/judge/sweep.h"

#include <algorithm>

#include "live/probe/planner.h"
#include "live/probe/statistics.h"
#include "live/probe/trace_map.h"

namespace faultline::probe {
namespace {

constexpr double kSaturated = 0.8;
constexpr double kHalfSaturated = 0.5;
constexpr double kLateEchoes = 0.02;
constexpr double kHeavyLoss = 0.1;
constexpr std::size_t kMostFits = 3;

// A part goes before a bare path, and what stops traffic before what slows it.
double harm_of(const Fault& fault) {
  double harm = 0;
  if (fault.metric == Metric::kLoss) harm = 1 + fault.value;
  if (fault.metric == Metric::kBandwidth) harm = 1 - fault.value / std::max(fault.typical, 1.0);
  if (fault.metric == Metric::kLatency) harm = 1 - fault.typical / std::max(fault.value, 1.0);
  return harm - (fault.parts.empty() ? 10 : 0);
}

class Sweeper {
 public:
  Sweeper(const Survey& survey, Prober& prober, const SweepOptions& options)
      : survey_(survey), prober_(prober), options_(options), echoes_sent_(survey.network.ports.size()) {}

  Sweep run() && {
    const double start = prober_.now();
    // Echoes first, while no queue holds what is left of a stream.
    std::vector<Observation> echoes = run_plan(survey_.echoes);
    std::vector<Observation> streams = run_plan(survey_.streams);
    prober_.wait_until(0);
    std::erase_if(echoes, [&](const Observation& one) { return !usable(survey_.echoes.routes)(one.route); });
    std::erase_if(streams, [&](const Observation& one) { return !usable(survey_.streams.routes)(one.route); });

    std::vector<Localiser> localisers;
    for (const Metric metric : kMetrics) {
      const Plan& plan = survey_.plan(traffic_of(metric));
      if (plan.rounds.empty()) continue;
      const std::vector<Observation>& seen = metric == Metric::kBandwidth ? streams : echoes;
      localisers.emplace_back(survey_.network, plan.routes, metric, seen, options_.least_delay_us);
      sweep_.metrics.push_back({.metric = metric});
      for (const Observation& one : seen) {
        if (const std::optional<double> value = value_of(metric, one.reading)) {
          sweep_.metrics.back().paths.push_back({one.route, *value, localisers.back().norms().typical(one.route)});
        }
      }
    }
    confirm(localisers);
    conclude(localisers);
    take_stock(echoes, streams);
    sweep_.seconds = prober_.now() - start;
    return std::move(sweep_);
  }

 private:
  [[nodiscard]] const Routes& routes_of(Metric metric) const { return survey_.plan(traffic_of(metric)).routes; }

  [[nodiscard]] Localiser::Usable usable(const Routes& routes) const {
    return [this, &routes](int route) {
      const std::vector<Port>& ports = survey_.network.ports;
      return prober_.answers(ports[routes[route].flow.from].host) && prober_.answers(ports[routes[route].flow.to].host);
    };
  }

  void step() {
    const std::size_t total =
        survey_.echoes.rounds.size() + survey_.streams.rounds.size() + moments_for(survey_.network);
    if (options_.progress) options_.progress(std::min(++steps_, static_cast<int>(total)), static_cast<int>(total));
  }

  std::vector<Reading> run_round(const Routes& routes, const Round& round) {
    std::vector<Flow> flows;
    for (const int route : round) flows.push_back(routes[route].flow);
    std::vector<Reading> readings = prober_.measure(routes.traffic(), flows);
    for (std::size_t i = 0; i < flows.size(); ++i) echoes_sent_[flows[i].from] += readings[i].sent;
    return readings;
  }

  std::vector<Observation> run_plan(const Plan& plan) {
    std::vector<Observation> seen;
    for (const Round& round : plan.rounds) {
      const std::vector<Reading> readings = run_round(plan.routes, round);
      for (std::size_t i = 0; i < round.size(); ++i) seen.push_back({round[i], readings[i]});
      step();
    }
    return seen;
  }

  std::vector<Reading> run_apart(const Routes& routes, std::span<const int> wanted) {
    std::vector<Reading> readings(wanted.size());
    for (const std::vector<int>& indexes : pack_apart(routes, wanted)) {
      Round round;
      for (const int index : indexes) round.push_back(wanted[index]);
      const std::vector<Reading> some = run_round(routes, round);
      for (std::size_t i = 0; i < indexes.size(); ++i) readings[indexes[i]] = some[i];
      ++sweep_.retest_rounds;
    }
    return readings;
  }

  void confirm(std::vector<Localiser>& localisers) {
    double next = 0;
    while (std::ranges::any_of(localisers, &Localiser::has_suspects)) {
      prober_.wait_until(next);
      next = prober_.now() + options_.retest_gap;
      for (std::size_t i = 0; i < localisers.size(); ++i) {
        const Routes& routes = routes_of(sweep_.metrics[i].metric);
        localisers[i].retest([&](std::span<const int> wanted) { return run_apart(routes, wanted); }, usable(routes));
      }
      step();
    }
    prober_.wait_until(0);
  }

  void conclude(const std::vector<Localiser>& localisers) {
    std::vector<Fault> faults;
    for (std::size_t i = 0; i < localisers.size(); ++i) {
      Measured& measured = sweep_.metrics[i];
      Conclusion conclusion = localisers[i].conclude(usable(routes_of(measured.metric)));
      measured.unsettled = std::move(conclusion.unsettled);
      measured.resolution = localisers[i].norms().resolution();
      measured.odd_paths = conclusion.odd_paths;
      std::ranges::move(conclusion.faults, std::back_inserter(faults));
    }
    set_aside_starved_streams(faults);
    std::ranges::stable_sort(faults, std::greater(), harm_of);
    for (Fault& fault : faults) sweep_.diagnoses.push_back(examine(std::move(fault)));
  }

  // A stream's acknowledgements return by a path that is not known. Where some link drops much of what it gets, a
  // starved stream therefore proves nothing about the links on its way out.
  void set_aside_starved_streams(std::vector<Fault>& faults) {
    const auto heavy = [](const Fault& fault) { return fault.metric == Metric::kLoss && fault.value >= kHeavyLoss; };
    if (std::ranges::none_of(faults, heavy)) return;
    std::erase_if(faults, [&](const Fault& fault) {
      if (fault.metric != Metric::kBandwidth || fault.value > fault.typical / 2) return false;
      sweep_.metrics.front().odd_paths += fault.bad_tests;
      return true;
    });
  }

  Diagnosis examine(Fault fault) {
    Diagnosis diagnosis{.fault = std::move(fault)};
    const Fault& found = diagnosis.fault;
    const Routes& routes = routes_of(found.metric);
    const bool repeats = std::ranges::any_of(
        sweep_.diagnoses, [&](const Diagnosis& earlier) { return earlier.fault.parts == found.parts; });
    // The fit uses the transport's streams, which follow the echoes' path only as far as the hosts' own cables.
    const bool same_path = found.metric == Metric::kBandwidth ||
                           (!found.links.empty() && survey_.network.is_host_cable(cable_of(found.links[0])));
    if (options_.fit && same_path && !repeats && found.metric != Metric::kLoss && sweep_.diagnoses.size() < kMostFits) {
      diagnosis.suspect_fit = prober_.fit(routes[found.tests[0].route].flow);
      if (!found.controls.empty()) diagnosis.control_fit = prober_.fit(routes[found.controls[0].route].flow);
    }
    if (!repeats) look_for_busy_host(diagnosis);
    diagnosis.path_moved = has_moved(found);
    return diagnosis;
  }

  void look_for_busy_host(Diagnosis& diagnosis) const {
    const Fault& fault = diagnosis.fault;
    if (fault.parts.size() != 1 || fault.parts[0].kind == Part::Kind::kSwitch) return;
    const int cable = cable_of(fault.links[0]);
    if (!survey_.network.is_host_cable(cable)) return;
    const int host = survey_.network.ports[cable].host;
    std::vector<double> busy;
    std::vector<double> waiting;
    for (const Observation& test : fault.tests) {
      const bool sends = survey_.network.ports[routes_of(fault.metric)[test.route].flow.from].host == host;
      const Strain& strain = sends ? test.reading.sender : test.reading.receiver;
      busy.push_back(strain.busy);
      waiting.push_back(strain.waiting);
    }
    diagnosis.waiting = median(waiting);
    const bool costly_sends = diagnosis.suspect_fit && diagnosis.control_fit &&
                              diagnosis.suspect_fit->overhead > 2 * diagnosis.control_fit->overhead;
    const bool held_back = fault.metric == Metric::kBandwidth
                               ? median(busy) >= (costly_sends ? kHalfSaturated : kSaturated)
                               : fault.metric == Metric::kJitter && diagnosis.waiting >= kLateEchoes;
    if (held_back) diagnosis.busy_host = host;
  }

  // Routes change when a switch rehashes. The blamed cable must still be on the paths that convicted it.
  bool has_moved(const Fault& fault) {
    const Network& network = survey_.network;
    if (network.layout != Layout::kTraced || fault.links.empty()) return false;
    const Cable& cable = network.cables[cable_of(fault.links[0])];
    const Routes& routes = routes_of(fault.metric);
    if (routes.opaque || network.is_host_cable(cable_of(fault.links[0])) || cable.unseen) return false;
    std::vector<Flow> flows;
    for (const Observation& test : fault.tests) flows.push_back(routes[test.route].flow);
    const std::vector<Trace> traces = prober_.trace(routes.traffic(), flows);
    for (std::size_t i = 0; i < traces.size(); ++i) {
      const bool whole = traces[i].arrived && !has_gap(traces[i]);
      if (whole && hash_of(traces[i]) != routes[fault.tests[i].route].trace_hash) return true;
    }
    return false;
  }

  void take_stock(const std::vector<Observation>& echoes, const std::vector<Observation>& streams) {
    for (const std::vector<Observation>* seen : {&echoes, &streams}) {
      sweep_.failed_flows +=
          static_cast<int>(std::ranges::count_if(*seen, [](const auto& one) { return !one.reading.made; }));
    }
    const auto limited = std::ranges::count_if(streams, [](const Observation& one) {
      return std::max(one.reading.sender.busy, one.reading.receiver.busy) >= kSaturated;
    });
    if (!streams.empty()) sweep_.host_limited_share = static_cast<double>(limited) / streams.size();
    if (!echoes_sent_.empty()) sweep_.most_echoes = std::ranges::max(echoes_sent_);
  }

  const Survey& survey_;
  Prober& prober_;
  const SweepOptions& options_;
  std::vector<int> echoes_sent_;
  Sweep sweep_;
  int steps_ = 0;
};

}  // namespace

const Measured* Sweep::find(Metric metric) const {
  const auto found = std::ranges::find(metrics, metric, &Measured::metric);
  return found == metrics.end() ? nullptr : &*found;
}

Sweep sweep(const Survey& survey, Prober& prober, const SweepOptions& options) {
  return Sweeper(survey, prober, options).run();
}

std::vector<std::optional<double>> link_medians(const Survey& survey, const Measured& measured) {
  const Routes& routes = survey.plan(traffic_of(measured.metric)).routes;
  std::vector<std::vector<double>> values(2 * survey.network.cables.size());
  for (const Measured::Path& path : measured.paths) {
    for (const int link : routes[path.route].links) values[link].push_back(path.value);
  }
  std::vector<std::optional<double>> medians(values.size());
  for (std::size_t link = 0; link < values.size(); ++link) {
    if (!values[link].empty()) medians[link] = median(std::move(values[link]));
  }
  return medians;
}

}  // namespace faultline::probe
