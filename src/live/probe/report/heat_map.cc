#include "live/probe/report/heat_map.h"

#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "live/probe/statistics.h"
#include "report/probe/findings.h"

namespace faultline::probe {
namespace {

constexpr std::array kShades = {"·", "░", "▒", "█"};
constexpr int kMostWideRows = 32;
constexpr std::size_t kLongestLabel = 32;

int level_of(Metric metric, double value, double typical, double least_delay_us) {
  std::array steps = {0.05, 0.15, 0.4};
  double excess = 1 - value / std::max(typical, 1.0);
  if (metric == Metric::kLoss) {
    steps = {0.002, 0.02, 0.2};
    excess = value;
  } else if (metric != Metric::kBandwidth) {
    steps = {1, 2, 3};
    excess = (badness(metric, value) - badness(metric, typical)) / floor_of(metric, typical, least_delay_us);
  }
  return static_cast<int>(std::ranges::count_if(steps, [&](double step) { return excess > step; }));
}

Text legend(Metric metric) {
  if (metric == Metric::kBandwidth) {
    return {"· like its peers  ░ over 5% slower  ▒ over 15%  █ over 40%  blank: not measured",
            "· 与同类相当  ░ 慢 5% 以上  ▒ 15% 以上  █ 40% 以上  空白：未测量"};
  }
  if (metric == Metric::kLoss) {
    return {"· up to 0.2% lost  ░ more  ▒ over 2%  █ over 20%  blank: not measured",
            "· 丢包不超过 0.2%  ░ 更高  ▒ 2% 以上  █ 20% 以上  空白：未测量"};
  }
  return {"· like its peers  ░ ▒ █ ever worse  blank: not measured", "· 与同类相当  ░ ▒ █ 依次更差  空白：未测量"};
}

}  // namespace

HeatMap heat_map_of(const Survey& survey, const Measured& measured, double least_delay_us) {
  const Network& network = survey.network;
  const std::size_t hosts = network.hosts.size();
  const std::size_t per_row = std::max<std::size_t>(1, (hosts + kMostHeatMapRows - 1) / kMostHeatMapRows);
  HeatMap map{.metric = measured.metric};
  for (std::size_t first = 0; first < hosts; first += per_row) {
    const std::size_t last = std::min(hosts, first + per_row) - 1;
    map.labels.push_back(network.hosts[first] + (last > first ? " .. " + network.hosts[last] : ""));
  }
  map.cells.assign(map.labels.size(), std::vector<std::optional<HeatMap::Cell>>(map.labels.size()));

  std::vector<double> values;
  for (const Measured::Path& path : measured.paths) values.push_back(path.value);
  const double overall = median(std::move(values));
  const auto rank_of = [&](const HeatMap::Cell& cell) {
    return std::pair(cell.level, badness(map.metric, cell.value));
  };
  for (const Measured::Path& path : measured.paths) {
    const Flow& flow = survey.plan(traffic_of(map.metric)).routes[path.route].flow;
    std::optional<HeatMap::Cell>& cell =
        map.cells[network.ports[flow.from].host / per_row][network.ports[flow.to].host / per_row];
    const HeatMap::Cell own{path.value,
                            level_of(map.metric, path.value, path.typical.value_or(overall), least_delay_us)};
    if (cell && rank_of(own) <= rank_of(*cell)) continue;
    cell = own;
    const auto name_of_port = [&](int port) {
      return network.hosts[network.ports[port].host] + " " + network.ports[port].interface;
    };
    if (own.level > 0) cell->path = name_of_port(flow.from) + " → " + name_of_port(flow.to);
  }
  return map;
}

std::vector<Text> draw(const HeatMap& map) {
  const bool wide = map.labels.size() <= kMostWideRows;
  std::vector<std::string> labels;
  std::size_t width = 0;
  for (const std::string& label : map.labels) {
    labels.push_back(shorten(printable(label), kLongestLabel));
    width = std::max(width, display_width(labels.back()));
  }
  std::vector<Text> lines = {
      say("Worst {} from each row to each column:", "各行主机到各列主机的最差{}：", label(map.metric))};
  std::string head(width + 4, ' ');
  for (std::size_t column = 0; column < labels.size(); column += wide ? 1 : 5) {
    head += wide ? fmt::format("{:<3}", column) : fmt::format("{:<5}", column);
  }
  const auto add = [&](std::string line) { lines.push_back(verbatim(line.erase(line.find_last_not_of(' ') + 1))); };
  add(head);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    std::string line = fmt::format("{:>2} {} ", row, pad(labels[row], width));
    for (const std::optional<HeatMap::Cell>& cell : map.cells[row]) {
      line += cell ? kShades[cell->level] : " ";
      if (wide) line.append(cell && cell->level > 0 ? kShades[cell->level] : " ").append(" ");
    }
    add(line);
  }
  lines.push_back(legend(map.metric));
  return lines;
}

Grid grid_of(const std::vector<HeatMap>& maps) {
  using Tone = Grid::Tone;
  constexpr std::array kTones = {Tone::kGood, Tone::kMild, Tone::kBad, Tone::kWorst};
  Grid grid{
      .caption = {"Each cell is the worst path from its row's hosts to its column's. A few paths from each host "
                  "cross every link, so most pairs need no measuring.",
                  "每格是该行主机到该列主机的最差路径。每台主机只需少量路径即可覆盖所有链路，因此多数主机对无需测量。"},
      .legend = {{Tone::kGood, {"like its peers", "与同类相当"}},
                 {Tone::kMild, {"worse (over 5% slower, or 0.2% lost)", "较差（慢 5% 或丢包 0.2% 以上）"}},
                 {Tone::kBad, {"bad (over 15% slower, or 2% lost)", "差（慢 15% 或丢包 2% 以上）"}},
                 {Tone::kWorst, {"very bad (over 40% slower, or 20% lost)", "很差（慢 40% 或丢包 20% 以上）"}},
                 {Tone::kBlank, {"not measured", "未测量"}}}};
  for (const HeatMap& map : maps) {
    Grid::Panel panel{.title = say("Worst {}", "最差{}", label(map.metric)), .rows = map.labels, .columns = map.labels};
    for (std::uint32_t row = 0; row < map.cells.size(); ++row) {
      for (std::uint32_t column = 0; column < map.cells[row].size(); ++column) {
        const std::optional<HeatMap::Cell>& cell = map.cells[row][column];
        if (!cell) continue;
        const std::string path = cell->path.empty() ? "" : " (" + cell->path + ")";
        panel.cells.push_back(
            {row, column, kTones[cell->level], 0, verbatim(format_value(map.metric, cell->value) + path)});
      }
    }
    grid.panels.push_back(std::move(panel));
  }
  return grid;
}

Json to_json(const HeatMap& map) {
  Json::Array values;
  Json::Array levels;
  for (const auto& row : map.cells) {
    Json::Array row_values;
    Json::Array row_levels;
    for (const std::optional<HeatMap::Cell>& cell : row) {
      row_values.push_back(cell ? Json(in_json_unit(map.metric, cell->value)) : Json());
      row_levels.push_back(cell ? Json(cell->level) : Json());
    }
    values.emplace_back(std::move(row_values));
    levels.emplace_back(std::move(row_levels));
  }
  return Json::Object{{"metric", json_unit(map.metric).key},
                      {"labels", Json::array_of(map.labels)},
                      {"values", std::move(values)},
                      {"levels", std::move(levels)}};
}

}  // namespace faultline::probe
