// What `faultline run` adds to the wrapper that wrapper_test.py tests.
#include <gtest/gtest.h>

#include <csignal>

#include "base/files.h"
#include "base/strings.h"
#include "live_job.h"

namespace faultline::testing {
namespace {

TEST(Wrapper, SaysNothingOfItsOwnButRefusesAWrongCall) {
  EXPECT_EQ(run_faultline({"run", "--", "sh", "-c", "echo oops >&2"}).err, "oops\n");
  EXPECT_EQ(run_faultline({"run", "--seed", "host:port", "--", "true"}).status, 2);
}

TEST(Wrapper, BlamesNoRankThatWasToldToStop) {
  LiveJob job(1);
  job.start(0, {"sh", "-c", "trap 'exit 7' TERM; echo ready; while :; do sleep 0.05; done"});
  ASSERT_TRUE(eventually([&] { return contains(job.output(0), "ready"); }));
  kill(job.wrapper(0).pid(), SIGTERM);
  EXPECT_EQ(job.wrapper(0).wait().status, 7);
  EXPECT_EQ(job.story("n0"), "");
}

TEST(Wrapper, EndsAStoppedRankWhenTheMonitorAsks) {
  LiveJob job(2);
  job.options = {"--on-fault", "end"};
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.command_pid(0), SIGSTOP);
  ASSERT_TRUE(eventually([&] { return job.wrapper(0).stopped_by() != 0; }));
  kill(job.command_pid(1), SIGKILL);
  ASSERT_TRUE(eventually([&] { return job.wrapper(0).poll().has_value(); }));
  EXPECT_EQ(job.wrapper(0).wait().signal, SIGTERM);
}

TEST(Wrapper, KeepsOutARankWithAnotherUsersKey) {
  LiveJob job(2);
  const Scratch other_home;
  job.options = {"--meet-timeout", "0.5"};
  job.start(0, {"sleep", "100"});
  job.launch(1, {built("faultline"), "run", "--seed", job.seed, "--job", job.folder.root(), "--", "sleep", "100"},
             {{"RANK", "1"}, {"WORLD_SIZE", "2"}, {"FAULTLINE_SECRET", ""}, {"XDG_STATE_HOME", other_home.root()}});
  job.expect({"n0"}, "absent  1");
}

TEST(Wrapper, TakesItsRankAlongWhenItIsKilled) {
  LiveJob job(1);
  job.start_all();
  ASSERT_TRUE(job.is_running());
  const std::string stat = "/proc/" + std::to_string(job.command_pid(0)) + "/stat";
  kill(job.wrapper(0).pid(), SIGKILL);
  job.expect({"n0"}, "crashed n0 0");
  EXPECT_TRUE(eventually([&] { return contains(read_file(stat, 4096).value_or(") Z"), ") Z"); }));
}

TEST(Wrapper, RunsTheRankWhateverKeepsItFromWatching) {
  const Scratch scratch;
  const std::string file = scratch.write("file", "");
  const std::vector<std::pair<std::vector<std::string>, std::string>> troubles = {
      {{"--secret-file", scratch.path("none")}, "runs unwatched"},
      {{"--metrics", file + "/metrics"}, "warning: " + file},
  };
  for (auto [words, warning] : troubles) {
    words.insert(words.begin(), "run");
    words.insert(words.end(), {"--", "echo", "ran"});
    const Finished done = run_faultline(words);
    EXPECT_EQ(done.status, 0);
    EXPECT_EQ(done.out, "ran\n");
    EXPECT_TRUE(contains(done.err, warning)) << done.err;
  }
}

TEST(Wrapper, WatchesItsOwnRanksIfTheSeedNeverAnswers) {
  LiveJob job(2);
  job.options = {"--meet-timeout", "0.2"};
  job.start(1, {"sleep", "100"});
  ASSERT_TRUE(eventually([&] { return contains(job.output(1), "could not meet rank 0"); }));
  kill(job.command_pid(1), SIGSEGV);
  job.expect({"n1"}, "crashed n1 1");
}

TEST(Wrapper, EndsThoughItsMonitorIsStopped) {
  LiveJob job(1);
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.monitor_pids("n0").at(0), SIGSTOP);
  EXPECT_EQ(job.finish(), std::vector{0});
}

}  // namespace
}  // namespace faultline::testing
