// The figures of a sweep, as text and as JSON.
#include <algorithm>
#include <cmath>

#include "live/probe/report/heat_map.h"
#include "live/probe/report/sweep_report.h"
#include "live/probe/statistics.h"
#include "read/probe/saved_sweep.h"
#include "report/probe/findings.h"

namespace faultline::probe {
namespace {

Text label(Layout layout) {
  if (layout == Layout::kTraced) return {"traced paths", "追踪到的路径"};
  return layout == Layout::kCabled ? Text{"the topology", "拓扑"} : Text{"no topology", "无拓扑"};
}

Text transport_in_words(const std::string& transport) {
  if (transport == "mpi") return verbatim("MPI");
  return transport == "udp" ? Text{"kernel UDP", "内核 UDP"}
                            : Text{"kernel TCP streams and UDP echoes", "内核 TCP 流和 UDP 回显"};
}

void add_rails(const SweepRecord& record, Section& section) {
  const Network& network = record.survey.network;
  Json::Array rails;
  for (const std::vector<int>& ports : network.rails()) {
    const Port& first = network.ports[ports[0]];
    Json rail = Json::Object{{"interface", first.interface}, {"ports", ports.size()}};
    Text line;
    for (const Measured& measured : record.sweep.metrics) {
      const Routes& routes = record.survey.plan(traffic_of(measured.metric)).routes;
      std::vector<double> values;
      for (const Measured::Path& path : measured.paths) {
        if (network.ports[routes[path.route].flow.from].rail == first.rail) values.push_back(path.value);
      }
      if (values.empty()) continue;
      rail.add(json_unit(measured.metric).key, in_json_unit(measured.metric, median(values)));
      if (!line.empty()) line += {", ", "，"};
      line += say("{} {}", "{} {}", probe::label(measured.metric), format_value(measured.metric, median(values)));
    }
    rails.push_back(std::move(rail));
    if (!line.empty()) section.lines.push_back(say("Median on {}: {}.", "{} 的中位数：{}。", first.interface, line));
  }
  section.data.add("rails", std::move(rails));
}

Json ports_json(const SweepRecord& record) {
  const Network& network = record.survey.network;
  Json::Array ports;
  for (const Port& port : network.ports) {
    ports.emplace_back(
        Json::Object{{"node", network.hosts[port.host]}, {"interface", port.interface}, {"address", port.address}});
  }
  for (const Measured& measured : record.sweep.metrics) {
    const std::vector<std::optional<double>> medians = link_medians(record.survey, measured);
    const auto figure = [&](int link) {
      return medians[link] ? Json(in_json_unit(measured.metric, *medians[link])) : Json();
    };
    for (int port = 0; port < std::ssize(ports); ++port) {
      if (measured.metric == Metric::kBandwidth) {
        ports[port].add("send_mbit_s", figure(link_out_of(port))).add("receive_mbit_s", figure(link_into(port)));
      } else {
        ports[port].add(json_unit(measured.metric).key, figure(link_out_of(port)));
      }
    }
  }
  return ports;
}

void add_fits(const SweepRecord& record, const std::vector<ProbedFault>& faults, Section& section) {
  const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
  const auto as_json = [&](const std::optional<LogGp>& fit) -> Json {
    if (!fit) return {};
    return Json::Object{{"L_us", rounded(fit->latency * 1e6)},
                        {"o_us", rounded(fit->overhead * 1e6)},
                        {"g_us", rounded(fit->gap * 1e6)},
                        {"G_ns_per_byte", rounded(fit->gap_per_byte * 1e9)}};
  };
  const auto as_text = [](const LogGp& fit) {
    return fmt::format("L {:.1f} us, o {:.1f} us, g {:.1f} us, G {:.3g} ns/B", fit.latency * 1e6, fit.overhead * 1e6,
                       fit.gap * 1e6, fit.gap_per_byte * 1e9);
  };
  Json::Array fits;
  for (std::size_t i = 0; i < faults.size(); ++i) {
    const Diagnosis& diagnosis = record.sweep.diagnoses[i];
    if (!diagnosis.suspect_fit) continue;
    fits.emplace_back(Json::Object{
        {"fault", i}, {"suspect", as_json(diagnosis.suspect_fit)}, {"control", as_json(diagnosis.control_fit)}});
    section.lines.push_back(
        say("LogGP over {}: {}", "经过{} 的 LogGP：{}", describe(faults[i].where), as_text(*diagnosis.suspect_fit)));
    if (diagnosis.control_fit)
      section.lines.push_back(say("  and on a control path: {}", "  对照路径：{}", as_text(*diagnosis.control_fit)));
  }
  section.data.add("loggp", std::move(fits));
}

// The text draws one map, and a page draws it first: that of the worst fault's metric, or else the first.
void add_heat_maps(const SweepRecord& record, const std::vector<ProbedFault>& faults, Section& section) {
  std::vector<HeatMap> maps;
  Json::Array listed;
  for (const Measured& measured : record.sweep.metrics) {
    maps.push_back(heat_map_of(record.survey, measured, record.occasion.least_delay_us));
    listed.push_back(to_json(maps.back()));
  }
  section.data.add("heat_maps", std::move(listed));
  if (maps.empty()) return;
  if (!faults.empty())
    std::ranges::stable_sort(maps, {}, [&](const HeatMap& map) { return map.metric != faults[0].metric; });
  const std::vector<Text> lines = draw(maps[0]);
  section.lines.insert(section.lines.end(), lines.begin(), lines.end());
  Grid grid = grid_of(maps);
  grid.lines_replaced = lines.size();
  section.grid = std::make_shared<const Grid>(std::move(grid));
}

// Those of which some port had peers to be held against.
std::vector<std::string> judged_hosts(const SweepRecord& record) {
  const Network& network = record.survey.network;
  std::vector<bool> judged(network.hosts.size());
  for (const Measured& measured : record.sweep.metrics) {
    if (measured.metric == Metric::kLoss) continue;
    for (const Measured::Path& path : measured.paths) {
      const Flow& flow = record.survey.plan(traffic_of(measured.metric)).routes[path.route].flow;
      if (path.typical) judged[network.ports[flow.from].host] = true;
    }
  }
  std::vector<std::string> hosts;
  for (std::size_t host = 0; host < judged.size(); ++host) {
    if (judged[host]) hosts.push_back(network.hosts[host]);
  }
  return hosts;
}

}  // namespace

Section section_of(const SweepRecord& record, const std::vector<ProbedFault>& faults) {
  const Survey& survey = record.survey;
  std::vector<Metric> metrics;
  for (const Measured& measured : record.sweep.metrics) metrics.push_back(measured.metric);
  Section section{.key = "probe",
                  .data = to_json(ProbeSweep{.quote = {.time = record.occasion.time},
                                             .transport = record.occasion.transport,
                                             .hosts = judged_hosts(record),
                                             .metrics = std::move(metrics),
                                             .faults = faults}),
                  .title = {"Measurements", "测量结果"}};
  section.data.add("layout", name_of(survey.network.layout))
      .add("links", survey.network.cables.size())
      .add("rounds", Json::Object{{"streams", survey.streams.rounds.size()},
                                  {"echoes", survey.echoes.rounds.size()},
                                  {"retests", record.sweep.retest_rounds}})
      .add("seconds", std::round(10 * record.sweep.seconds) / 10);
  section.lines.push_back(say("{0} hosts and {1} links, over {2}, planned from {3}.",
                              "{0} 台主机，{1} 条链路；传输方式：{2}；规划依据：{3}。", survey.network.hosts.size(),
                              survey.network.cables.size(), transport_in_words(record.occasion.transport),
                              label(survey.network.layout)));
  section.lines.push_back(say("{} rounds of streams, {} of echoes and {} of retests, in {:.1f} s.",
                              "数据流 {} 轮，回显 {} 轮，复测 {} 轮，用时 {:.1f} 秒。", survey.streams.rounds.size(),
                              survey.echoes.rounds.size(), record.sweep.retest_rounds, record.sweep.seconds));
  add_rails(record, section);
  add_fits(record, faults, section);
  add_heat_maps(record, faults, section);
  section.data.add("ports", ports_json(record));
  return section;
}

}  // namespace faultline::probe
