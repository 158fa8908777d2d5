// Saved sweeps of `faultline probe` beside a job's evidence.
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/strings.h"
#include "diagnose/network/probed.h"
#include "incident.h"
#include "read/probe/saved_sweep.h"
#include "report/wording/words.h"

namespace faultline::testing {
namespace {

// Of hosts h0 to h5, with h2's sw0 slow.
std::string saved_sweep() { return read_file("tests/samples/probe-saved-1.json", 1 << 20).value(); }
ProbeSweep sample_sweep() { return probe::parse_saved_sweep(saved_sweep()).value(); }

TEST(Sweeps, AFaultExplainsAStragglerOnlyOnItsOwnNode) {
  for (const auto& [slow, category] : {std::pair(2, Category::kLinkDegraded), {3, Category::kStraggler}}) {
    Incident job;
    for (int rank = 0; rank < 6; ++rank) {
      for (int step = 1; step <= 200; ++step) {
        const double late = step > 60 ? 0.5 : 0;
        job.log(fmt::format("h{0}/steps.jsonl", rank),
                fmt::format(R"({{"rank":{},"step":{},"data_time":{},"step_time":{}}})", rank, step,
                            0.01 + (rank == slow ? late : 0), 1 + late + 0.001 * (step % 7)));
      }
    }
    const Report report = job.log("sweep.json", saved_sweep()).report();
    EXPECT_EQ(report.verdict.category, category);
    EXPECT_EQ(report.verdict.culprits.at(0).rank, slow);
    if (slow == 2) {
      EXPECT_EQ(report.verdict.confidence, Confidence::kMedium);
    }
  }
}

TEST(Sweeps, AFaultIsStaleAfterAWeek) {
  const std::vector sweeps = {sample_sweep()};
  const Probed fault = probed_faults(sweeps).at(0);
  const std::vector<Place> places = {{.host = "H2.cluster"}};
  EXPECT_TRUE(fault.concerns(places, *sweeps[0].quote.time + kHour));
  EXPECT_FALSE(fault.concerns(places, *sweeps[0].quote.time + 30 * kDay));
}

TEST(Sweeps, CountersOfTheSamePortConfirmIt) {
  std::vector sweeps = {sample_sweep()};
  sweeps[0].faults[0].confidence = Confidence::kMedium;
  for (const auto& [port, confidence] : {std::pair("sw0", Confidence::kHigh), {"sw1", Confidence::kMedium}}) {
    const std::vector<Finding> counters = {
        {.category = Category::kLinkDegraded,
         .summary = verbatim("CRC errors"),
         .where = {{.kind = PlaceKind::kLink, .ends = {{.node = "h2", .port = port}}}}}};
    const Finding finding = wording::finding_of(probed_faults(sweeps).at(0), counters);
    EXPECT_EQ(finding.confidence, confidence);
    EXPECT_TRUE(contains(finding.explanation.en, "CRC errors"));
  }
}

TEST(Sweeps, OnlyALaterOneOfTheSameHostAndMetricClearsIt) {
  ProbeSweep clean = sample_sweep();
  clean.faults.clear();
  *clean.quote.time += kDay;
  ProbeSweep earlier = clean;
  *earlier.quote.time -= 2 * kDay;
  ProbeSweep elsewhere = clean;
  elsewhere.hosts = {"h7", "h8", "h9"};
  ProbeSweep echoes = clean;
  echoes.metrics = {PathMetric::kLatency};
  for (const auto& [other, cleared] : {std::pair(clean, true), {earlier, false}, {elsewhere, false}, {echoes, false}})
    EXPECT_EQ(probed_faults(std::vector{sample_sweep(), other}).at(0).cleared, cleared);
}

TEST(Sweeps, LeadOnlyWhereThereIsNoJob) {
  Incident input;
  EXPECT_EQ(input.log("sweep.json", saved_sweep()).verdict(), "degraded/link-degraded nodes h2");
  input
      .log("h2/train.log", "[rank0]: Traceback (most recent call last):\n[rank0]:   File \"a.py\", line 1, in <module>")
      .log("h2/train.log", "[rank0]: KeyError: 'x'");
  EXPECT_EQ(input.verdict(), "failed/user-code ranks 0 nodes h2");
}

}  // namespace
}  // namespace faultline::testing
