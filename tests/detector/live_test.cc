// Real faults in real processes. A crowded machine may add a true word of its own, such as that a rank is slow, so
// the tests ask for the verdict and for no blame on the victims, and never for speed.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/strings.h"
#include "live_job.h"

namespace faultline::testing {
namespace {

const std::vector<std::string> kNodes = {"n0", "n1", "n2", "n3"};

Json first_event(const LiveJob& job, const std::string& node, std::string_view state) {
  for (const Json& event : job.events(node)) {
    if (event["state"].string() == state) return event;
  }
  return {};
}

// The ranks that `node` holds to have failed by themselves.
std::string blamed(const LiveJob& job, const std::string& node) {
  std::vector<int> ranks;
  for (const Json& event : job.events(node)) {
    if (!contains("crashed stopped hung mismatch exited", event["state"].string())) continue;
    for (const Json& rank : event["ranks"].items()) ranks.push_back(static_cast<int>(*rank.integer()));
  }
  return format_ranges(ranks);
}

TEST(Live, AKilledRankIsNamedOnEveryNodeAndItsVictimsAreNot) {
  LiveJob job(8, 2);
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.command_pid(5), SIGKILL);
  job.expect(kNodes, "crashed n2 5");
  kill(job.command_pid(1), SIGABRT);
  for (const int rank : {0, 2, 3, 4, 6, 7}) job.wrapper(rank).signal(SIGTERM);
  job.finish();
  EXPECT_EQ(job.wrapper(5).wait().signal, SIGKILL);
  for (const std::string& node : kNodes) EXPECT_EQ(blamed(job, node), "5");
  EXPECT_EQ(first_event(job, "n0", "crashed")["signal"].integer(), SIGKILL);
  EXPECT_NEAR(*first_event(job, "n0", "crashed")["time"].number(), static_cast<double>(time(nullptr)), 600);
  EXPECT_TRUE(contains(job.output(6) + job.output(7), "faultline: rank 5 (n2) crashed by signal 9 (SIGKILL)\n"));
}

TEST(Live, AStoppedRankIsNamedUntilItContinues) {
  LiveJob job(4);
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.command_pid(1), SIGSTOP);
  job.expect(kNodes, "stopped n1 1");
  kill(job.command_pid(1), SIGCONT);
  job.expect(kNodes, "resumed n1 1");
  EXPECT_EQ(job.finish(), std::vector(4, 0));
  EXPECT_EQ(blamed(job, "n0"), "1");
}

TEST(Live, AStoppedProgramIsFoundBehindItsScript) {
  LiveJob job(2);
  job.start(0, {"sleep", "100"});
  job.start(1, {"sh", "-c", "sh -c 'kill -STOP $$'; exit"});
  job.expect({"n0", "n1"}, "stopped n1 1");
  job.wrapper(1).signal(SIGTERM);
  job.wrapper(1).wait();
  EXPECT_FALSE(contains(job.story("n1"), "resumed"));
}

TEST(Live, ASleepingRankIsHungWithItsStack) {
  LiveJob job(4);
  job.start_all({{2, "hang"}});
  job.expect(kNodes, "hung n2 2");
  EXPECT_EQ(first_event(job, "n0", "hung")["stack"].string(), "load_batch\nmain");
  EXPECT_EQ(first_event(job, "n0", "hung")["waiting"].string(), "0-1,3");
  job.folder.write("wake", "");
  job.expect(kNodes, "resumed n2 2");
  EXPECT_EQ(blamed(job, "n0"), "2");
}

TEST(Live, ABusyRankIsOnlyStalled) {
  LiveJob job(2);
  job.start_all({{1, "spin"}});
  job.expect({"n0", "n1"}, "stalled n1 1");
  EXPECT_EQ(blamed(job, "n0"), "");
}

TEST(Live, APauseProtectsARankForItsBudget) {
  LiveJob job(2);
  job.options = {"--hang-timeout", "0.5"};
  job.start_all({{0, "pause"}});
  job.expect({"n1"}, "hung n0 0");
  const Json event = first_event(job, "n1", "hung");
  EXPECT_GE(*event["time"].number(), to_double(before(after(job.output(0), "pause at "), "\n")).value() + 3);
  EXPECT_TRUE(contains(event["stack"].string(), "pause 'checkpoint'"));
}

TEST(Live, ASlowRankIsNamed) {
  LiveJob job(4);
  job.start_all({{3, "slow"}});
  job.expect(kNodes, "slow n3 3");
  EXPECT_EQ(blamed(job, "n0"), "");
}

