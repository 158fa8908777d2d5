// How the job and each of its processes ended, and so which errors and waits still stand. This is settled before any
// cause is looked for.
#pragma once

#include <span>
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

// Fills in "How it ended" for every process, and the job's end. Gives the accusations that still stand.
[[nodiscard]] std::vector<Claim> settle_endings(Job& job, std::span<const Tail> tails, const Meanings& meanings);

// Its steps, in their order.
void settle_work(Job& job, std::span<const Tail> tails, const Meanings& meanings);
void settle_exits(Job& job);
void attach_nameless_lines(Job& job, const Meanings& meanings);
void settle_waits(Job& job, PeerFinder& peers);
void settle_faults(Job& job, const Meanings& meanings);

// Whether the job is seen to have gone on working after that line.
[[nodiscard]] bool was_outlived(const Job& job, const Line& line);
// Whether its file goes on with steps and then the finish, as when a script's first command fails and its next works.
[[nodiscard]] bool finished_anew_after(const Job& job, const Quote& quote);
// Whether the rules say that the one can bring the other about.
[[nodiscard]] bool leads_to(const Meaning& cause, const Event& effect);

// 1 is how any failure ends, and shells and launchers make those from 124 on.
[[nodiscard]] inline bool is_chosen_status(const Life& exit) { return exit.status > 1 && exit.status < 124; }

[[nodiscard]] inline const Quote& last_quote(const Event& event) { return event.last ? *event.last : event.quote; }

}  // namespace faultline::analysis
