#include "diagnose/network/join.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "base/strings.h"
#include "read/probe/saved_sweep.h"

namespace faultline::probe {
namespace {

// Of hosts h0 to h5, with h2's sw0 slow.
ProbeSweep sample() {
  return parse_saved_sweep(read_file("tests/samples/probe-saved-1.json", 1 << 20).value()).value();
}

Report job_with_straggler(const std::string& host, Time when) {
  const Place rank{.kind = PlaceKind::kRank, .node = "worker-9", .host = host, .rank = 9};
  return {.verdict = {.outcome = Outcome::kDegraded,
                      .category = Category::kStraggler,
                      .confidence = Confidence::kHigh,
                      .culprits = {rank}},
          .findings = {{.id = "slow.straggler", .category = Category::kStraggler, .where = {rank}, .began = when}},
          .jobs = {{}}};
}

TEST(Join, AFaultExplainsAStragglerOnlyOnItsOwnNodeAndInItsOwnWeek) {
  const ProbeSweep sweep = sample();
  struct Case {
    const char* host;
    Duration apart;
    Category category;
    Confidence confidence;
  };
  for (const Case& c : std::vector<Case>{{"H2.cluster", kHour, Category::kLinkDegraded, Confidence::kMedium},
                                         {"h3", kHour, Category::kStraggler, Confidence::kHigh},
                                         {"h2", 30 * kDay, Category::kStraggler, Confidence::kHigh}}) {
    Report report = job_with_straggler(c.host, *sweep.quote.time + c.apart);
    join_sweeps(std::span(&sweep, 1), report);
    EXPECT_EQ(report.verdict.category, c.category) << c.host;
    EXPECT_EQ(report.verdict.confidence, c.confidence) << c.host;
    EXPECT_EQ(report.findings.at(1).id, "probe.slow-link");
    EXPECT_EQ(report.coverage.notes.size(), c.host == std::string("h3") ? 1 : 0);
  }
}

TEST(Join, CountersOfTheSamePortConfirmIt) {
  ProbeSweep sweep = sample();
  sweep.faults[0].confidence = Confidence::kMedium;
  for (const auto& [port, confidence] : {std::pair("sw0", Confidence::kHigh), std::pair("sw1", Confidence::kMedium)}) {
    Report report{.findings = {{.category = Category::kLinkDegraded,
                                .summary = verbatim("CRC errors"),
                                .where = {{.kind = PlaceKind::kLink, .ends = {{.node = "h2", .port = port}}}}}}};
    join_sweeps(std::span(&sweep, 1), report);
    EXPECT_EQ(report.findings.at(1).confidence, confidence);
    EXPECT_TRUE(contains(report.verdict.why.en, "CRC errors"));
  }
}

TEST(Join, OnlyALaterSweepOfTheSameHostAndMetricClearsIt) {
  ProbeSweep clean = sample();
  clean.faults.clear();
  *clean.quote.time += kDay;
  ProbeSweep earlier = clean;
  *earlier.quote.time -= 2 * kDay;
  ProbeSweep elsewhere = clean;
  elsewhere.hosts = {"h7", "h8", "h9"};
  ProbeSweep echoes = clean;
  echoes.metrics = {PathMetric::kLatency};
  for (const auto& [other, cleared] : {std::pair(clean, true), {earlier, false}, {elsewhere, false}, {echoes, false}}) {
    Report report;
    join_sweeps(std::vector{sample(), other}, report);
    EXPECT_EQ(report.findings.at(0).cleared, cleared);
    EXPECT_EQ(report.verdict.culprits.empty(), cleared);
  }
}

TEST(Join, AFailureElsewhereKeepsItsVerdict) {
  const ProbeSweep sweep = sample();
  Report report{.verdict = {.outcome = Outcome::kFailed, .category = Category::kUserCode, .culprits = {{.node = "h2"}}},
                .jobs = {{}}};
  join_sweeps(std::span(&sweep, 1), report);
  EXPECT_EQ(report.verdict.category, Category::kUserCode);
  EXPECT_EQ(report.verdict.culprits.size(), 1);
  EXPECT_EQ(report.findings.size(), 1);
}

}  // namespace
}  // namespace faultline::probe