TEST(Live, AWholeNodeIsLostAndConfirmed) {
  LiveJob job(8, 2);
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.monitor_pids("n0").at(0), SIGKILL);
  job.wrapper(0).signal(SIGKILL);
  job.wrapper(1).signal(SIGKILL);
  job.expect({"n1", "n2", "n3"}, "lost n0 0-1");
  job.expect({"n1", "n2", "n3"}, "confirmed n0 0-1");
  EXPECT_EQ(blamed(job, "n1"), "");
}

TEST(Live, ADeadMonitorIsReplacedAndCostsItsRankNothing) {
  LiveJob job(4);
  job.options.insert(job.options.end(), {"--on-fault", "end"});
  job.start_all();
  ASSERT_TRUE(job.is_running());
  kill(job.monitor_pids("n2").at(0), SIGKILL);
  job.expect({"n0", "n1", "n3"}, "returned n2 2");
  EXPECT_EQ(job.finish(), std::vector(4, 0));
}

TEST(Live, EverySurvivorGetsTheSameFailedSet) {
  LiveJob job(4);
  job.start_all({{0, "tolerant"}, {1, "tolerant"}, {2, "tolerant"}, {3, "tolerant"}});
  ASSERT_TRUE(job.is_running());
  kill(job.command_pid(3), SIGKILL);
  job.expect({"n0", "n1", "n2"}, "crashed n3 3");
  kill(job.command_pid(0), SIGABRT);
  for (const int rank : {1, 2}) {
    EXPECT_TRUE(eventually([&] { return contains(job.output(rank), "failed: 0 3 (2 by polling)\n"); }))
        << job.output(rank);
  }
  EXPECT_EQ(job.finish(), (std::vector{128 + SIGABRT, 0, 0, 128 + SIGKILL}));
}

TEST(Live, OnFaultRunsACommandWithTheFactsAsDataAndEndsTheJob) {
  LiveJob job(2);
  const std::string command = R"(echo "$FAULTLINE_STATE $FAULTLINE_NODE $FAULTLINE_RANKS $FAULTLINE_SUMMARY" > ')" +
                              job.folder.path("hook-") + "'$FAULTLINE_OBSERVER";
  job.options = {"--on-fault", command, "--on-fault", "end"};
  job.start_all({{1, "fail"}});
  EXPECT_TRUE(eventually([&] { return job.wrapper(0).poll() && job.monitor_pids().empty(); }));
  EXPECT_EQ(job.wrapper(0).kill()->signal, SIGTERM);
  EXPECT_EQ(job.folder.read("hook-n0"), "crashed n1 1 rank 1 (n1) crashed; out of cheese\n");
}

TEST(Live, RanksThatNeverComeAreNamed) {
  LiveJob job(3);
  job.options = {"--meet-timeout", "0.5"};
  job.start(0, {"sleep", "100"});
  job.expect({"n0"}, "absent  1-2");
}

TEST(Live, ACrashBeforeTheOthersHaveStartedStillReachesThem) {
  LiveJob job(3);
  job.start(0, {"sleep", "100"});
  ASSERT_TRUE(eventually([&] { return access(job.seed.c_str(), F_OK) == 0; }));
  job.start(1, {"false"});
  EXPECT_EQ(job.wrapper(1).wait().status, 1);
  job.start(2, {"sleep", "100"});
  job.expect({"n0", "n1", "n2"}, "crashed n1 1");
}

// Two network namespaces, joined by one cable.
class TwoSites {
 public:
  TwoSites() {
    works = find_program("ip") && ip({"netns", "add", name(0)}) && ip({"netns", "add", name(1)}) &&
            ip({"-n", name(0), "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", name(1)});
    for (int site = 0; works && site < 2; ++site) {
      works = ip({"-n", name(site), "addr", "add", fmt::format("10.0.0.{}/24", site + 1), "dev", "cable"}) &&
              ip({"-n", name(site), "link", "set", "lo", "up"}) && ip({"-n", name(site), "link", "set", "cable", "up"});
    }
  }
  TwoSites(const TwoSites&) = delete;
  TwoSites& operator=(const TwoSites&) = delete;
  ~TwoSites() {
    for (int site = 0; site < 2 && find_program("ip"); ++site) ip({"netns", "delete", name(site)});
  }

  static std::string name(int site) { return fmt::format("faultline-live-{}-{}", getpid(), site); }
  static bool ip(std::vector<std::string> words) {
    words.insert(words.begin(), find_program("ip").value());
    return run(words).status == 0;
  }

  bool works = false;
};

