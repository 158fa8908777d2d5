// All that is known of one run, built once and then only read.
#pragma once

#include <span>
#include <vector>

#include "diagnose/causes/explain.h"
#include "diagnose/network/probed.h"
#include "diagnose/nodes/instance_links.h"
#include "diagnose/performance/performance.h"
#include "diagnose/runs/runs.h"
#include "diagnose/situation/endings.h"
#include "diagnose/situation/wait_map.h"
#include "model/collected.h"

namespace faultline::analysis {

// What belongs to no job, and so is behind them all.
struct Backdrop {
  const Knowledge& knowledge;
  Digest nodes;
  Collection collection;
  InstanceLinks links;
  std::vector<ProbeSweep> sweeps;
  std::vector<Probed> probed;
  Explanation worst_of_nodes;  // without regard to any job
};

// Points into its backdrop and its run. Input without a job has a run without facts.
struct Situation {
  Situation(const Backdrop& behind, const Run& of_run, std::span<const Series> series, bool is_newest_run);
  Situation(const Situation&) = delete;
  Situation& operator=(const Situation&) = delete;

  [[nodiscard]] bool has_job() const { return !job.processes.empty() || !job.streams.empty(); }
  // Whether the job had come to a stop by itself, as its waits or heartbeats show, before anything ended it.
  [[nodiscard]] bool stood_still() const;

  const Backdrop& backdrop;
  const Run& run;
  bool is_newest;  // what the scheduler recorded is of this run
  Meanings meanings;
  Job job;
  std::vector<Claim> claims;
  WaitMap waits;
  Performance performance;
};

// The events of the nodes' own logs.
[[nodiscard]] std::vector<Occurrence> node_occurrences(const Backdrop& backdrop);

}  // namespace faultline::analysis
