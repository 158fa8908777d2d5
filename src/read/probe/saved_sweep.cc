#include "read/probe/saved_sweep.h"

#include <fmt/core.h>

#include "model/probe_units.h"
#include "read/bytes/kept_json.h"

namespace faultline::probe {
namespace {

constexpr double kLargestValue = 1e12;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json time_json(const std::optional<Time>& time) { return time ? Json(format_time(*time)) : Json(); }

Json place_json(const Place& place) {
  Json::Array ends;
  for (const LinkEnd& end : place.ends) {
    ends.emplace_back(
        Json::Object{{"node", or_null(end.node)}, {"switch", or_null(end.switch_name)}, {"port", or_null(end.port)}});
  }
  return Json::Object{{"kind", name_of(place.kind)},
                      {"node", or_null(place.node)},
                      {"switch", or_null(place.switch_name)},
                      {"ends", std::move(ends)}};
}

std::optional<ProbedFault> fault_from(const Json& json) {
  const auto metric = from_name<PathMetric>(json["metric"].string());
  const auto cause = from_name<ProbedCause>(json["cause"].string());
  const auto confidence = from_name<Confidence>(json["confidence"].string());
  const double value = number_in(json["value"]).value_or(-1);
  const double typical = number_in(json["peers"]).value_or(-1);
  const auto possible = [](double number) { return number >= 0 && number < kLargestValue; };
  if (!metric || !cause || !confidence || !possible(value) || !possible(typical) || json["where"].items().empty()) {
    return std::nullopt;
  }
  ProbedFault fault{.metric = *metric,
                    .cause = *cause,
                    .confidence = *confidence,
                    .from = std::string(json["from"].string()),
                    .to = std::string(json["to"].string()),
                    .value = value / json_unit(*metric).scale,
                    .typical = typical / json_unit(*metric).scale,
                    .since = moment_in(json["since"]),
                    .from_the_start = is_true(json["from_the_start"])};
  for (const Json& item : json["where"].items()) {
    const auto kind = from_name<PlaceKind>(item["kind"].string());
    if (!kind) return std::nullopt;
    const std::string node(item["node"].string());
    Place place{.kind = *kind, .node = node, .host = node, .switch_name = std::string(item["switch"].string())};
    for (const Json& end : item["ends"].items()) {
      place.ends.push_back(
          {std::string(end["node"].string()), std::string(end["switch"].string()), std::string(end["port"].string())});
    }
    fault.where.push_back(std::move(place));
  }
  return fault;
}

}  // namespace

Json to_json(const ProbeSweep& sweep) {
  Json::Array metrics;
  for (const PathMetric metric : sweep.metrics) metrics.emplace_back(name_of(metric));
  Json::Array faults;
  for (const ProbedFault& fault : sweep.faults) {
    Json::Array where;
    for (const Place& place : fault.where) where.push_back(place_json(place));
    faults.emplace_back(Json::Object{{"metric", name_of(fault.metric)},
                                     {"cause", name_of(fault.cause)},
                                     {"confidence", name_of(fault.confidence)},
                                     {"where", std::move(where)},
                                     {"from", or_null(fault.from)},
                                     {"to", or_null(fault.to)},
                                     {"value", in_json_unit(fault.metric, fault.value)},
                                     {"peers", in_json_unit(fault.metric, fault.typical)},
                                     {"since", time_json(fault.since)},
                                     {"from_the_start", fault.from_the_start}});
  }
  return Json::Object{{"version", kSavedSweepVersion}, {"time", time_json(sweep.quote.time)},
                      {"transport", sweep.transport},  {"hosts", Json::array_of(sweep.hosts)},
                      {"metrics", std::move(metrics)}, {"faults", std::move(faults)}};
}

Result<ProbeSweep> parse_saved_sweep(std::string_view report) {
  const Result<Json> json = parse_json(report);
  if (!json) return fail(json.error());
  const Json& saved = (*json)["probe"];
  if (saved.is_null()) return fail({.what = "this is a report of faultline's own, and holds no measurements"});
  if (integer_in(saved["version"]) != kSavedSweepVersion) {
    return fail({.what = "another version of faultline saved these measurements"});
  }
  ProbeSweep sweep{.quote = {.time = moment_in(saved["time"])}, .transport = std::string(saved["transport"].string())};
  if (!sweep.quote.time && !saved["time"].is_null())
    return fail({.what = "the time of the measurements is unreadable or ambiguous"});
  if (saved["hosts"].kind() != Json::Kind::kArray || saved["faults"].kind() != Json::Kind::kArray) {
    return fail({.what = "the saved measurements lack their hosts or their faults"});
  }
  for (const Json& host : saved["hosts"].items()) sweep.hosts.emplace_back(host.string());
  for (const Json& name : saved["metrics"].items()) {
    if (const auto metric = from_name<PathMetric>(name.string())) sweep.metrics.push_back(*metric);
  }
  for (const Json& item : saved["faults"].items()) {
    std::optional<ProbedFault> fault = fault_from(item);
    if (!fault)
      return fail({.what = fmt::format("fault {} of the saved measurements is damaged", sweep.faults.size() + 1)});
    sweep.faults.push_back(std::move(*fault));
  }
  sweep.quote.text = fmt::format("probe of {} hosts over {}", sweep.hosts.size(), sweep.transport);
  return sweep;
}

}  // namespace faultline::probe
