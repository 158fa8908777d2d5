// Sources that agree are one story, not rivals. Its root is the cause, and each further source adds support.
#pragma once

#include <memory>
#include <vector>

#include "diagnose/causes/explain.h"
#include "diagnose/propose/hypothesis.h"

namespace faultline::analysis {

struct Story : Hypothesis {
  int sources = 1;
  std::size_t waiters = 0;  // processes whose waits lead to it
  // All the faults of the job and its nodes, as seen from this story. Null until explain_on_nodes().
  std::shared_ptr<const Explanation> explanation;
  bool is_led_by_node = false;  // the root of that explanation is the cause, and the story only what the job saw of it
  bool is_placed_by_absence = false;  // an address was taken for the node that gave no answer
};

[[nodiscard]] std::vector<Story> join(const Situation& s, Hypotheses hypotheses);

// Follows the story back into the nodes' own logs, which may hold a deeper cause.
void explain_on_nodes(const Situation& s, Story& story);

}  // namespace faultline::analysis
