// Which of this node's running processes are the job's, and where they log.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "live/collect/find/places.h"
#include "live/collect/find/users.h"

namespace faultline::collect {

// With neither an id nor paths, it is every process that a launcher gave a rank.
struct WantedJob {
  std::string slurm_id;
  std::optional<int> uid;          // of the Slurm job, whose id any process can claim
  std::string node;                // Slurm's name; several of its nodes can share a kernel
  std::vector<std::string> paths;  // without links; the job is the one that logs there
};

struct LiveProcesses {
  Places places;         // from the variables, arguments and output files of the job's processes
  GroupsOfUsers users;   // of those processes
  std::set<int> of_job;  // pids as the processes themselves see them, which differ in a container
  std::set<int> of_other_jobs;
  std::set<std::string> other_runs;  // the folders that torchrun made for them
};

[[nodiscard]] LiveProcesses look_at_processes(const WantedJob& wanted, const std::string& root);

// Nothing if there is no such file.
[[nodiscard]] std::optional<int> owner_of_file(const std::string& path);

}  // namespace faultline::collect
