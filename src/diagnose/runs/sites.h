// The stretches of a job's facts that are known to belong together: one site (a node's folder, or a loose file)
// between two restarts.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "diagnose/runs/files.h"

namespace faultline::analysis {

struct Stretch {
  std::size_t site = 0;
  const File* file = nullptr;  // its site's first
  std::string_view folder;     // above the node's, or the loose file itself
  int later_stretches = 0;
  int all_stretches = 1;  // of its site
  Period period;

  // Its facts that say which run it is of.
  std::vector<const Member*> members;
  std::vector<const Event*> ranks_events;
  std::vector<const Life*> lives;
  std::vector<const File*> files;  // with repeats
  bool shows_a_job = false;
  bool has_tail = false;
};

// A site's are next to each other, oldest first. Files::of_fact then holds indices into them.
[[nodiscard]] std::vector<Stretch> cut_into_stretches(const Digest& digest, Files& files);

}  // namespace faultline::analysis
