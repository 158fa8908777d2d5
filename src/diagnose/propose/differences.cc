// Both ends of a failed comparison print it, so the culprit is whoever holds the rarer value.
#include <algorithm>

#include "diagnose/propose/minority.h"
#include "diagnose/propose/propose.h"

namespace faultline::analysis {

void propose_differences(const Situation& s, Hypotheses& out) {
  std::vector<const Claim*> claims;
  for (const Claim& claim : s.claims) {
    const bool same_field = claims.empty() || claims[0]->fact->field == claim.fact->field;
    if (claim.fact->charge == Charge::kDifferent && same_field) claims.push_back(&claim);
  }
  if (claims.empty()) return;
  const Accusation& first = *claims[0]->fact;
  Holdings holdings;
  for (const Claim* claim : claims) {
    for (const ProcessId subject : claim->subjects) holdings.emplace(subject, claim->fact->theirs);
  }
  for (const Claim* claim : claims) {
    if (claim->accuser && !claim->fact->ours.empty()) holdings[*claim->accuser] = claim->fact->ours;
  }
  // A check of the whole cluster gives no value of the writer's: it has found the odd ones itself.
  const std::optional<Minority> minority = find_minority(holdings);
  const bool is_decided = minority ? !minority->is_tie : first.ours.empty() && !holdings.empty();
  const std::vector<ProcessId> odd = minority     ? minority->holders
                                     : is_decided ? claims[0]->subjects
                                                  : std::vector<ProcessId>();
  Hypothesis found{.kind = Kind::kComparedAndDiffered,
                   .grounds = Grounds::kStated,
                   .category = first.category,
                   .phase = first.phase,
                   .difference = {.name = first.field,
                                  .odd = minority ? minority->odd_value : first.theirs,
                                  .usual = minority ? minority->usual_value : first.ours,
                                  .is_tie = !is_decided}};
  found.blame(s.job, odd);
  if (!is_decided) {
    // Two ranks that differ are both named; two halves of a job are not.
    found.places = odd.size() == 2 ? s.job.places_of(odd) : std::vector<Place>();
    found.doubts.insert(Doubt::kNoMajority);
  }
  if (minority && holdings.size() < 3 * odd.size()) found.doubts.insert(Doubt::kSmallMajority);
  std::ranges::stable_partition(claims, [&](const Claim* claim) { return found.is_at(claim->writer); });
  for (std::size_t i = 0; i < std::min<std::size_t>(claims.size(), 6); ++i)
    found.rests_on.push_back(&claims[i]->fact->quote);
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
