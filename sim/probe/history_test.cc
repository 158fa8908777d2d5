#include "live/probe/judge/history.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "live/probe/report/sweep_report.h"
#include "sim/probe/model_fabric.h"

namespace faultline::probe {
namespace {

constexpr Time kFirstDay = 20089 * kDay;  // 2025-01-01

// One sweep a day, each through the file.
class Days : public ::testing::Test {
 protected:
  Report next_day(bool accept = false) {
    const Sweep swept = sweep(survey_, fabric_, {});
    const Occasion occasion{"tcp", kFirstDay + kDay * day_++, accept, 50};
    return report_of({survey_, swept, occasion, {}, update_history(path_, survey_, swept, occasion).value()});
  }
  void pass_days(int days) {
    for (int i = 0; i < days; ++i) ASSERT_EQ(next_day().verdict.outcome, Outcome::kHealthy) << day_;
  }
  void slow_all(double slowdown) {
    for (int link = 0; link < 12; ++link) fabric_.harms[link] = {.slowdown = slowdown};
  }

  testing::Scratch scratch_;
  std::string path_ = scratch_.path("history");
  ModelFabric fabric_{{.leaves = 1, .hosts_per_leaf = 6, .routers = Routers::kNone}, kQuiet, 1};
  Survey survey_ = survey(fabric_.network(), fabric_, {});
  int day_ = 0;
};

TEST_F(Days, AFaultKeepsItsDateHoweverLongItLastsAndLosesItOnceMended) {
  pass_days(4);
  fabric_.harms[4] = {.slowdown = 0.2};
  for (std::size_t i = 0; i < kSweepsKept + 3; ++i) {
    ASSERT_TRUE(contains(next_day().verdict.summary.en, "degraded since 2025-01-05")) << i;
  }
  fabric_.harms.clear();
  pass_days(1);
  fabric_.harms[4] = {.slowdown = 0.2};
  EXPECT_EQ(next_day().findings.at(0).began, kFirstDay + 38 * kDay);
}

TEST_F(Days, ALinkThatWasNeverBetterIsSlowFromTheStart) {
  fabric_.harms[4] = {.slowdown = 0.2};
  next_day(true);
  EXPECT_TRUE(contains(next_day().verdict.summary.en, "since it was first measured, at 2025-01-01"));
}

TEST_F(Days, ASlideIsDatedToItsBeginning) {
  pass_days(10);
  fabric_.harms[4] = {.slowdown = 0.028};
  pass_days(8);
  fabric_.harms[4] = {.slowdown = 0.1};
  const Time began = next_day().findings.at(0).began.value();
  EXPECT_GE(began, kFirstDay + 8 * kDay);
  EXPECT_LE(began, kFirstDay + 11 * kDay);
}

TEST_F(Days, AFleetThatDecaysSlowlyIsHeldToItsBaselineUntilThatIsAccepted) {
  Report report = next_day();
  for (int day = 1; day < 100 && report.verdict.outcome == Outcome::kHealthy; ++day) {
    slow_all(0.001 * day);
    report = next_day();
  }
  EXPECT_GT(day_, 45);
  EXPECT_LT(day_, 60);
  slow_all(0.1);
  survey_.network.ports[0].software = "driver 2";
  report = next_day();
  EXPECT_EQ(report.findings.at(0).id, "probe.fleet-change");
  EXPECT_TRUE(contains(report.verdict.why.en, "driver 2"));
  EXPECT_TRUE(report.verdict.culprits.empty());
  EXPECT_EQ(next_day(true).verdict.outcome, Outcome::kHealthy);
  pass_days(2);
}

TEST_F(Days, TheFileSurvivesAKillAtAnyMoment) {
  pass_days(2);
  const Sweep swept = sweep(survey_, fabric_, {});
  for (int turn = 0; turn < 20; ++turn) {
    const pid_t writer = fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      for (int i = 0; i < 1000; ++i) std::ignore = update_history(path_, survey_, swept, {"tcp", kFirstDay + 9 * kDay});
      _exit(0);
    }
    usleep(5000 + 1700 * turn);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    const Result<History> history = load_history(path_);
    ASSERT_TRUE(history) << describe(history.error());
    ASSERT_TRUE(contains(history->dump(), "\"baseline\": [1735689600,"));
  }
  pass_days(1);
}

TEST_F(Days, AFileOfTheFirstVersionIsRead) {
  scratch_.write("history", read_file("tests/samples/probe-history-1.json", 1 << 20).value());
  fabric_.harms[link_out_of(2)] = {.slowdown = 0.2};
  EXPECT_TRUE(contains(next_day().verdict.summary.en, "degraded since 2024-12-24"));
}

TEST_F(Days, AFileThatIsNoHistoryIsRefusedAndKept) {
  for (const auto& [text, says] : std::vector<std::pair<std::string, std::string>>{
           {"my notes", "not a probe history"},
           {R"({"schema": "faultline.report/1"})", "not a probe history"},
           {R"({"schema": "faultline.probe-history/2", "links": {}})", "newer"},
           {R"({"schema": "faultline.probe-history/1", "links": {"b": {"recent": [], "bad_since": "1.7E+09"}}})",
            "'b' is damaged"},
           {R"({"schema": "faultline.probe-history/1", "links": {"a": {"recent": [[1]]}}})", "'a' is damaged"}}) {
    scratch_.write("history", text);
    const Result<Hindsight> result = update_history(path_, survey_, {}, {});
    ASSERT_FALSE(result);
    EXPECT_EQ(result.error().where, path_);
    EXPECT_TRUE(contains(result.error().what, says)) << result.error().what;
    EXPECT_EQ(scratch_.read("history"), text);
  }
}

}  // namespace
}  // namespace faultline::probe
