// Simulated jobs, in which a step lasts as long as its latest rank's work.
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

#include "base/strings.h"

namespace faultline {
namespace {

enum class Timers { kWaitInCompute, kOwnWaitTimer, kStepOnly };

struct Delay {
  double data = 0;
  double compute = 0;
  double untimed = 0;
};
using Delays = std::function<Delay(int rank, int step)>;

std::vector<Series> simulate(int ranks, Timers timers, const Delays& delay_of, unsigned seed = 1) {
  std::mt19937 random(seed);
  const auto noise = [&](double size) { return size * std::uniform_real_distribution<>()(random); };
  std::vector<Series> job;
  for (int rank = 0; rank < ranks; ++rank) {
    job.push_back({.who = {.rank = rank},
                   .quote = {.node = "n0"},
                   .columns = {{"timer.step"}, {"timer.data"}, {"timer.compute"}, {"timer.wait"}}});
  }
  for (int step = 0; step < 300; ++step) {
    std::vector<Delay> work;
    double length = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Delay delay = delay_of(rank, step);
      work.push_back({0.02 + delay.data + noise(0.01), 0.9 + delay.compute + noise(0.03), 0.05 + delay.untimed});
      length = std::max(length, work.back().data + work.back().compute + work.back().untimed);
    }
    if (noise(1) < 0.03) length += noise(0.5);
    for (std::size_t rank = 0; rank < work.size(); ++rank) {
      const double wait = length - work[rank].data - work[rank].compute - work[rank].untimed;
      const double hidden = timers == Timers::kWaitInCompute ? wait : 0;
      job[rank].x.push_back(step);
      for (std::size_t column = 0;
           const double value : {length, work[rank].data, work[rank].compute + hidden, wait - hidden}) {
        job[rank].columns[column++].values.push_back(value);
      }
    }
  }
  for (Series& series : job) series.columns.resize(timers == Timers::kStepOnly ? 1 : 4);
  return job;
}

std::string judged(const std::vector<Series>& job) {
  const Performance result = analyse_performance(job, {});
  if (!result.verdict) return "none";
  std::vector<int> ranks;
  for (const Place& place : result.verdict->culprits) ranks.push_back(place.rank.value_or(-1));
  return std::string(trim(fmt::format("{} {} {}", name_of(result.verdict->outcome),
                                      result.findings.empty() ? "" : result.findings[0].id, format_ranges(ranks))));
}

Delays during(int first, int end, const std::vector<int>& ranks, Delay delay) {
  return [=](int rank, int step) {
    return step >= first && step < end && (ranks.empty() || std::ranges::count(ranks, rank) > 0) ? delay : Delay{};
  };
}

TEST(Steps, TellsWhoIsToBlame) {
  struct Case {
    const char* story;
    int ranks;
    Timers timers;
    Delays delays;
    const char* verdict;
  };
  constexpr Timers kHidden = Timers::kWaitInCompute;
  const std::vector<Case> cases = {
      {"the culprit has the shortest compute timer", 8, kHidden, during(60, 180, {5}, {.untimed = 0.08}),
       "degraded slow.straggler 5"},
      {"with a wait timer it has the longest", 8, Timers::kOwnWaitTimer, during(60, 180, {5}, {.compute = 0.2}),
       "degraded slow.straggler 5"},
      {"one of two ranks stalls on data", 2, kHidden, during(200, 300, {0}, {.data = 1}), "degraded slow.straggler 0"},
      {"half of the ranks are late", 8, Timers::kOwnWaitTimer, during(60, 180, {4, 5, 6, 7}, {.compute = 0.3}),
       "degraded slow.straggler 4-7"},
      {"a delay that grows", 8, kHidden,
       [](int rank, int step) {
         return Delay{.untimed = rank == 1 && step > 60 && step < 180 ? (step - 60) * 0.0015 : 0};
       },
       "degraded slow.straggler 1"},
      {"late from the start", 8, kHidden, during(0, 300, {2}, {.data = 0.4}), "degraded slow.straggler 2"},
      {"stalls in every eighth step for a while", 8, kHidden,
       [](int rank, int step) {
         return Delay{.data = rank == 3 && step > 100 && step < 220 && step % 8 == 0 ? 3.0 : 0};
       },
       "degraded slow.straggler 3"},
      {"all ranks slow alike", 8, kHidden, during(60, 180, {}, {.compute = 0.065}), "degraded slow.job-wide"},
      {"all but one stall on data", 8, kHidden, during(60, 180, {0, 1, 2, 3, 4, 5, 6}, {.data = 0.5}),
       "degraded slow.job-wide"},
      {"step time alone names nobody", 8, Timers::kStepOnly, during(60, 180, {5}, {.data = 0.5}),
       "degraded slow.job-wide"},
      {"ranks take turns", 8, kHidden,
       [](int rank, int step) { return Delay{.data = step > 150 && step % 8 == rank ? 0.5 : 0}; },
       "degraded slow.moving-straggler"},
      {"they always took turns", 8, kHidden,
       [](int rank, int step) { return Delay{.data = step % 8 == rank ? 0.5 : 0}; }, "healthy slow.moving-straggler"},
      {"a heavier pipeline stage", 8, Timers::kOwnWaitTimer, during(0, 300, {6, 7}, {.compute = 0.4}),
       "healthy slow.uneven-stages"},
      {"every other step stalls, but for a moment", 8, kHidden,
       [](int rank, int step) {
         return Delay{.data = step % 2 == 0 && step % 140 > 6 && step / 2 % 8 == rank ? 2.0 : 0};
       },
       "healthy slow.moving-straggler"},
      {"one rank stalls in every third step", 8, kHidden,
       [](int rank, int step) {
         return Delay{.data = rank == 3 && step > 100 && step < 220 && step % 3 == 0 ? 2.0 : 0};
       },
       "degraded slow.straggler 3"},
      {"warming up", 8, kHidden, during(0, 40, {}, {.compute = 2}), "healthy"},
      {"rank 0 saves every twentieth step", 8, kHidden,
       [](int rank, int step) { return Delay{.untimed = rank == 0 && step % 20 == 0 ? 5.0 : 0}; }, "healthy"},
      {"a passing bump", 8, kHidden, during(100, 115, {}, {.compute = 0.2}), "healthy"},
  };
  for (const Case& c : cases) EXPECT_EQ(judged(simulate(c.ranks, c.timers, c.delays)), c.verdict) << c.story;
}

TEST(Steps, NeverFlagsASteadyJob) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    EXPECT_EQ(judged(simulate(2 + static_cast<int>(seed), Timers::kWaitInCompute, during(0, 0, {}, {}), seed)),
              "healthy")
        << seed;
  }
}

