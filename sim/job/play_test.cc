#include <gtest/gtest.h>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "sim/job/job.h"

namespace faultline::sim {
namespace {

Job played(const Scenario& scenario) {
  Job job = lay_out(scenario, 0);
  play(job);
  return job;
}

TEST(Play, EveryChainOfWaitsEndsAtTheRankThatStalled) {
  for (int seed = 0; seed < 30; ++seed) {
    const Job job = played({.fault = Fault::kHang, .seed = seed, .tensor = 4, .data = 3, .pipeline = 2});
    for (const Process& process : job.processes) {
      const Process* end = &process;
      for (int hops = 0; end->fate == Fate::kWaits && hops < 100; ++hops) end = &job.processes[end->peer];
      EXPECT_EQ(std::vector{end->rank}, job.culprits) << "seed " << seed << ", from rank " << process.rank;
    }
  }
}

TEST(Play, ADeadlockIsARingThroughItsCulprits) {
  const Job job = played({.fault = Fault::kDeadlock});
  std::vector<int> ring = {job.culprits[0]};
  for (int i = 0; i < 4; ++i) ring.push_back(job.processes[ring.back()].peer);
  EXPECT_EQ(ring.front(), ring.back());
  ring.pop_back();
  EXPECT_EQ(format_ranges(ring), format_ranges(job.culprits));
}

TEST(Play, TorchrunEndsTheCulpritsSiblingsBeforeTheyTimeOut) {
  for (const Launcher launcher : {Launcher::kTorchrun, Launcher::kScript}) {
    const Job job = played({.launcher = launcher, .fault = Fault::kScriptError});
    const Process& culprit = job.processes[job.culprits[0]];
    for (const Process& process : job.processes) {
      const bool is_sibling = process.node == culprit.node && process.rank != culprit.rank;
      EXPECT_EQ(process.ends < process.reports, is_sibling && launcher == Launcher::kTorchrun) << process.rank;
    }
  }
}

TEST(Scenario, IsRepeatedByItsDescription) {
  const Scenario scenario{
      .library = Library::kNccl, .launcher = Launcher::kSlurm, .seed = 9, .verbose = true, .skew_seconds = 60};
  const std::string description = describe(scenario);
  const std::vector<std::string_view> words = split_words(description);
  const testing::Scratch scratch;
  ASSERT_TRUE(write_incident(scenario, scratch.path("a")));
  ASSERT_TRUE(
      write_incident(parse_scenario(std::vector<std::string>(words.begin(), words.end())).value(), scratch.path("b")));
  EXPECT_TRUE(contains(scratch.read("a/slurm-48211.out"), "Watchdog caught collective operation timeout"));
  EXPECT_EQ(scratch.read("a/slurm-48211.out"), scratch.read("b/slurm-48211.out"));
  EXPECT_FALSE(parse_scenario(std::vector<std::string>{"fault=gremlins"}));
}

}  // namespace
}  // namespace faultline::sim
