// `record` and `diagnose` together, on real processes.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/json.h"
#include "base/kernel_files.h"
#include "base/process/child.h"
#include "base/strings.h"
#include "base/testing/scratch.h"

namespace faultline {
namespace {

using testing::run_faultline;

std::vector<int> usable_cores() {
  cpu_set_t set;
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE && ::sched_getaffinity(0, sizeof(set), &set) == 0; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

// It ends by itself if the test is killed.
Child busy_on(int core, Environment environment = {}) {
  Child child =
      Child::start({.command = {"sh", "-c", "while kill -0 $PPID; do :; done"}, .environment = std::move(environment)})
          .value();
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  EXPECT_EQ(::sched_setaffinity(child.pid(), sizeof(set), &set), 0);
  return child;
}

// The share of its life in which it ran.
double share_running(const Child& child) {
  const std::string text = read_kernel_file(fmt::format("/proc/{}/schedstat", child.pid()));
  const auto fields = split_words(text);
  return *to_double(fields.at(0)) / (*to_double(fields.at(0)) + *to_double(fields.at(1)));
}

std::string recorded(const testing::Scratch& scratch) {
  std::string all;
  for (const std::string& name : names_in(scratch.path("n1"))) all += scratch.read("n1/" + name);
  return all;
}

TEST(Record, LeadsDiagnoseToTheStarvedWorkerAndTheHog) {
  const std::vector<int> cores = usable_cores();
  if (cores.size() < 2 || read_kernel_file("/proc/self/schedstat").empty())
    GTEST_SKIP() << "needs two cores and schedstat";
  for (int attempt = 0; attempt < 3; ++attempt) {
    const testing::Scratch scratch;
    const Child spared = busy_on(cores.front(), {{"RANK", "0"}});
    const Child starved = busy_on(cores.back(), {{"RANK", "1"}});
    const Child hog = busy_on(cores.back());
    const auto record =
        run_faultline({"record", "-o", scratch.root(), "--node", "n1", "--interval", "0.4", "--duration", "3.2",
                       "--pid", fmt::format("{},{}", spared.pid(), starved.pid())});
    ASSERT_EQ(record.status, 0) << record.err;
    if (share_running(spared) < 0.8 || share_running(hog) < 0.3) continue;  // other programs were hogs as well

    const std::string report = run_faultline({"diagnose", scratch.root(), "--format", "json"}).out;
    const Json verdict = parse_json(report).value()["verdict"];
    EXPECT_EQ(verdict["outcome"].string(), "degraded") << report;
    EXPECT_EQ(verdict["category"].string(), "cpu-contention");
    ASSERT_EQ(verdict["culprits"].items().size(), 1U) << report;
    EXPECT_EQ(verdict["culprits"].items()[0]["pid"].integer(), starved.pid());
    EXPECT_EQ(verdict["culprits"].items()[0]["rank"].integer(), 1);
    EXPECT_TRUE(contains(report, fmt::format("sh (pid {}", hog.pid()))) << report;
    return;
  }
  GTEST_SKIP() << "this machine is too busy to leave a core to one worker";
}

TEST(Record, EndsWithItsCommandAndPassesOnItsOutputAndStatus) {
  const testing::Scratch scratch;
  const auto record = run_faultline({"record", "-o", scratch.root(), "--", "sh", "-c", "echo working; exit 7"});
  EXPECT_EQ(record.status, 7);
  EXPECT_EQ(record.out, "working\n");
  EXPECT_EQ(run_faultline({"record", "-o", scratch.root(), "--pid", "2000000000"}).status, 2);
}

TEST(Record, LeavesAReadableRecordingWhenItIsKilled) {
  const testing::Scratch scratch;
  const Child worker = busy_on(usable_cores().front());
  Child recorder = Child::start({.command = {testing::built("faultline"), "record", "-o", scratch.root(), "--node",
                                             "n1", "--interval", "0.1", "--pid", std::to_string(worker.pid())}})
                       .value();
  for (int tries = 0; tries < 1200 && !contains(recorded(scratch), "cpu_percent"); ++tries) ::usleep(50'000);
  recorder.signal(SIGKILL);
  EXPECT_EQ(recorder.wait().signal, SIGKILL);
  const auto digest = run_faultline({"clean", scratch.root(), "-o", "-"});
  EXPECT_EQ(digest.status, 0) << digest.err;
  EXPECT_TRUE(contains(digest.out, "cpu_percent"));
}

}  // namespace
}  // namespace faultline
