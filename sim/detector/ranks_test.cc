// The properties of the protocol that concern ranks: who is blamed, who is not, and when.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/strings.h"
#include "sim/detector/cluster.h"
#include "sim/detector/parallel_job.h"

namespace faultline::detector::sim {
namespace {

// What `observer` was told, such as "hung 3; resumed 3".
std::string story(const Cluster& cluster, Position observer) {
  std::vector<std::string> parts;
  for (const Told& told : cluster.told) {
    if (told.observer != observer) continue;
    parts.emplace_back(trim(std::string(name_of(told.alert.state)) + " " + format_ranges(told.alert.ranks)));
  }
  return join(parts, "; ");
}

RankState working(const Cluster& cluster, int rank) {
  const std::uint64_t steps = 100 + cluster.now() / (100 * kMillisecond);
  const GroupState world{
      .size = cluster.team().ranks(), .stride = 1, .entered = steps, .finished = steps, .operation = "allreduce"};
  return {.rank = rank, .instrumented = true, .mark = 3 * steps, .steps = steps, .groups = {world}};
}

void run_healthy(Cluster& cluster, Duration duration) {
  cluster.rank_state = [&](int rank) { return working(cluster, rank); };
  cluster.run_for(duration);
}

void hold(Cluster& cluster, const std::vector<RankState>& states, Duration duration) {
  cluster.rank_state = [states](int rank) { return states[rank]; };
  cluster.run_for(duration);
}

// All ranks inside the next collective, but for those that are `absent`.
std::vector<RankState> waiting_for(const Cluster& cluster, const std::set<int>& absent) {
  std::vector<RankState> states;
  for (int rank = 0; rank < cluster.team().ranks(); ++rank) {
    states.push_back(working(cluster, rank));
    if (!absent.contains(rank)) ++states.back().groups[0].entered;
  }
  return states;
}

TEST(Property7, OnlyTheCulpritIsBlamedInAnyLayout) {
  std::uint64_t seed = 0;
  for (const Layout& layout :
       std::vector<Layout>{{1, 1, 12}, {8, 1, 1}, {1, 8, 1}, {4, 1, 3}, {1, 4, 3}, {2, 3, 2}, {4, 4, 6}}) {
    for (int turn = 0; turn < 3; ++turn) {
      Random random(++seed);
      const int culprit = static_cast<int>(random.below(layout.ranks()));
      std::vector<RankState> states = standstill(layout, culprit, 30 + static_cast<int>(random.below(20)));
      states[culprit].detail = "train.py:7";
      Cluster cluster({.hosts = static_cast<Position>(layout.ranks() / 4),
                       .ranks_per_host = 4,
                       .seed = seed,
                       .weather = {.loss = 0.01}});
      hold(cluster, states, kDefaultHangTimeout + 2 * kSecond);
      for (Position host = 0; host < cluster.team().size(); ++host) {
        ASSERT_EQ(story(cluster, host), "hung " + std::to_string(culprit)) << "seed " << seed;
        EXPECT_EQ(cluster.detector(host).failed_ranks(), std::vector{culprit});
      }
      EXPECT_EQ(cluster.told[0].alert.detail, "train.py:7");
    }
  }
}

TEST(Property7, EachStandstillGetsItsOwnVerdict) {
  using States = std::vector<RankState>;
  struct Case {
    const char* situation;
    std::set<int> absent;
    std::function<void(States&)> change;
    const char* verdict;
  };
  const auto to_all = [](const std::function<void(RankState&)>& change) {
    return [change](States& states) { std::ranges::for_each(states, change); };
  };
  const std::set<int> everybody = {0, 1, 2, 3, 4, 5};
  const std::vector<Case> cases = {
      {"two ranks of one host never enter", {2, 3}, nullptr, "hung 2-3"},
      {"the absent rank computes", {4}, [](States& s) { s[4].busy = true; }, "stalled 4"},
      {"the absent rank is stopped", {4}, [](States& s) { s[4].stopped = true; }, "stopped 4"},
      {"the absent rank has finished", {4}, [](States& s) { s[4].ended = true; }, "exited 4"},
      {"the absent rank has declared a pause", {4}, [](States& s) { s[4].paused = true; }, ""},
      {"the absent rank is starting up", {4}, [](States& s) { s[4].steps = 2; }, ""},
      {"the absent rank reports nothing", {4}, [](States& s) { s[4] = {.rank = 4}; }, ""},
      {"the absent rank waits for another", {1, 4}, [](States& s) { s[4].peer = 1; }, "hung 1"},
      {"all are inside", {}, nullptr, "stuck"},
      {"one is inside another operation", {}, [](States& s) { s[5].groups[0].operation = "barrier"; }, "mismatch 5"},
      {"two receive from each other", {0, 1}, [](States& s) { s[0].peer = 1, s[1].peer = 0; }, "mismatch 0-1"},
      {"a send and its receive never end",
       {0, 1},
       [](States& s) { s[0].peer = 1, s[0].sending = true, s[1].peer = 0; },
       "stuck"},
      {"nobody waits", everybody, nullptr, ""},
      {"all but one wait for anybody", everybody,
       to_all([](RankState& s) { s.peer = s.rank == 3 ? kNoPeer : kAnyPeer; }), "hung 3"},
      {"the whole job is suspended", {4}, to_all([](RankState& s) { s.stopped = true; }), ""},
      {"steps alone, and one is behind",
       {},
       to_all([](RankState& s) { s.groups.clear(), s.steps -= s.rank == 2 ? 1 : 0; }),
       "hung 2"},
      {"steps alone, and none is behind", {}, to_all([](RankState& s) { s.groups.clear(); }), "stalled"},
  };
  for (const Case& c : cases) {
    Cluster cluster({.hosts = 3, .ranks_per_host = 2});
    run_healthy(cluster, kSecond);
    States states = waiting_for(cluster, c.absent);
    if (c.change) c.change(states);
    hold(cluster, states, 20 * kSecond);
    for (Position host = 0; host < 3; ++host) EXPECT_EQ(story(cluster, host), c.verdict) << c.situation;
  }
}

TEST(Property7, RanksThatDieAfterACrashOrALossAreVictims) {
  Cluster cluster({.hosts = 8});
  run_healthy(cluster, kSecond);
  const auto end = [&](const RankExit& exit) {
    cluster.give(cluster.team().host_of(exit.rank), exit);
    cluster.give(cluster.team().host_of(exit.rank), Leave{});
    cluster.run_for(10 * kMillisecond);
  };
  end({.rank = 1, .told_to_stop = true, .signal = SIGKILL});
  end({.rank = 2, .signal = SIGSEGV});
  end({.rank = 3, .status = 1});
  end({.rank = 4, .signal = SIGABRT});
  end({.rank = 5, .signal = SIGKILL});
  cluster.run_for(3 * kSecond);
  EXPECT_EQ(story(cluster, cluster.team().host_of(0)), "crashed 2; crashed 5");

  Cluster other({.hosts = 5});
  run_healthy(other, kSecond);
  other.kill(other.team().host_of(4));
  hold(other, waiting_for(other, {4}), kPeriod);
  other.give(other.team().host_of(1), RankExit{.rank = 1, .status = 1});
  other.run_for(10 * kSecond);
  EXPECT_EQ(story(other, other.team().host_of(0)), "lost 4; confirmed 4");
}

TEST(Property7, ASlowRankIsJudgedAgainstItsOwnRole) {
  Cluster cluster({.hosts = 12});
  Random random(1);
  int slow = -1;
  cluster.rank_state = [&](int rank) {
    RankState state = working(cluster, rank);
    state.role = rank / 8;
    state.step_time = 400 * kMillisecond;
    const Duration usual = (state.role == 0 ? 100 : 300) * kMillisecond * (rank == slow ? 2 : 1);
    for (std::size_t i = 0; i < kTimedSteps; ++i) state.own_times.push_back(usual + random.below(usual / 10));
    // Two bad steps in ten are no pattern.
    state.own_times[rank % 10] = state.own_times[(rank + 5) % 10] = 3 * usual;
    return state;
  };
  cluster.run_for(10 * kSecond);
  EXPECT_EQ(story(cluster, 0), "");
  slow = 6;
  cluster.run_for(10 * kSecond);
  EXPECT_EQ(story(cluster, 0), "slow 6");
  slow = -1;
  cluster.run_for(kSecond);
  EXPECT_EQ(story(cluster, 0), "slow 6; resumed 6");
}

TEST(Property8, ABusyRankIsHungOnlyAfterFiveMinutesAndItsWaitIsRemembered) {
  Cluster cluster({.hosts = 2});
  run_healthy(cluster, kSecond);
  std::vector<RankState> states = waiting_for(cluster, {1});
  states[1].busy = true;
  hold(cluster, states, 290 * kSecond);
  EXPECT_EQ(story(cluster, 0), "stalled 1");
  hold(cluster, states, 50 * kSecond);
  EXPECT_EQ(story(cluster, 0), "stalled 1; hung 1");
  for (RankState& state : states) ++state.mark;
  hold(cluster, states, 400 * kSecond);
  EXPECT_EQ(story(cluster, 0), "stalled 1; hung 1; resumed 1");
  EXPECT_TRUE(cluster.detector(0).failed_ranks().empty());
}

TEST(Property8, APauseRaisesNothingUntilItsBudgetEnds) {
  Cluster cluster({.hosts = 3});
  run_healthy(cluster, kSecond);
  std::vector<RankState> states = waiting_for(cluster, {0});
  states[0].paused = true;
  hold(cluster, states, kMinute);
  EXPECT_EQ(story(cluster, 1), "");
  states[0].paused = false;
  hold(cluster, states, 3 * kSecond);
  EXPECT_EQ(story(cluster, 1), "hung 0");
}

// That the ranks themselves go on is shown with real processes, in tests/detector.
TEST(Property10, ADeadMonitorCostsItsRanksNothing) {
  Cluster cluster({.hosts = 7});
  run_healthy(cluster, kSecond);
  const Position host = cluster.team().host_of(3);
  const Position other = cluster.team().host_of(0);
  cluster.kill(host);
  cluster.run_for(4 * kSecond);
  EXPECT_EQ(story(cluster, other), "lost 3; confirmed 3; unmonitored");
  EXPECT_TRUE(cluster.detector(other).faults().empty());
  cluster.restart(host);
  cluster.run_for(kSecond);
  EXPECT_EQ(story(cluster, other), "lost 3; confirmed 3; unmonitored; returned 3");
}

}  // namespace
}  // namespace faultline::detector::sim
