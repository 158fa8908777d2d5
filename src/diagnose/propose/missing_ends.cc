// Waits that leave the input, and ranks that a single look found behind the others.
#include <algorithm>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {
namespace {

void note_claims_about_the_missing(const Situation& s, Hypothesis& found) {
  constexpr std::size_t kMostShown = 4;
  for (const Claim& claim : s.claims) {
    const Charge charge = claim.fact->charge;
    const bool is_about_missing =
        std::ranges::none_of(claim.subjects, [&](ProcessId id) { return s.job.processes[id].has_log; });
    const bool tells = charge == Charge::kPresent || (is_about_missing && charge != Charge::kDifferent);
    if (tells && found.rests_on.size() < kMostShown) found.rests_on.push_back(&claim.fact->quote);
    for (const Peer& peer : claim.fact->subjects) {
      if (charge == Charge::kAbsent && peer.rank) found.unjoined.push_back(*peer.rank);
      if (is_about_missing && !peer.host.empty() && found.lost_hosts.size() < kMostShown)
        found.lost_hosts.insert(peer.host);
    }
  }
}

}  // namespace

void propose_missing_ends(const Situation& s, Hypotheses& out) {
  const Job& job = s.job;
  std::vector<ProcessId> missing;
  std::vector<ProcessId> silent;
  for (const Vertex end : s.waits.blame.ends) {
    if (end != s.waits.elsewhere) (job.processes[end].has_log ? silent : missing).push_back(end);
  }
  const bool only_lost_peers = !job.anyone_timed_out && std::ranges::any_of(job.processes, &Process::failed_wait);
  const bool only_still_waiting = !job.anyone_timed_out && !only_lost_peers && s.claims.empty() && !job.size_is_known;
  if ((missing.empty() && !s.waits.is_end(s.waits.elsewhere) && !only_lost_peers) || only_still_waiting) return;

  const auto is_named = [&](ProcessId id) {
    return s.waits.marks[id].is_named || s.waits.marks[id].roll_call != nullptr;
  };
  // Without the job's size, a gap among the ranks shows only that the input is partial.
  std::vector<ProcessId> wanted = missing;
  std::erase_if(wanted, [&](ProcessId id) { return !job.size_is_known && !is_named(id); });
  const auto is_ranked = [&](ProcessId id) { return job.processes[id].rank.has_value(); };
  if (std::ranges::any_of(wanted, is_ranked)) std::erase_if(wanted, std::not_fn(is_ranked));

  Hypothesis found{.kind = Kind::kElsewhere, .grounds = Grounds::kElsewhere, .category = Category::kRemote};
  found.blame(job, wanted);
  found.at = missing;
  found.at.push_back(s.waits.elsewhere);
  note_claims_about_the_missing(s, found);
  found.doubts = {found.places.empty() ? Doubt::kAnyOfTheMissing
                  : wanted.size() == 1 ? Doubt::kMayWaitInTurn
                                       : Doubt::kSeveralMissing};
  // A rank that its launcher stopped before it logged any wait is as silent as one whose log is missing.
  const bool are_accused = std::ranges::any_of(wanted, is_named) || !found.lost_hosts.empty();
  if (job.anyone_timed_out && !wanted.empty() && !are_accused && !silent.empty()) {
    found.not_cleared = silent;
    found.doubts.insert(Doubt::kSilentOrMissing);
  }
  out.push_back(std::move(found));
}

// One look at a job's counts of collectives shows who was last, but not that the job stood still: that is only a lead.
void propose_laggards(const Situation& s, Hypotheses& out) {
  Hypothesis found{.kind = Kind::kLaggard,
                   .grounds = Grounds::kSuspected,
                   .shows = Outcome::kInconclusive,
                   .category = Category::kHang,
                   .phase = Phase::kExecution,
                   .doubts = {Doubt::kOneLook}};
  std::vector<ProcessId> ids;
  for (const Claim& claim : s.claims) {
    for (const ProcessId id : claim.subjects) {
      // One that went on to wait for others had caught up.
      if (claim.fact->charge != Charge::kBehind || !s.job.processes[id].waiting.empty()) continue;
      ids.push_back(id);
      found.rests_on.push_back(&claim.fact->quote);
    }
  }
  if (ids.empty()) return;
  if (!s.job.anyone_timed_out && std::ranges::any_of(s.job.processes, &Process::failed_wait)) return;
  found.blame(s.job, ids);
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
