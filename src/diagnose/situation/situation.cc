#include "diagnose/situation/situation.h"

#include <algorithm>

#include "diagnose/situation/identity.h"

namespace faultline::analysis {

Situation::Situation(const Backdrop& behind, const Run& of_run, std::span<const Series> series, bool is_newest_run)
    : backdrop(behind),
      run(of_run),
      is_newest(is_newest_run),
      meanings(behind.knowledge),
      job(identify(run.facts)),
      claims(settle_endings(job, run.facts.tails, meanings)),
      waits(map_waits(job, claims)),
      performance(analyse_performance(series, behind.nodes.attributes)) {}

bool Situation::stood_still() const {
  const When ended = job.ended_from_outside ? job.when(job.stop_line) : When();
  const auto shows_standstill = [&](const Claim& claim) {
    const bool is_early = !ended || lapse(job.when(claim.writer, claim.time()), ended) > 2 * kMinute;
    return claim.fact->charge == Charge::kStuck || (claim.fact->charge == Charge::kLost && is_early);
  };
  return job.anyone_timed_out || std::ranges::any_of(claims, shows_standstill) ||
         std::ranges::count(job.processes, Ending::kWaits, &Process::ending) > 0;
}

std::vector<Occurrence> node_occurrences(const Backdrop& backdrop) {
  std::vector<Occurrence> occurrences;
  for (const Event& event : backdrop.nodes.events) {
    occurrences.push_back({.event = &event,
                           .meaning = backdrop.knowledge.unfilled_meaning(event.rule, event.captures),
                           .place = {.kind = event.who.device ? PlaceKind::kDevice : PlaceKind::kNode,
                                     .node = event.quote.node.empty() ? event.who.host : event.quote.node.str(),
                                     .host = event.who.host,
                                     .device = event.who.device},
                           .time = event.quote.time});
  }
  return occurrences;
}

}  // namespace faultline::analysis
