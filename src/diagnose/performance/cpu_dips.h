// Which of a node's processes lost CPU, where nothing but their use of it was recorded. Those that wait for a
// starved one use less too, so only the ones that fell furthest are taken to be starved.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "diagnose/performance/track.h"

namespace faultline::performance {

// A process that uses less of a core than this is a helper, whose dips say nothing.
inline constexpr double kWorkerPercent = 20;

// bench/slow checks these against labelled data.
struct DipLimits {
  double dip = 0.7;      // of a process's normal use: below it, something is wrong on the node
  double margin = 0.15;  // of the same: how far above the lowest a process may be, and still be starved itself
};

struct CpuDip {
  Stretch stretch;                   // of CpuDips::grid
  std::vector<std::size_t> starved;  // indices into CpuDips::workers, the lowest first
  double share = 0;                  // of its normal use that the lowest kept
};

struct CpuDips {
  Grid grid;
  std::vector<const Track*> workers;  // the processes that ran most of the time, and did real work
  std::vector<Values> use;            // of each, on the grid
  Values normal;                      // of each
  std::vector<CpuDip> dips;
};

[[nodiscard]] CpuDips find_cpu_dips(std::span<const Track* const> processes, const DipLimits& limits = {});

}  // namespace faultline::performance
