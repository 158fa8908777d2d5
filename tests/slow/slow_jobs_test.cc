// `record` and `diagnose` together, on real processes.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/json.h"
#include "base/kernel_files.h"
#include "base/process/child.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "live/record/process_sampler.h"
#include "read/metrics/recording.h"

namespace faultline {
namespace {

using testing::run_faultline;

// It ends by itself if the test is killed.
Child busy_on(int core, Environment environment = {}) {
  Child child =
      Child::start({.command = {"sh", "-c", "while kill -0 $PPID; do :; done"}, .environment = std::move(environment)})
          .value();
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  EXPECT_EQ(::sched_setaffinity(child.pid(), sizeof(set), &set), 0);
  // Where that is allowed, it keeps other programs from crowding the hog out of the report.
  ::setpriority(PRIO_PROCESS, child.pid(), -10);
  return child;
}

std::string recorded(const testing::Scratch& scratch) {
  std::string all;
  for (const std::string& name : names_in(scratch.path("n1"))) all += scratch.read("n1/" + name);
  return all;
}

void expect_contention(const testing::Scratch& scratch, int starved, int hog) {
  const std::string report = run_faultline({"diagnose", scratch.path("n1"), "--format", "json"}).out;
  const Json verdict = parse_json(report).value()["verdict"];
  EXPECT_EQ(verdict["outcome"].string(), "degraded") << report;
  EXPECT_EQ(verdict["category"].string(), "cpu-contention");
  ASSERT_EQ(verdict["culprits"].items().size(), 1U) << report;
  EXPECT_EQ(verdict["culprits"].items()[0]["pid"].integer(), starved);
  EXPECT_EQ(verdict["culprits"].items()[0]["rank"].integer(), 1);
  EXPECT_TRUE(contains(report, fmt::format("sh (pid {}", hog))) << report;
}

// The spared rank sleeps, since no test can keep a core free for it.
TEST(Record, LeadsDiagnoseToTheStarvedWorkerAndTheHog) {
  const testing::Scratch scratch;
  const int core = ::sched_getcpu();
  const Child spared = Child::start({.command = {"sleep", "600"}, .environment = {{"RANK", "0"}}}).value();
  const Child starved = busy_on(core, {{"RANK", "1"}});
  const Child hog = busy_on(core);
  const auto record = run_faultline({"record", "-o", scratch.root(), "--node", "n1", "--interval", "0.4", "--duration",
                                     "2", "--pid", fmt::format("{},{}", spared.pid(), starved.pid())});
  ASSERT_EQ(record.status, 0) << record.err;
  expect_contention(scratch, starved.pid(), hog.pid());
}

// So a busy rank that is spared, and a busy neighbour on another core, are staged in a stand-in for /proc.
TEST(Record, LeavesTheWorkerWithAFreeCoreUnblamed) {
  struct Process {
    int pid, rank, core, running_percent;
  };
  const testing::Scratch scratch;
  ProcessSampler sampler({5000010, 5000011}, scratch.root());
  std::string recording = recording_header("n1");
  for (int second = 1; second <= 10; ++second) {
    for (const auto [pid, rank, core, running] :
         {Process{5000010, 0, 0, 98}, {5000011, 1, 1, 50}, {5000020, 0, 1, 50}, {5000021, 0, 2, 100}}) {
      const std::string folder = fmt::format("proc/{}/", pid);
      scratch.write(folder + "stat", fmt::format("{} (sh) R 1 0 0 0 0 0 0 0 0 0 {} {} {}\n", pid, running * second,
                                                 fmt::join(std::vector(24, 0), " "), core));
      scratch.write(fmt::format("{}task/{}/schedstat", folder, pid),
                    fmt::format("{}0000000 {}0000000 1\n", running * second, (100 - running) * second));
      scratch.write(folder + "status", fmt::format("Cpus_allowed_list:\t{}\n", core));
      scratch.write(folder + "environ", fmt::format("RANK={}", rank));
    }
    for (const Sample& sample : sampler.sample(second))
      recording += recording_sample(1.7e9 + second, sample.key, sample.readings);
  }
  scratch.write("n1/recording.jsonl", recording);
  expect_contention(scratch, 5000011, 5000020);
}

TEST(Record, LeavesARecordingOfTheShortestCommandAndRefusesAnAbsentProcess) {
  const testing::Scratch scratch;
  EXPECT_TRUE(
      run_faultline({"record", "-o", scratch.root(), "--node", "n1", "--", "true"}).err.starts_with("Recorded in"));
  EXPECT_TRUE(contains(recorded(scratch), "faultline.recording/1"));
  EXPECT_EQ(run_faultline({"record", "-o", scratch.root(), "--pid", "2000000000"}).status, 2);
}

TEST(Record, LeavesAReadableRecordingWhenItIsKilled) {
  const testing::Scratch scratch;
  const Child worker = busy_on(::sched_getcpu());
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
