// The arguments by which `diagnose` fetches a job's digests from its nodes.
#pragma once

#include <vector>

#include "cli/command.h"
#include "knowledge/knowledge.h"
#include "model/digest.h"

namespace faultline {

// `options`, with PATH no longer required, followed by --slurm-job, --hosts and what goes with them.
[[nodiscard]] std::vector<Option> with_cluster_options(std::vector<Option> options);

// What the nodes answer, if any are named, and what is in the paths, if any are given.
[[nodiscard]] Result<Digest> read_paths_and_nodes(const Arguments& arguments, const Knowledge& knowledge);

}  // namespace faultline
