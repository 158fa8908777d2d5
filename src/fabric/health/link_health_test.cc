#include <gtest/gtest.h>

#include <functional>

#include "fabric/report/wording.h"
#include "read/fabric/test_support.h"

namespace faultline::fabric::testing {
namespace {

using sim::Cluster;
using Change = std::function<void(Cluster&)>;

Lines suspects_in(const Survey& survey) {
  Lines lines;
  for (const SuspectLink& link : assess(survey).health.suspects) {
    lines.push_back(name_of_port(survey.topology, link.port) + ": " + describe_reasons(survey.topology, link).en);
  }
  return lines;
}

void congest(sim::PortCounters& counters) {
  counters = {{"PortXmitWaitExt", 5'000'000}, {"PortXmitPktsExtended", 100'000}};
}

TEST(LinkHealth, OneSnapshot) {
  struct Case {
    const char* story;
    Change change;
    Lines suspects;
  };
  const std::vector<Case> cases = {
      {"a clean fabric", [](Cluster&) {}, {}},
      {"lost packets come before repaired symbols, and a low rate before any history",
       [](Cluster& c) {
         c.adapter(0, 0).wire.near = {{"SymbolErrorCounter", 65535}};
         c.adapter(1, 0).wire.far = {{"PortRcvErrors", 65535}, {"PortRcvErrorsExt", 70000}};
         c.adapter(2, 0).wire.lanes = 2;
       },
       {"gpu3 mlx5_0: runs at 2xHDR, though both ends support 4xHDR", "gpu2 mlx5_0: 70000 receive errors at the switch",
        "gpu1 mlx5_0: 65535 symbol errors at the adapter (the counter is full)"}},
      {"a wide counter that underflowed",
       [](Cluster& c) { c.adapter(0, 0).wire.near = {{"PortRcvErrors", 65535}, {"PortRcvErrorsExt", -40ULL}}; },
       {}},
      {"a handful of errors", [](Cluster& c) { c.adapter(0, 0).wire.near = {{"SymbolErrorCounter", 3}}; }, {}},
      {"what every port has is no news, but what stands out is",
       [](Cluster& c) {
         for (sim::Adapter& adapter : c.adapters) adapter.wire.near = {{"SymbolErrorCounter", 200}};
         c.adapter(5, 1).wire.near = {{"SymbolErrorCounter", 9000}};
       },
       {"gpu6 mlx5_1: 9000 symbol errors at the adapter"}},
      {"reboots raise the switch's link-downs, a flap those of both ends",
       [](Cluster& c) {
         c.adapter(0, 0).wire.far = {{"LinkDownedCounter", 90}, {"PortXmitDiscards", 4000}};
         c.adapter(1, 0).wire.far = {{"LinkDownedCounter", 30}};
         c.adapter(1, 0).wire.near = {{"LinkDownedCounter", 12}};
       },
       {"gpu2 mlx5_0: 12 link-downs seen at both ends"}},
      {"a whole class of slower hosts is design",
       [](Cluster& c) {
         for (int i = 0; i < 32; ++i) c.adapters[i].wire.slow = true;
       },
       {}},
      {"congestion is followed from a leaf through a spine to the slow receiver",
       [](Cluster& c) {
         congest(c.uplinks[0].wire.near);
         congest(c.uplinks[16].wire.far);
         congest(c.adapter(9, 0).wire.far);
       },
       {"gpu10 mlx5_0: congestion ends here: the port at the switch waited to send for 50 ticks a packet over its "
        "life, "
        "and holds up 2 more upstream"}},
      {"a busy uplink is only oversubscribed", [](Cluster& c) { congest(c.uplinks[0].wire.near); }, {}},
  };
  for (const Case& c : cases) {
    Cluster cluster = sim::build_cluster({});
    c.change(cluster);
    EXPECT_EQ(suspects_in(survey_of(sim::to_db_csv(cluster))), c.suspects) << c.story;
  }
}

TEST(LinkHealth, WithoutSupportedRatesALinkIsHeldToItsPeers) {
  Cluster cluster = sim::build_cluster({});
  cluster.adapter(3, 2).wire.slow = true;
  for (const int port : {9, 10}) {
    cluster.adapters.push_back({0xabc0U + port, fmt::format("ufm{}", port), "mlx5_0", 1, {0, port}, {.slow = true}});
  }
  EXPECT_EQ(suspects_in(survey_of(sim::to_ibnetdiscover(cluster))),
            Lines{"gpu4 mlx5_2: runs at 4xEDR, while its peers run at 4xHDR"});
}

TEST(LinkHealth, TwoSnapshotsShowGrowthInEitherOrder) {
  Cluster before = sim::build_cluster({});
  before.adapter(0, 0).wire.near = {{"SymbolErrorCounter", 60000}};
  before.adapter(1, 0).wire.near = {{"SymbolErrorCounter", 5}};
  before.adapter(2, 0).wire.near = {{"PortRcvErrors", 900}};
  Cluster now = before;
  now.time = "2025-03-10 11:10:00";
  now.adapter(1, 0).wire.near = {{"SymbolErrorCounter", 8}};
  now.adapter(2, 0).wire.near = {{"PortRcvErrors", 40}};  // reset in between
  const Lines expected = {"gpu3 mlx5_0: receive errors at the adapter grew by 40 since the earlier snapshot, to 40",
                          "gpu2 mlx5_0: symbol errors at the adapter grew by 3 since the earlier snapshot, to 8",
                          "gpu1 mlx5_0: 60000 symbol errors at the adapter, none since the earlier snapshot"};
  Files files = {{"a", sim::to_db_csv(before)}, {"b", sim::to_db_csv(now)}};
  EXPECT_EQ(suspects_in(survey_of(files)), expected);
  std::swap(files[0], files[1]);
  EXPECT_EQ(suspects_in(survey_of(files)), expected);
}

TEST(LinkHealth, CountersOfOtherToolsFindTheirLinks) {
  const Cluster cluster = sim::build_cluster({});
  const std::string cabling = sim::to_ibnetdiscover(cluster);
  const std::string leaf = format_guid(cluster.switches[0].guid);
  const auto errors = [&](int count) {
    return fmt::format(
        "Errors for {0} \"leaf\"\n   GUID {0} port ALL: [SymbolErrorCounter == 99]\n"
        "   GUID {0} port 2: [SymbolErrorCounter == {1}] [LinkDownedCounter == 7]\n\n"
        "## Summary: 76 nodes checked, 1 bad nodes found\n"
        "##          192 ports checked, 1 ports have errors beyond threshold\n",
        leaf, count);
  };
  const auto perfquery = [](int count) {
    return fmt::format(
        "# Port counters: Lid 1 port 2 (CapMask: 0x1300)\nSymbolErrorCounter:..............{}\n"
        "PortRcvPkts:.....................1\n",
        count);
  };
  const std::string pm = fmt::format(
      "-----\nPort=2 Lid=0x0001 GUID={} Device=54000 Port Name=leaf/U1/P2\n-----\n"
      "symbol_error_counter=0x00000032\nsymbol_error_counter_extended=0x0\n",
      leaf);
  for (const std::string& counters : {errors(50), perfquery(50), pm}) {
    EXPECT_EQ(suspects_in(survey_of({{"counters", counters}, {"cabling", cabling}})),
              Lines{"gpu2 mlx5_0: 50 symbol errors at the switch"});
  }
  const Lines grew = {"gpu2 mlx5_0: symbol errors at the switch grew by 20 since the earlier snapshot, to 70"};
  EXPECT_EQ(suspects_in(survey_of({{"cabling", cabling}, {"1", errors(50)}, {"2", errors(70)}})), grew);
  EXPECT_EQ(suspects_in(survey_of({{"after", perfquery(70)}, {"before", perfquery(50)}, {"cabling", cabling}})), grew);
  EXPECT_EQ(suspects_in(survey_of(errors(50))), Lines{"leaf:2: 50 symbol errors at leaf"});
}

TEST(LinkHealth, ErrorRatesAndIbdiagnetsOwnComplaints) {
  const Cluster cluster = sim::build_cluster({});
  const std::string sections = fmt::format(
      "START_PHY_DB16\nNodeGuid,PortNum,field12,field13,field14,field15,field16,field17\n"
      "{0},1,1,7,15,255,15,255\n{0},2,1,7,15,255,2,9\n{0},3,1,7,1,60000,0,0\nEND_PHY_DB16\n"
      "START_ERRORS_SYMBOL_BER_CHECK\nScope,NodeGUID,PortGUID,PortNumber,EventName,Summary\n"
      "PORT,{0},{0},4,BER_EXCEEDS_THRESHOLD,\"high, very\"\nEND_ERRORS_SYMBOL_BER_CHECK\n",
      format_guid(cluster.switches[0].guid));
  EXPECT_EQ(suspects_in(survey_of(sim::to_db_csv(cluster) + sections)),
            (Lines{"gpu2 mlx5_0: symbol BER 2.0e-09 at the switch, above 1e-13",
                   "gpu4 mlx5_0: ibdiagnet reports: high, very"}));
}

TEST(Changes, AreMovedLostAddedAndReplacedCables) {
  const Cluster before = sim::build_cluster({});
  Cluster now = before;
  now.adapter(0, 0).socket.port = 9;
  now.adapter(1, 0).guid = 0xabc;
  now.adapters.push_back({0xdef, "login", "mlx5_0", 1, {0, 10}});
  now.uplinks.pop_back();
  const Survey survey = survey_of({{"1", sim::to_ibnetdiscover(before)}, {"2", sim::to_ibnetdiscover(now)}});
  Lines changes;
  for (const fabric::Change& change : assess(survey).changes) {
    changes.push_back(fmt::format("{} {}", name_of(change.kind),
                                  change.now == kNone ? "" : name_of_port(survey.topology, change.now)));
  }
  EXPECT_EQ(changes, (Lines{"lost ", "moved gpu1 mlx5_0", "replaced gpu2 mlx5_0", "added login mlx5_0"}));
}

}  // namespace
}  // namespace faultline::fabric::testing
