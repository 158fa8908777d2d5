// From the states of all ranks to verdicts. When one rank stops all stop, so what names a rank is who waits for whom.
#pragma once

#include <span>
#include <vector>

#include "live/detector/protocol/alert.h"
#include "live/detector/protocol/rank_state.h"
#include "live/detector/protocol/view.h"

namespace faultline::detector {

// Hung, stalled, exited, mismatch and stuck. Only what did not move between the two gatherings counts, and a rank
// that is in neither of them is never blamed, unless `view` says that its host has left.
[[nodiscard]] std::vector<Notice> judge_waits(const Team& team, const View& view, std::span<const RankState> earlier,
                                              std::span<const RankState> later, Duration hang_timeout);

// Ranks whose own time is bad against their role's in 8 of 10 steps, in both gatherings.
[[nodiscard]] std::vector<Notice> judge_pace(const Team& team, std::span<const RankState> earlier,
                                             std::span<const RankState> later);

// Whether `own` exceeds `usual` by enough to cost a step of `step_time` noticeably.
[[nodiscard]] bool is_slower(Duration own, Duration usual, Duration step_time);

// A notice that lasts until `anchor` moves on.
[[nodiscard]] Notice notice_of(Alert alert, const RankState& anchor);

}  // namespace faultline::detector
