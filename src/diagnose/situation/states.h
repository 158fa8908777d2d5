// How each process fared: a fault of its own, a wait for others, stopped by its launcher, or silent.
#pragma once

#include <vector>

#include "diagnose/situation/job.h"
#include "diagnose/situation/peers.h"
#include "knowledge/knowledge.h"

namespace faultline::analysis {

// What the rules make of an event.
class Meanings {
 public:
  explicit Meanings(const Knowledge& knowledge) : knowledge_(knowledge) {}

  // Its texts still hold their placeholders. Null for an error that no rule knows, a rule that is not loaded, and an
  // imported one, which does not tell causes from symptoms.
  [[nodiscard]] const Meaning* of(const Event& event) const;
  [[nodiscard]] Meaning filled(const Event& event) const;

 private:
  const Knowledge& knowledge_;
};

// Fills in "How it fared" for every process, and the job's end. Gives the accusations that still stand.
[[nodiscard]] std::vector<Claim> settle_states(Job& job, const Meanings& meanings);

// The steps of settle_states(), in their order.
void settle_lives(Job& job, const Meanings& meanings);
void attach_nameless_lines(Job& job, const Meanings& meanings);
void settle_waits(Job& job, PeerFinder& peers);
void settle_faults(Job& job, const Meanings& meanings);

// Whether the rules say that the one can bring the other about.
[[nodiscard]] bool leads_to(const Fault& cause, const Fault& effect);

// Whether the job is seen to have gone on working after that process wrote that line.
[[nodiscard]] bool was_outlived(const Job& job, ProcessId id, const Quote& quote);

// Whether `a` came before `b`, both of one process; nothing if neither their file nor their times tell.
[[nodiscard]] std::optional<bool> comes_before(const Quote& a, const Quote& b);

}  // namespace faultline::analysis
