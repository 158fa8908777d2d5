// `clean` for a folder of node folders: a digest for each, shared out among the tasks of srun or mpirun.
// Tasks never talk to each other, so one that dies costs only its own share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "live/net/launch.h"
#include "read/read_inputs.h"

namespace faultline::collect {

struct Task {
  int number = 0;
  int count = 1;
};

// A batch script has Slurm's numbers too, but is no task of a step.
[[nodiscard]] Result<Task> task_from(const net::Environment& environment = net::process_environment);

struct Cleaned {
  std::size_t written = 0;
  std::size_t kept = 0;  // their logs, the rules and the program are as they were
  std::vector<Skipped> skipped;
  std::vector<Error> errors;        // of digests that could not be written
  std::vector<std::string> strays;  // digests in the folder that belong to none of the nodes; only task 0 looks
};

// Writes `folder`/NODE.digest for this task's share of the nodes in `paths`.
[[nodiscard]] Result<Cleaned> clean_many(std::span<const std::string> paths, const std::string& folder, Task task,
                                         const Knowledge& knowledge, const ReadOptions& options);

}  // namespace faultline::collect
