// The questions that every story is asked alike: is it ruled out, does it beat that one, and what is left in doubt?
#pragma once

#include <set>
#include <span>

#include "diagnose/decide/story.h"

namespace faultline::analysis {

// Whether it is only what followed from another of `all`. Errors that were survived are never proposed.
[[nodiscard]] bool is_vetoed(const Situation& s, const Story& story, std::span<const Story> all);

// By the first of a short list of criteria that tells them apart. No weights are summed: a few hundred cases could not
// calibrate them.
[[nodiscard]] bool beats(const Situation& s, const Story& a, const Story& b);

// Whether `loser` is as direct as `winner`, and may not have followed from it.
[[nodiscard]] bool is_near_rival(const Situation& s, const Story& winner, const Story& loser);

// Its own, and those that the rest of the situation casts on it.
[[nodiscard]] std::set<Doubt> doubts_about(const Situation& s, const Story& story);

}  // namespace faultline::analysis
