// The verdict against the simulator's true answer.
#include <gtest/gtest.h>

#include <algorithm>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

using sim::Fault;
using sim::Library;
using sim::Scenario;

constexpr int kHcclFaults = static_cast<int>(names_of(Fault{}).size());

bool is_right(const Answer& answer, const sim::Truth& truth) {
  const auto is_named = [&](Category category) { return name_of(category) == answer.category; };
  return answer.outcome == name_of(truth.outcome) &&
         (truth.categories.empty() || std::ranges::any_of(truth.categories, is_named)) &&
         std::ranges::equal(answer.nodes, truth.nodes) &&
         (truth.only_node_is_known || std::ranges::equal(answer.ranks, truth.ranks));
}

void expect_right(const std::vector<Scenario>& scenarios) {
  for (const Scenario& scenario : scenarios) {
    const Incident incident(scenario);
    const Answer answer = incident.answer();
    EXPECT_TRUE(is_right(answer, incident.truth))
        << incident.command << "\n  got " << answer.text() << "\n  the truth is ranks ["
        << format_ranges(incident.truth.ranks) << "], nodes [" << join(incident.truth.nodes, " ") << "]";
  }
}

TEST(Blame, FindsEveryFaultOfAnHcclJob) {
  expect_right(draw_scenarios(kHcclFaults, 1, [](Scenario& scenario, int number) {
    scenario.library = Library::kHccl;
    scenario.fault = static_cast<Fault>(number % kHcclFaults);
  }));
}

TEST(Blame, FindsEveryFaultOfAnNcclJob) {
  std::vector<Fault> faults;
  for (int fault = 0; fault < kHcclFaults; ++fault) {
    const Scenario scenario{
        .library = Library::kNccl, .fault = static_cast<Fault>(fault), .per_node = 2, .verbose = true, .dumps = true};
    if (why_impossible(scenario).empty()) faults.push_back(scenario.fault);
  }
  expect_right(draw_scenarios(static_cast<int>(faults.size()), 2, [&](Scenario& scenario, int number) {
    scenario.library = Library::kNccl;
    scenario.fault = faults[number % faults.size()];
  }));
}

TEST(Blame, JudgesTheLatestRun) {
  expect_right(draw_scenarios(6, 3, [](Scenario& scenario, int /*number*/) { scenario.older_run = true; }));
}

TEST(Blame, WithoutTheCulpritsLogsNoVictimIsBlamed) {
  const auto adjust = [](Scenario& scenario, int /*number*/) {
    scenario.missing = sim::MissingNode::kCulprit;
    // These have no culprit, or several of which only some would be missing.
    for (const Fault fault : {Fault::kNone, Fault::kTimeLimit, Fault::kDeadlock, Fault::kBrokenPath}) {
      if (scenario.fault == fault) scenario.fault = Fault::kHang;
    }
    // With two nodes one pair of ranks is left that disagrees, and both are then rightly named.
    if (scenario.fault == Fault::kCountMismatch && scenario.nodes() < 3) scenario.fault = Fault::kHang;
  };
  for (const Scenario& scenario : draw_scenarios(12, 4, adjust)) {
    const Incident incident(scenario);
    const Answer answer = incident.answer();
    EXPECT_TRUE(answer.outcome == "failed" && std::ranges::includes(incident.truth.missing_ranks, answer.ranks) &&
                std::ranges::includes(incident.truth.nodes, answer.nodes))
        << incident.command << "\n  got " << answer.text() << "\n  missing are ranks ["
        << format_ranges(incident.truth.missing_ranks) << "]";
  }
}

TEST(Blame, AMissingVictimIsAtMostALeadWhereTheHungRanksLogIsThere) {
  const auto adjust = [](Scenario& scenario, int /*number*/) {
    scenario = {.library = sim::Library::kNccl,
                .seed = scenario.seed,
                .data = 4,
                .verbose = true,
                .missing = sim::MissingNode::kVictim};
  };
  for (const Scenario& scenario : draw_scenarios(4, 6, adjust)) {
    const Incident incident(scenario);
    const Answer answer = incident.answer();
    SCOPED_TRACE(incident.command + "\n  got " + answer.text());
    EXPECT_EQ(answer.outcome, "failed");
    if (std::ranges::equal(answer.ranks, incident.truth.ranks)) continue;
    // The logs cannot tell the hung rank from the missing ones, but they do clear every rank that waits.
    std::set<int> suspects(incident.truth.missing_ranks.begin(), incident.truth.missing_ranks.end());
    suspects.insert(incident.truth.ranks.begin(), incident.truth.ranks.end());
    EXPECT_TRUE(!answer.ranks.empty() && std::ranges::includes(suspects, answer.ranks));
    EXPECT_EQ(answer.confidence, "low");
  }
}

TEST(Blame, ARanksOwnErrorConvictsItThoughAVictimsNodeIsMissing) {
  expect_right(draw_scenarios(6, 5, [](Scenario& scenario, int number) {
    scenario.missing = sim::MissingNode::kVictim;
    scenario.fault = static_cast<Fault>(static_cast<int>(Fault::kScriptError) + number % 6);
  }));
}

}  // namespace
}  // namespace faultline::testing
