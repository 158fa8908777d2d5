// Both ends of a failed comparison print it, so the culprit is whoever holds the rarer value.
#include <algorithm>

#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"
#include "diagnose/analysis/minority.h"

namespace faultline::analysis {

std::optional<Judgement> judge_differences(const Case& c) {
  std::vector<const Claim*> claims;
  for (const Claim& claim : c.claims) {
    const bool same_field = claims.empty() || claims[0]->fact->field == claim.fact->field;
    if (claim.fact->charge == Charge::kDifferent && same_field) claims.push_back(&claim);
  }
  if (claims.empty()) return std::nullopt;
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
  std::vector<ProcessId> odd = minority ? minority->holders : std::vector<ProcessId>();
  if (!minority && is_decided) odd = claims[0]->subjects;

  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  blame(c.job, odd, judgement);
  // Two ranks that differ are both named; two halves of a job are not.
  if (!is_decided) verdict.culprits = odd.size() == 2 ? c.job.places_of(odd) : std::vector<Place>();
  verdict.category = first.category;
  verdict.phase = first.phase;
  judgement.deed = is_decided ? say("its {} differs from the other ranks'", "它的 {} 与其他 rank 不一致", first.field)
                              : say("the ranks disagree on the {}", "各 rank 的 {} 不一致", first.field);
  const std::string& theirs = minority ? minority->odd_value : first.theirs;
  const std::string& ours = minority ? minority->usual_value : first.ours;
  verdict.why =
      ours.empty() ? say("Its {} is {}, unlike the rest.", "它的 {} 为 {}，与其余 rank 不同。", first.field, theirs)
      : is_decided
          ? say("Its {} is {}, where the others have {}.", "它的 {} 为 {}，而其他 rank 为 {}。", first.field, theirs,
                ours)
          : say("One side's {} is {}, the other's {}.", "一方的 {} 为 {}，另一方为 {}。", first.field, theirs, ours);
  const bool is_clear = is_decided && (!minority || holdings.size() >= 3 * odd.size());
  verdict.confidence = is_clear ? Confidence::kHigh : Confidence::kMedium;
  verdict.certainty = is_decided ? Text{"the ranks compared these values themselves, and this one is in the minority",
                                        "各 rank 自行比较了这些值，它属于少数"}
                                 : Text{"the difference is certain, but neither side is a majority",
                                        "不一致是确定的，但双方都不占多数"};
  verdict.advice = advice_for(first.category,
                              verdict.culprits.empty() ? Text{"each rank", "每个 rank"} : describe(verdict.culprits));
  std::stable_partition(claims.begin(), claims.end(), [&](const Claim* claim) {
    return std::binary_search(judgement.blamed.begin(), judgement.blamed.end(), claim->writer);
  });
  for (std::size_t i = 0; i < std::min<std::size_t>(claims.size(), 6); ++i) judgement.quote(claims[i]->fact->quote);
  return judgement;
}

}  // namespace faultline::analysis