TEST(Steps, SaysWhenAndHowMuch) {
  const Finding finding =
      analyse_performance(simulate(4, Timers::kWaitInCompute, during(60, 180, {1}, {.data = 0.5})), {}).findings.at(0);
  const auto figure = [&](const char* key) { return std::ranges::find(finding.figures, key, &Figure::key)->value; };
  EXPECT_NEAR(figure("first_step"), 60, 1);
  EXPECT_NEAR(figure("last_step"), 179, 1);
  EXPECT_NEAR(figure("slowdown_percent"), 49, 2);
  EXPECT_NEAR(figure("lost_seconds"), 59, 3);
  EXPECT_EQ(finding.charts.at(0).peers.size(), finding.charts.at(0).values.size());
}

TEST(Steps, AGrowingBatchIsNoSlowdown) {
  auto job = simulate(1, Timers::kStepOnly, during(100, 300, {}, {.compute = 1}));
  job[0].columns.push_back({"batch", false, std::vector(300, 64.0)});
  std::fill_n(job[0].columns[1].values.begin(), 100, 32);
  EXPECT_EQ(judged(job), "healthy");
}

TEST(Steps, OnlyALossThatStaysBadCounts) {
  auto job = simulate(1, Timers::kStepOnly, during(0, 0, {}, {}));
  job[0].columns.push_back({"bad_loss", false, std::vector(300, 0.0)});
  std::fill_n(job[0].columns[1].values.begin(), 5, 1);
  EXPECT_EQ(judged(job), "healthy");
  std::fill_n(job[0].columns[1].values.rbegin(), 5, 1);
  EXPECT_EQ(judged(job), "degraded numerics.loss-not-finite");
}

TEST(Steps, AThrottledDeviceIsTheCauseOfItsOwnRankOnly) {
  for (const int hot_device : {1, 2}) {
    auto job = simulate(4, Timers::kOwnWaitTimer, during(60, 180, {1}, {.compute = 0.5}));
    for (int device = 0; device < 4; ++device) {
      job.push_back({.who = {.device = device},
                     .quote = {.node = "n0"},
                     .subject = Subject::kDevice,
                     .x = {1, 2, 3},
                     .columns = {{"clock_mhz", false, std::vector(3, device == hot_device ? 900.0 : 1400.0)}}});
    }
    const Verdict verdict = *analyse_performance(job, {}).verdict;
    EXPECT_EQ(verdict.category, hot_device == 1 ? Category::kThrottling : Category::kStraggler);
    EXPECT_EQ(verdict.culprits.back().rank, 1);
  }
}

}  // namespace
}  // namespace faultline
