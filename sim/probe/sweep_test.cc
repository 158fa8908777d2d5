#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "base/strings.h"
#include "live/probe/report/heat_map.h"
#include "live/probe/report/sweep_report.h"
#include "read/probe/saved_sweep.h"
#include "report/json_report.h"
#include "report/probe/findings.h"
#include "sim/probe/trials.h"

namespace faultline::probe {
namespace {

constexpr Shape kPod = {.leaves = 6, .hosts_per_leaf = 4, .spines = 4};
constexpr Shape kBridge = {.leaves = 1, .hosts_per_leaf = 6, .routers = Routers::kNone};

Shape with(Shape shape, Routers routers, int rails = 1) {
  shape.routers = routers;
  shape.rails = rails;
  return shape;
}

Report probe_once(ModelFabric& fabric, const SurveyOptions& options = {}) {
  const Survey surveyed = survey(fabric.network(), fabric, options);
  const Sweep swept = sweep(surveyed, fabric, {});
  return report_of({surveyed, swept, {.transport = "tcp", .least_delay_us = 50}});
}

void harm_cable(ModelFabric& fabric, int cable, const Harm& harm) {
  fabric.harms[2 * cable] = fabric.harms[2 * cable + 1] = harm;
}

TEST(Plan, RoundsDoNotContendAndDoNotGrowWithTheCluster) {
  struct Case {
    Shape shape;
    std::size_t most_rounds;
  };
  for (const Case& c : std::vector<Case>{{{4, 2, 2}, 5},
                                         {{6, 4, 4}, 5},
                                         {{48, 4, 4}, 5},
                                         {{6, 4, 4, 2}, 5},
                                         {{8, 8, 2}, 17},
                                         {{32, 8, 2}, 17},
                                         {{8, 2, 4}, 12},
                                         {with(kPod, Routers::kOneAddress), 5}}) {
    ModelFabric fabric(c.shape, kQuiet, 1);
    const Survey surveyed = survey(fabric.network(), fabric, {.echoes = false});
    const Sweep swept = sweep(surveyed, fabric, {});
    SCOPED_TRACE(
        fmt::format("{} leaves of {} hosts, {} spines", c.shape.leaves, c.shape.hosts_per_leaf, c.shape.spines));
    EXPECT_EQ(std::ssize(surveyed.network.cables), fabric.cables());
    EXPECT_LE(surveyed.streams.rounds.size(), c.most_rounds);
    EXPECT_EQ(fabric.collisions, 0);
    std::vector<int> paths(2 * surveyed.network.cables.size());
    for (const Measured::Path& path : swept.metrics[0].paths) {
      for (const int link : surveyed.streams.routes[path.route].links) ++paths[link];
    }
    EXPECT_GE(std::ranges::min(paths), 4);
  }
}

TEST(Sweep, NamesTheExactCableWhicheverItIs) {
  const std::vector<std::pair<Harm, std::string>> harms = {{{.slowdown = 0.1}, "probe.slow-link"},
                                                           {{.loss = 0.02}, "probe.packet-loss"},
                                                           {{.delay_us = 1000}, "probe.delay"},
                                                           {{.jitter_us = 5000}, "probe.jitter"}};
  for (const Routers routers : {Routers::kAddressPerPort, Routers::kOneAddress}) {
    ModelFabric fabric(with({}, routers), kQuiet, 2);
    const Survey surveyed = survey(fabric.network(), fabric, {});
    for (int link = 0; link < 2 * fabric.cables(); ++link) {
      for (const auto& [harm, id] : harms) {
        fabric.harms = {{link, harm}};
        const Report report = report_of({surveyed, sweep(surveyed, fabric, {})});
        ASSERT_EQ(report.verdict.culprits.size(), 1) << id << " " << link;
        EXPECT_EQ(fabric.cable_at(report.verdict.culprits[0]), cable_of(link)) << id;
        EXPECT_EQ(report.findings[0].id, id);
      }
    }
  }
}

TEST(Sweep, LossInOneDirectionIsFoundWhereEchoesReturnByAnotherSpine) {
  ModelFabric fabric({6, 8, 8}, kQuiet, 2);
  const Survey surveyed = survey(fabric.network(), fabric, {.streams = false});
  for (int link = 2 * fabric.uplink(2, 0); link < 2 * fabric.uplink(3, 0); ++link) {
    fabric.harms = {{link, {.loss = 0.02}}};
    const Report report = report_of({surveyed, sweep(surveyed, fabric, {})});
    ASSERT_EQ(report.verdict.culprits.size(), 1) << link;
    EXPECT_EQ(fabric.cable_at(report.verdict.culprits[0]), cable_of(link));
  }
}

TEST(Sweep, FindsTheSmallestExplanation) {
  struct Case {
    const char* story;
    Shape shape;
    std::function<void(ModelFabric&)> harm;
    Outcome outcome;
    const char* blamed;
    const char* says = "";
    Confidence confidence = Confidence::kHigh;
  };
  const Harm slow{.slowdown = 0.3};
  const Shape named = with(kPod, Routers::kOneAddress);
  const std::vector<Case> cases = {
      {"nothing is wrong", kPod, [](auto&) {}, Outcome::kHealthy, ""},
      {"a port that is slow one way", kBridge, [&](auto& f) { f.harms[link_into(3)] = slow; }, Outcome::kDegraded,
       "the link of h3 eth0", "30% slow towards h3"},
      {"one host of three, which spoils most paths",
       {1, 3, 1, 1, Routers::kNone},
       [&](auto& f) { harm_cable(f, 1, slow); },
       Outcome::kDegraded,
       "the link of h1 eth0"},
      {"one port among many hosts, with no topology",
       {1, 100, 1, 1, Routers::kNone},
       [&](auto& f) { harm_cable(f, 70, slow); },
       Outcome::kDegraded,
       "the link of h70 eth0"},
      {"one rail of a host", with(kBridge, Routers::kNone, 2),
       [&](auto& f) { harm_cable(f, f.host_cable(2, 1), slow); }, Outcome::kDegraded, "the link of h2 eth1"},
      {"all rails of a host", with(kBridge, Routers::kNone, 2),
       [&](auto& f) {
         for (const int rail : {0, 1}) harm_cable(f, f.host_cable(2, rail), slow);
       },
       Outcome::kDegraded, "node h2"},
      {"a spine out of two, which spoils half of all paths", with({}, Routers::kOneAddress),
       [&](auto& f) {
         for (int leaf = 0; leaf < 4; ++leaf) harm_cable(f, f.uplink(leaf, 1), slow);
       },
       Outcome::kDegraded, "switch s1"},
      {"a whole leaf", named,
       [&](auto& f) {
         for (int i = 0; i < 4; ++i) harm_cable(f, f.uplink(2, i), slow);
         for (int i = 0; i < 4; ++i) harm_cable(f, f.host_cable(8 + i), slow);
       },
       Outcome::kDegraded, "switch l2"},
      {"two faults at once", named,
       [&](auto& f) {
         harm_cable(f, 5, {.slowdown = 0.5});
         harm_cable(f, f.uplink(1, 2), slow);
       },
       Outcome::kDegraded, "link h5 eth0 to l1, link l1 to s2"},
      {"a link that drops everything", named, [&](auto& f) { harm_cable(f, f.uplink(3, 0), {.loss = 1}); },
       Outcome::kDegraded, "link l3 to s0", "passes no packets", Confidence::kMedium},
      {"a link that drops everything one way", named, [&](auto& f) { f.harms[2 * f.uplink(3, 0) + 1] = {.loss = 1}; },
       Outcome::kDegraded, "link l3 to s0", "passes no packets"},
      {"a leaf cannot be told from its only host",
       {6, 1, 3, 1, Routers::kOneAddress},
       [&](auto& f) { harm_cable(f, 4, slow); },
       Outcome::kDegraded,
       "link h4 eth0 to l4, switch l4",
       "One of",
       Confidence::kMedium},
      {"nor one host from the only other",
       {1, 2, 1, 1, Routers::kNone},
       [&](auto& f) { harm_cable(f, 0, {.loss = 0.05}); },
       Outcome::kDegraded,
       "the link of h0 eth0, the link of h1 eth0",
       "One of",
       Confidence::kMedium},
      {"two hosts have no peers",
       {1, 2, 1, 1, Routers::kNone},
       [&](auto& f) { harm_cable(f, 0, slow); },
       Outcome::kInconclusive,
       "",
       "too few",
       Confidence::kLow},
      {"a busy host is no slow link", kBridge, [](auto& f) { f.busy_hosts = {4}; }, Outcome::kDegraded, "node h4", "",
       Confidence::kMedium},
      {"a bad path is not pinned on a host", kBridge, [](auto& f) { f.slow_pairs[{1, 2}] = 0.4; }, Outcome::kDegraded,
       "", "The path from h1 eth0 to h2 eth0", Confidence::kMedium},
      {"trouble that passes is no fault", kBridge,
       [&](auto& f) {
         harm_cable(f, 1, slow);
         f.heal_at = 12;
       },
       Outcome::kHealthy, ""},
      {"a host that dies spoils nobody else", kPod, [](auto& f) { f.deaths[7] = 1.5; }, Outcome::kHealthy, "", "",
       Confidence::kMedium},
      {"streams that all fail are no clean bill", kBridge,
       [](auto& f) {
         for (int i = 0; i < 6; ++i) harm_cable(f, i, {.slowdown = 1});
       },
       Outcome::kDegraded, "", "no stream gets through", Confidence::kMedium},
      {"loss everywhere blames nobody", kBridge,
       [](auto& f) {
         for (int i = 0; i < 6; ++i) harm_cable(f, i, {.loss = 0.01});
       },
       Outcome::kDegraded, "", "Most paths lose", Confidence::kMedium},
      {"leaves that share a gateway address leave the hosts' ports",
       {4, 1, 2, 1, Routers::kSharedGateway},
       [&](auto& f) { harm_cable(f, 2, slow); },
       Outcome::kDegraded,
       "the link of h2 eth0"},
  };
  for (const Case& c : cases) {
    ModelFabric fabric(c.shape, kQuiet, 3);
    c.harm(fabric);
    const Verdict verdict = probe_once(fabric).verdict;
    SCOPED_TRACE(c.story + (": " + verdict.summary.en));
    EXPECT_EQ(verdict.outcome, c.outcome);
    EXPECT_EQ(describe(verdict.culprits).en, c.blamed);
    EXPECT_TRUE(contains(verdict.summary.en, c.says));
    EXPECT_EQ(verdict.confidence, c.confidence);
    EXPECT_NE(verdict.summary.zh, verdict.summary.en);
    EXPECT_EQ(verdict.category == Category::kCpuContention, !fabric.busy_hosts.empty());
  }
}

TEST(Sweep, ATopologyLendsNamesAndKeepsStreamsApart) {
  for (const int leaves : {6, 24}) {
    ModelFabric fabric({leaves, 6, 2, 1, Routers::kNone}, kQuiet, 4);
    const SurveyOptions options{.attachments = fabric.attachments()};
    harm_cable(fabric, 7, {.slowdown = 0.2});
    for (const int spine : {0, 1}) harm_cable(fabric, fabric.uplink(3, spine), {.slowdown = 0.1});
    const Report report = probe_once(fabric, options);
    EXPECT_EQ(describe(report.verdict.culprits).en, "link h7 eth0 to leaf1 port 2, the link of leaf3");
    EXPECT_EQ(fabric.collisions, 0);
    EXPECT_LE(report.sections[0].data["rounds"]["streams"].integer(), 8);
  }
}

TEST(Sweep, RoutesThatChangeMeanwhileCostTheConfidence) {
  ModelFabric fabric(kPod, kQuiet, 5);
  harm_cable(fabric, fabric.uplink(1, 1), {.slowdown = 0.3});
  const Survey surveyed = survey(fabric.network(), fabric, {});
  const double start = fabric.now();
  const double seconds = sweep(surveyed, fabric, {}).seconds;
  fabric.rehash_at = start + 2 * seconds - 0.5;
  const Report report = report_of({surveyed, sweep(surveyed, fabric, {})});
  EXPECT_EQ(report.verdict.outcome, Outcome::kDegraded);
  EXPECT_EQ(report.verdict.confidence, Confidence::kLow);
}

TEST(Sweep, BurstsOfNoiseAreNotBlamed) {
  ModelFabric fabric({16, 8, 8}, {.bursting_hosts = 0.02, .bursting_leaves = 0.02}, 6);
  const Survey surveyed = survey(fabric.network(), fabric, {.echoes = false});
  const Score score = run_trials(fabric, surveyed, 50, 2, 0.1, 6);
  EXPECT_GE(score.recall(), 0.97);
  EXPECT_GE(score.precision(), 0.97);
}

TEST(Report, TheHeatMapOfTenThousandHostsIsSmallAndStillShowsOne) {
  ModelFabric fabric({1, 10000, 1, 1, Routers::kNone}, kQuiet, 7);
  fabric.harms[link_out_of(5000)] = {.slowdown = 0.5};
  const Survey surveyed = survey(fabric.network(), fabric, {.echoes = false, .trace = false});
  const HeatMap map = heat_map_of(surveyed, sweep(surveyed, fabric, {}).metrics[0], 50);
  ASSERT_EQ(std::ssize(map.labels), kMostHeatMapRows);
  std::set<std::string> hot;
  for (std::size_t row = 0; row < map.labels.size(); ++row) {
    for (const auto& cell : map.cells[row]) {
      if (cell && cell->level > 0) hot.insert(map.labels[row]);
    }
  }
  EXPECT_EQ(hot, std::set<std::string>{"h4867 .. h5023"});
}

TEST(Report, ItsJsonIsReadBackAsTheSameFault) {
  ModelFabric fabric(kPod, kQuiet, 8);
  fabric.harms[link_out_of(9)] = {.slowdown = 0.25};
  const Report report = probe_once(fabric);
  const Result<ProbeSweep> saved = parse_saved_sweep(to_json(report, Language::kChinese).dump());
  ASSERT_TRUE(saved);
  EXPECT_EQ(saved->hosts.size(), 24);
  ASSERT_EQ(saved->faults.size(), 1);
  EXPECT_EQ(finding_of(saved->faults[0]).summary, report.verdict.summary);
  EXPECT_EQ(saved->faults[0].where, report.verdict.culprits);
}

}  // namespace
}  // namespace faultline::probe
