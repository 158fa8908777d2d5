// A sweep's paths as a square of senders by receivers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "live/probe/judge/sweep.h"
#include "model/grid.h"

namespace faultline::probe {

inline constexpr int kMostHeatMapRows = 64;  // with more hosts, neighbours in rank order share a row

struct HeatMap {
  struct Cell {
    double value = 0;
    int level = 0;     // from 0, like its peers, to 3
    std::string path;  // above level 0: the ports, which a row of several hosts or rails does not tell
  };

  Metric metric = Metric::kBandwidth;
  std::vector<std::string> labels;
  std::vector<std::vector<std::optional<Cell>>> cells;  // each the worst path from its row to its column
};

[[nodiscard]] HeatMap heat_map_of(const Survey& survey, const Measured& measured, double least_delay_us);
[[nodiscard]] std::vector<Text> draw(const HeatMap& map);
[[nodiscard]] Grid grid_of(const std::vector<HeatMap>& maps);
[[nodiscard]] Json to_json(const HeatMap& map);

}  // namespace faultline::probe