TEST(Live, OnlyTheMajorityOfAPartitionConfirmsAndAllReturnWhenItHeals) {
  const TwoSites sites;
  if (!sites.works) GTEST_SKIP() << "needs iproute2, and the right to make network namespaces";
  LiveJob job(5);
  job.seed = "10.0.0.1:29600";
  for (int rank = 0; rank < 5; ++rank)
    job.start(rank, job.sample_rank("work"), {"ip", "netns", "exec", TwoSites::name(rank / 3)});
  ASSERT_TRUE(job.is_running());
  ASSERT_TRUE(TwoSites::ip({"-n", TwoSites::name(1), "link", "set", "cable", "down"}));
  job.expect({"n0", "n1", "n2"}, "confirmed n3 3");
  job.expect({"n0", "n1", "n2"}, "confirmed n4 4");
  job.expect({"n3", "n4"}, "partitioned");
  EXPECT_FALSE(contains(job.story("n3") + job.story("n4"), "confirmed n0"));
  ASSERT_TRUE(TwoSites::ip({"-n", TwoSites::name(1), "link", "set", "cable", "up"}));
  job.expect({"n0", "n1", "n2"}, "returned n4 4");
  job.expect({"n3", "n4"}, "returned n0 0");
}

class Mpi : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto mpirun = find_program("mpirun");
    const auto unshare = find_program("unshare");
    if (access(built("sample-mpi").c_str(), X_OK) != 0 || !mpirun ||
        !contains(run({*mpirun, "--version"}).out, "Open MPI") || !unshare || !find_program("ip") ||
        run({*unshare, "--net", "true"}).status != 0) {
      GTEST_SKIP() << "needs Open MPI, iproute2, and the right to make a network namespace";
    }
  }

  // In a namespace of its own, since Open MPI listens on every address.
  void start(const std::string& behaviour) {
    job.launch(0,
               {"unshare",
                "--net",
                "sh",
                "-c",
                R"(ip link set lo up && ip addr add 127.0.0.2/8 dev lo && exec "$@")",
                "sh",
                "mpirun",
                "--allow-run-as-root",
                "--oversubscribe",
                "-np",
                "4",
                "--mca",
                "btl",
                "self,tcp",
                "--mca",
                "btl_tcp_if_include",
                "lo",
                "--mca",
                "oob_tcp_if_include",
                "lo",
                built("faultline"),
                "run",
                "--node",
                "n0",
                "--out",
                job.folder.path("out"),
                "--hang-timeout",
                "1.5",
                "--",
                "env",
                "LD_PRELOAD=" + built("libfaultline_mpi.so"),
                built("sample-mpi"),
                behaviour},
               {{"TMPDIR", job.folder.root()}});
  }
  void TearDown() override {
    if (IsSkipped()) return;
    job.wrapper(0).signal(SIGTERM);
    job.finish();
  }

  LiveJob job{4, 4};
};

TEST_F(Mpi, AHealthyProgramGetsItsOwnResultAndNoVerdict) {
  start("work");
  EXPECT_EQ(job.finish(), std::vector{0});
  EXPECT_TRUE(contains(job.output(0), "total 12 of 4 ranks")) << job.output(0);
  EXPECT_EQ(blamed(job, "n0"), "");
}

TEST_F(Mpi, TheSleeperIsFoundThroughCommunicatorsAndRequests) {
  start("hang");
  job.expect({"n0"}, "hung n0 3");
  EXPECT_EQ(blamed(job, "n0"), "3");
}

TEST_F(Mpi, TheRankInAnotherCollectiveIsAMismatch) {
  start("mismatch");
  job.expect({"n0"}, "mismatch n0 3");
  EXPECT_EQ(blamed(job, "n0"), "3");
}

}  // namespace
}  // namespace faultline::testing

// The tests mostly wait for real timeouts, so a whole run is shared among processes.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool is_whole_run = GTEST_FLAG_GET(filter) == "*" && !GTEST_FLAG_GET(list_tests);
  if (!is_whole_run || std::getenv("GTEST_SHARD_INDEX") != nullptr) return RUN_ALL_TESTS();
  std::vector<faultline::Child> shards;
  for (const char* index : {"0", "1", "2"}) {
    shards.push_back(
        faultline::Child::start({.command = {faultline::testing::built("live_test"), "--gtest_brief=1"},
                                 .environment = {{"GTEST_TOTAL_SHARDS", "3"}, {"GTEST_SHARD_INDEX", index}}})
            .value());
  }
  int status = 0;
  for (faultline::Child& shard : shards) status |= shard.wait().status;
  return status;
}
