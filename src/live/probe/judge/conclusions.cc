#include "live/probe/judge/conclusions.h"

#include <algorithm>
#include <cmath>

#include "live/probe/statistics.h"

namespace faultline::probe {
namespace {

constexpr double kCommonLoss = 0.002;

Place place_of(const Network& network, const Part& part) {
  if (part.kind == Part::Kind::kCable) return place_of_cable(network, part.index);
  if (part.kind == Part::Kind::kHost) return place_of_host(network, part.index);
  return {.kind = PlaceKind::kSwitch, .switch_name = network.switches[part.index]};
}

Confidence confidence_of(const Network& network, const Diagnosis& diagnosis) {
  const Fault& fault = diagnosis.fault;
  if (diagnosis.path_moved) return Confidence::kLow;
  const bool exact = fault.parts.size() == 1 && !diagnosis.busy_host &&
                     (fault.parts[0].kind != Part::Kind::kCable || !network.cables[fault.parts[0].index].unseen);
  const bool controlled = !fault.controls.empty() && 3 * fault.good_controls >= 2 * std::ssize(fault.controls);
  return exact && controlled && fault.metric != Metric::kJitter ? Confidence::kHigh : Confidence::kMedium;
}

}  // namespace

ProbedFault fault_of(const Survey& survey, const Diagnosis& diagnosis, const std::optional<Onset>& onset) {
  const Network& network = survey.network;
  const Fault& fault = diagnosis.fault;
  ProbedFault probed{.metric = fault.metric,
                     .confidence = confidence_of(network, diagnosis),
                     .value = fault.value,
                     .typical = fault.typical};
  if (onset) {
    probed.since = onset->since;
    probed.from_the_start = !onset->last_good;
  }
  if (diagnosis.busy_host) {
    probed.cause = ProbedCause::kBusyHost;
    probed.where = {place_of_host(network, *diagnosis.busy_host)};
  } else if (fault.parts.empty()) {
    const Flow& flow = survey.plan(traffic_of(fault.metric)).routes[fault.tests[0].route].flow;
    probed.cause = ProbedCause::kPath;
    probed.where = {place_of_cable(network, flow.from), place_of_cable(network, flow.to)};
    probed.from = name_of_end(network, {.port = flow.from});
    probed.to = name_of_end(network, {.port = flow.to});
  } else {
    for (const Part& part : fault.parts) probed.where.push_back(place_of(network, part));
    if (fault.metric == Metric::kBandwidth && fault.links.size() == 1 && fault.parts.size() == 1) {
      probed.from = name_of_end(network, network.cables[cable_of(fault.links[0])].a);
      probed.to = name_of_end(network, network.cables[cable_of(fault.links[0])].b);
      if (fault.links[0] % 2 == 1) std::swap(probed.from, probed.to);
    }
  }
  return probed;
}

std::optional<double> common_trouble(const Sweep& sweep, const Measured& measured) {
  std::vector<double> values;
  for (const Measured::Path& path : measured.paths) values.push_back(path.value);
  const bool named = std::ranges::any_of(sweep.diagnoses, [&](const Diagnosis& one) {
    return one.fault.metric == measured.metric || one.fault.metric == Metric::kLoss;
  });
  if (named || values.empty()) return std::nullopt;
  const double usual = median(std::move(values));
  const bool is_bad =
      measured.metric == Metric::kLoss ? usual >= kCommonLoss : measured.metric == Metric::kBandwidth && usual <= 0;
  return is_bad ? std::optional(usual) : std::nullopt;
}

bool judged_by_peers(const Sweep& sweep) {
  return !sweep.metrics.empty() && std::ranges::all_of(sweep.metrics, [](const Measured& measured) {
    return std::ranges::any_of(measured.paths, [](const Measured::Path& path) { return path.typical.has_value(); });
  });
}

double least_visible_slowdown(const Sweep& sweep) {
  const Measured* bandwidth = sweep.find(Metric::kBandwidth);
  return bandwidth == nullptr ? 0 : 1 - std::exp(-bandwidth->resolution);
}

std::vector<Place> unmeasured_ports(const Survey& survey, const Sweep& sweep) {
  std::vector<bool> measured(survey.network.ports.size());
  for (const Measured& metric : sweep.metrics) {
    for (const Measured::Path& path : metric.paths) {
      const Flow& flow = survey.plan(traffic_of(metric.metric)).routes[path.route].flow;
      measured[flow.from] = measured[flow.to] = true;
    }
  }
  std::vector<Place> places;
  for (int port = 0; port < std::ssize(measured); ++port) {
    if (!measured[port]) places.push_back(place_of_cable(survey.network, port));
  }
  return places;
}

}  // namespace faultline::probe
