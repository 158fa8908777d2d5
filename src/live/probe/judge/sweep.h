// One pass over the network: measure, localise, confirm, and tell a busy host from a slow link. Does no I/O of its own.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "live/probe/judge/localiser.h"
#include "live/probe/survey.h"

namespace faultline::probe {

struct SweepOptions {
  double retest_gap = 5;       // seconds between the moments of retesting; a shorter disturbance is not a fault
  double least_delay_us = 50;  // what the kernel's network stack varies by
  bool fit = true;
  std::function<void(int done, int total)> progress;
};

struct Diagnosis {
  Fault fault;
  std::optional<int> busy_host;  // its processor held the probes back, so its link is not to blame
  double waiting = 0;            // that host's Strain::waiting
  std::optional<LogGp> suspect_fit;
  std::optional<LogGp> control_fit;
  bool path_moved = false;  // a second trace differed, so the probes may not have crossed these parts
};

// A sweep's readings of one metric.
struct Measured {
  Metric metric = Metric::kBandwidth;
  struct Path {
    int route = 0;
    double value = 0;
    std::optional<double> typical;  // of its peers
  };
  std::vector<Path> paths;
  std::vector<int> unsettled;  // links
  double resolution = 0;       // as Norms has it
  int odd_paths = 0;
};

struct Sweep {
  std::vector<Measured> metrics;     // those that were planned, in the order of kMetrics
  std::vector<Diagnosis> diagnoses;  // worst first
  int failed_flows = 0;              // that could not be tried, between hosts that answer
  int retest_rounds = 0;
  int most_echoes = 0;  // sent by any one port
  double host_limited_share = 0;
  double seconds = 0;

  [[nodiscard]] const Measured* find(Metric metric) const;
};

[[nodiscard]] Sweep sweep(const Survey& survey, Prober& prober, const SweepOptions& options);

// The median over the paths of each link; nothing for a link that has none.
[[nodiscard]] std::vector<std::optional<double>> link_medians(const Survey& survey, const Measured& measured);

}  // namespace faultline::probe
