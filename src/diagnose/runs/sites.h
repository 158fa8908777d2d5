// The stretches of a job's facts that are known to belong together: one site (a node's folder, or a loose file)
// between two restarts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/digest.h"

namespace faultline::analysis {

struct Stretch {
  std::size_t site = 0;
  std::string folder;  // above the node's, or the loose file itself
  int later_stretches = 0;
  int all_stretches = 1;  // of its site
  std::optional<Time> first;
  std::optional<Time> last;

  // Its facts that say which run it is of.
  std::vector<const Member*> members;
  std::vector<const Event*> ranks_events;
  std::vector<const Life*> lives;
  std::string_view job_id;
  bool has_other_facts = false;  // of any kind but lives and attributes
};

inline constexpr std::uint32_t kOfNoJob = UINT32_MAX;

struct Stretches {
  std::vector<Stretch> all;  // a site's are next to each other, oldest first
  // For each fact, in the order of for_each_job_list(), an index into `all`, or kOfNoJob.
  std::vector<std::uint32_t> of_fact;
};

// They point into `digest`.
[[nodiscard]] Stretches cut_into_stretches(const Digest& digest);

}  // namespace faultline::analysis
