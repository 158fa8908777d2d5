#include "diagnose/situation/endings.h"

#include <algorithm>

#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

std::vector<Claim> claims_of(Job& job, PeerFinder& peers) {
  std::vector<Claim> claims;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    // A copy, since finding a peer may add a process.
    for (const Accusation* fact : std::vector(job.processes[id].accusations)) {
      const Quote moment{.node = fact->quote.node,
                         .file = fact->quote.file,
                         .line = fact->quote.line,
                         .time = fact->when ? fact->when : fact->quote.time};
      if (was_outlived(job, {id, &moment})) continue;
      Claim claim{.fact = fact, .writer = id, .accuser = id};
      claim.group = peers.group_of(id, fact->group, fact->tag, fact->phase, std::nullopt);
      if (fact->accuser) {
        const std::vector<ProcessId> found = peers.find(id, *fact->accuser, claim.group);
        claim.accuser = found.size() == 1 ? std::optional(found[0]) : std::nullopt;
      }
      for (const Peer& subject : fact->subjects) {
        const std::vector<ProcessId> found = peers.find(id, subject, claim.group);
        claim.subjects.insert(claim.subjects.end(), found.begin(), found.end());
      }
      claims.push_back(std::move(claim));
    }
  }
  return claims;
}

Ending ending_of(const Job& job, const Process& process) {
  const Weight weight = process.fault ? process.fault->weight : Weight::kSurvivable;
  if (weight >= Weight::kCrash) return Ending::kDied;
  if (!process.waiting.empty()) return process.failed_wait() != nullptr ? Ending::kGaveUp : Ending::kWaits;
  if (process.stop != nullptr) return Ending::kStopped;
  if (weight > Weight::kSurvivable || process.exit != nullptr) return Ending::kDied;
  if (job.finish.quote != nullptr || process.farewell() != nullptr) return Ending::kFinished;
  return process.progress.empty() ? Ending::kUnknown : Ending::kWorks;
}

}  // namespace

const Meaning* Meanings::of(const Event& event) const {
  const Meaning* meaning = knowledge_.unfilled_meaning(event.rule, event.captures);
  return meaning != nullptr && !meaning->imported ? meaning : nullptr;
}

Meaning Meanings::filled(const Event& event) const {
  return knowledge_.meaning(event.rule, event.captures).value_or(Meaning{});
}

std::vector<Claim> settle_endings(Job& job, std::span<const Tail> tails, const Meanings& meanings) {
  settle_work(job, tails, meanings);
  settle_exits(job);
  attach_nameless_lines(job, meanings);
  PeerFinder peers(job);
  settle_waits(job, peers);
  std::vector<Claim> claims = claims_of(job, peers);
  settle_faults(job, meanings);
  for (Process& process : job.processes) {
    process.ending = ending_of(job, process);
    process.is_cut_short = process.is_worker() && process.attribute(attribute::kReadInPart) != nullptr;
    // One that shows nothing in the part that was read is one whose log is missing.
    if (process.is_cut_short && !process.fault && process.waiting.empty() && !process.had_to_be_killed)
      process.has_log = false;
  }
  return claims;
}

}  // namespace faultline::analysis
