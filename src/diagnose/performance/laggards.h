// Who the others wait for. Collectives make a step equally long on all ranks, and those that wait do so inside
// whichever timer holds the collective, often the one called "compute". So the late rank is not the one with the
// longest timer: it is the one that differs from all the others, with more work of its own or less waiting.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "diagnose/performance/step_table.h"

namespace faultline::performance {

using Rows = std::span<const std::size_t>;

struct Laggards {
  std::vector<std::size_t> ranks;  // indices into StepTable::ranks, the latest first; at most half of all
  const Timer* timer = nullptr;    // in which they differ most plainly
  double gap = 0;                  // seconds a step
  double own = 0;                  // the first one's typical time in that timer
  double others = 0;
  Values others_median;        // for each step
  double consistency = 0;      // the share of the steps in which the gap shows
  bool could_be_rest = false;  // they are exactly half, and no timer's name says which half waits
};

// The ranks that set themselves apart in the `slow` rows by at least `least_gap` seconds, beyond how they differ in
// the `normal` rows, of which there may be none.
[[nodiscard]] std::optional<Laggards> find_laggards(const StepTable& table, Rows slow, Rows normal, double least_gap);

struct MovingLag {
  const Timer* timer = nullptr;
  double gap = 0;         // of each step's latest rank, beyond that in the normal rows
  std::size_t ranks = 0;  // how many were the latest at some step
  double top_share = 0;   // of the steps, for the rank that was so most often
  Values latest;          // the latest rank's timer, for each step
};

// How late each step's latest rank is, whichever that is.
[[nodiscard]] std::optional<MovingLag> find_moving_lag(const StepTable& table, Rows slow, Rows normal);

// The part of the step that grew most on most ranks, and by how many seconds.
struct Growth {
  const Timer* timer = nullptr;
  double seconds = 0;
};
[[nodiscard]] Growth largest_growth(const StepTable& table, Rows slow, Rows normal);

}  // namespace faultline::performance
