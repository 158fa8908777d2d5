// What a collection saw of the nodes and the scheduler. An absent or restarted node proves no failure, and is a cause
// only where it joins another story.
#include <algorithm>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {

void propose_from_collection(const Situation& s, Hypotheses& out) {
  const Collection& seen = s.backdrop.collection;
  if (!s.run.is_last) return;
  if (seen.failure && s.is_newest) {
    out.push_back({.kind = Kind::kSchedulersRecord,
                   .category = seen.failure->category,
                   .rests_on = {&seen.failure->state.quote},
                   .doubts = {Doubt::kOnlyTheScheduler}});
  }
  // A node that crashed is often back, and answers, by the time that somebody asks.
  if (seen.reboots.size() == 1) {
    out.push_back({.kind = Kind::kRebooted,
                   .shows = Outcome::kInconclusive,
                   .category = Category::kProcessCrash,
                   .places = {{.node = seen.reboots[0].node.str()}},
                   .rests_on = {seen.reboots.data()},
                   .doubts = {Doubt::kMayBeRestartedLater}});
  }

  Hypothesis absent{.kind = Kind::kAbsentNode, .shows = Outcome::kInconclusive, .category = Category::kRemote};
  for (const auto& [node, one] : seen.absent) absent.absence = std::min(absent.absence, one.how);
  for (const auto& [node, one] : seen.absent) {
    if (one.how != absent.absence) continue;
    absent.places.push_back({.node = node, .host = node});
    absent.rests_on.push_back(&one.quote);
  }
  // Many at once tell of our own way to them, or of a rack or switch.
  constexpr std::size_t kMostSuspects = 4;
  if (absent.absence == Absence::kNotAsked || absent.places.size() > kMostSuspects) return;
  const bool is_only_gap = seen.absent.size() == 1 && !seen.any_node_was_empty;
  const bool is_only_one = absent.places.size() == 1 && (is_only_gap || absent.absence == Absence::kDown);
  absent.doubts = {is_only_one ? Doubt::kNodeLogsMissing : Doubt::kSeveralAbsent};
  if (absent.absence == Absence::kPartial) absent.at_most = Confidence::kLow;
  out.push_back(std::move(absent));
}

}  // namespace faultline::analysis
