#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/statistics.h"
#include "live/detector/protocol/judge.h"

namespace faultline::detector {
namespace {

constexpr std::size_t kFewestPeers = 3;
constexpr int kBadSteps = 8;
constexpr Duration kLeastExcess = 5 * kMillisecond;
constexpr Duration kDeviations = 6;
constexpr std::size_t kMostNamed = 16;

// The slow ranks, and the usual own time of each one's role.
std::map<int, Duration> slow_ranks(std::span<const RankState> states) {
  std::map<std::uint64_t, std::vector<const RankState*>> roles;
  for (const RankState& state : states) {
    if (state.own_times.size() == kTimedSteps && !state.ended && !state.paused) roles[state.role].push_back(&state);
  }
  std::map<int, Duration> slow;
  for (const auto& [role, peers] : roles) {
    if (peers.size() < kFewestPeers) continue;
    std::vector<Duration> times;
    for (const RankState* peer : peers) times.push_back(median(peer->own_times));
    const Duration usual = median(times);
    for (Duration& time : times) time = std::abs(time - usual);
    const Duration spread = median(times);
    for (const RankState* peer : peers) {
      const auto bad = std::ranges::count_if(peer->own_times, [&](Duration own) {
        return is_slower(own, usual, peer->step_time) && own - usual > kDeviations * spread;
      });
      if (bad >= kBadSteps) slow[peer->rank] = usual;
    }
  }
  return slow;
}

// A whole group that is slow across hosts, such as a pipeline stage, has more work than the others.
bool shares_it_with_a_group(const Team& team, const RankState& state, const std::map<int, Duration>& slow) {
  return std::ranges::any_of(state.groups, [&](const GroupState& group) {
    int members = 0;
    bool spans_hosts = false;
    for (const auto& [rank, usual] : slow) {
      if (!group.is_known_member(rank)) continue;
      ++members;
      spans_hosts = spans_hosts || team.host_of(rank) != team.host_of(state.rank);
    }
    return spans_hosts && members == group.size;
  });
}

}  // namespace

bool is_slower(Duration own, Duration usual, Duration step_time) {
  return own - usual > std::max({usual / 5, step_time / 10, kLeastExcess});
}

std::vector<Notice> judge_pace(const Team& team, std::span<const RankState> earlier, std::span<const RankState> later) {
  const std::map<int, Duration> before = slow_ranks(earlier);
  const std::map<int, Duration> slow = slow_ranks(later);
  std::vector<Notice> notices;
  for (const RankState& state : later) {
    if (!slow.contains(state.rank) || !before.contains(state.rank) || shares_it_with_a_group(team, state, slow))
      continue;
    notices.push_back(notice_of({.state = State::kSlow,
                                 .host = team.host_of(state.rank),
                                 .ranks = {state.rank},
                                 .duration = median(state.own_times),
                                 .usual = slow.at(state.rank)},
                                state));
    if (notices.size() == kMostNamed) break;
  }
  return notices;
}

}  // namespace faultline::detector
