// Sorts the facts into jobs and their attempts, so that no verdict ever mixes two.
#pragma once

#include <string>
#include <vector>

#include "model/digest.h"

namespace faultline::analysis {

struct Run {
  std::string job;  // no other job has this name
  int attempt = 0;
  bool is_last = true;  // of its job
  Digest facts;         // a job's series are with its last attempt
  std::vector<std::string> files;
  std::string folder;  // that holds its job and no other, where the input has several
};

// Moves the facts of jobs out of `digest`, which keeps those of nodes. Jobs come oldest first, each with its attempts
// in order.
[[nodiscard]] std::vector<Run> split_runs(Digest& digest);

}  // namespace faultline::analysis
