#include "report/wording/links.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "fabric/report/fabric_report.h"
#include "read/fabric/facts.h"
#include "read/fabric/test_support.h"

namespace faultline::fabric::testing {
namespace {

Digest digest_of(const Files& files) {
  Digest digest;
  for (const auto& [path, text] : files) {
    MemorySource bytes(text);
    Document document{.path = path, .head = text, .bytes = &bytes};
    EXPECT_TRUE(is_dump_and_no_log(document) && read_facts(document, digest)) << path;
  }
  return digest;
}

sim::Cluster sick_cluster() {
  sim::Cluster cluster = sim::build_cluster({});
  cluster.adapter(1, 2).wire.near = {{"SymbolErrorCounter", 65535}};
  cluster.adapter(9, 0).wire.lanes = 1;
  std::swap(cluster.adapter(12, 0).socket, cluster.adapter(12, 1).socket);
  cluster.uplinks.pop_back();
  return cluster;
}

TEST(Facts, GiveTheSameAssessmentAsTheirDumps) {
  const sim::Cluster cluster = sick_cluster();
  const std::string perfquery = "# Port counters: Lid 1 port 2\nPortRcvErrors:....500\nPortRcvPkts:....1\n";
  const std::vector<Files> inputs = {{{"a", sim::to_db_csv(sim::build_cluster({}))}, {"b", sim::to_db_csv(cluster)}},
                                     {{"a", sim::to_ibnetdiscover(cluster)}, {"b", perfquery}},
                                     {{"a", sim::to_net_dump(cluster).substr(0, 9000)}},
                                     {{"a", sim::to_lldp(cluster)}}};
  for (const Files& files : inputs) {
    Digest digest = digest_of(files);
    const std::optional<JobFabric> fabric = JobFabric::take_from(digest);
    ASSERT_TRUE(fabric && fabric->is_alone());
    const Survey survey = survey_of(files);
    EXPECT_EQ(own_report(*fabric, Language::kEnglish).sections.back().data.dump(1),
              to_json(survey, assess(survey), Language::kEnglish).dump(1));
  }
}

TEST(Facts, ALogThatPrintsADumpIsStillALog) {
  const std::string text =
      "2025-03-10 11:00:00 start\nlldp.eth0.chassis.name=sw1\n[rank0]: RuntimeError: out of memory\n";
  EXPECT_FALSE(is_dump_and_no_log({.head = text}));
}

// Of a job on the node "worker-1", whose host is gpu2.
Report explained(Place culprit, const std::string& evidence, Category category = Category::kNetwork) {
  Digest digest = digest_of({{"dump", sim::to_db_csv(sick_cluster())}});
  digest.nodes = {"worker-1"};
  digest.members.push_back({.who = {.host = "GPU2.example"}, .quote = {.node = "worker-1"}});
  Report report{.verdict = {.category = category,
                            .culprits = {std::move(culprit)},
                            .evidence = {{.node = "worker-1", .text = evidence}}}};
  add_links(*JobFabric::take_from(digest), report, Language::kEnglish);
  return report;
}

TEST(JobFabric, GivesANetworkCulpritItsSwitchPortAndCounters) {
  const Report report = explained({.kind = PlaceKind::kRank, .node = "worker-1", .rank = 9}, "retry exceeded");
  EXPECT_TRUE(contains(report.verdict.why.en, "gpu2 mlx5_2 to leaf-1-3 (")) << report.verdict.why.en;
  EXPECT_TRUE(contains(report.verdict.why.en, "65535 symbol errors"));
  const Json& link = report.sections.at(0).data["culprit_links"].items().at(0);
  EXPECT_EQ(link["port"].integer(), 2);
  EXPECT_EQ(link["counters"]["adapter"]["symbol_errors"].integer(), 65535);
  // The faults of hosts that the job did not use are left out.
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].id, "fabric.error-history");
}

TEST(JobFabric, BelievesTheLogsOnWhichAdapterItWas) {
  const Report report =
      explained({.kind = PlaceKind::kLink, .node = "worker-1"}, "Got completion with error on mlx5_1:1");
  EXPECT_EQ(report.verdict.culprits.at(0).ends.at(1), (LinkEnd{.switch_name = "leaf-1-2", .port = "2"}));
  EXPECT_TRUE(contains(report.verdict.why.en, "nothing unusual")) << report.verdict.why.en;
}

TEST(JobFabric, LeavesOtherVerdictsAlone) {
  EXPECT_TRUE(explained({.node = "worker-1"}, "mlx5_2", Category::kUserCode).verdict.why.empty());
}

TEST(JobFabric, NamesTheLeafOfEachPortThatHasASeries) {
  Digest digest =
      digest_of({{"lldp.txt", "hccn_tool -i 3 -lldp -g\nPort ID TLV\nIfname: p7\nSystem Name TLV\nleaf-2\n"}});
  for_each_quote(digest, [](Quote& quote) { quote.node = "worker-1"; });
  digest.series.push_back({.quote = {.node = "worker-1"}});
  ASSERT_TRUE(JobFabric::take_from(digest));
  ASSERT_EQ(digest.attributes.size(), 1U);
  const Attribute& leaf = digest.attributes[0];
  EXPECT_EQ(fmt::format("{} {} {} {}", leaf.quote.node, leaf.who.device.value_or(-1), leaf.key, leaf.value),
            "worker-1 3 switch leaf-2");
}

}  // namespace
}  // namespace faultline::fabric::testing
