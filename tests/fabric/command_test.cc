#include <fmt/core.h>
#include <gtest/gtest.h>

#include <utility>

#include "base/json.h"
#include "base/process/child.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "sim/fabric/cluster.h"

namespace faultline::testing {
namespace {

using Lines = std::vector<std::string>;

sim::Cluster crossed_cluster() {
  sim::Cluster cluster = sim::build_cluster({.groups = 1, .rails = 2, .hosts = 4, .uplinks = 2});
  std::swap(cluster.adapter(2, 0).socket, cluster.adapter(2, 1).socket);
  return cluster;
}

Json report_of(Lines words) {
  words.insert(words.begin(), {"fabric", "--format", "json", "--lang", "en"});
  const Finished done = run_faultline(words);
  EXPECT_EQ(done.status, 0) << done.err;
  return parse_json(done.out).value_or(Json());
}

Lines moves_in(const Json& report) {
  Lines moves;
  for (const Json& move : report["fabric"]["moves"].items()) {
    moves.push_back(fmt::format("{} {} from {} to {} port {}", move["host"].string(), move["hca"].string(),
                                move["from"]["switch"].string(), move["to"]["switch"].string(),
                                move["to"]["port"].dump()));
  }
  return moves;
}

Lines the_swap() {
  return {"gpu3 mlx5_0 from leaf-1-2 to leaf-1-1 port 3", "gpu3 mlx5_1 from leaf-1-1 to leaf-1-2 port 3"};
}

TEST(FabricCommand, NamesTheSwapInEveryForm) {
  const Scratch scratch;
  const std::string dump = scratch.write("run/ibdiagnet2.db_csv", sim::to_db_csv(crossed_cluster()));
  scratch.write("run/ibdiagnet2.sm", "something else\n");
  ASSERT_EQ(run({"gzip", dump}).status, 0);

  const Json report = report_of({scratch.path("run"), "--work-order", scratch.path("order.csv")});
  EXPECT_EQ(moves_in(report), the_swap());
  EXPECT_EQ(report["verdict"]["category"].string(), "cabling");
  EXPECT_EQ(report["verdict"]["confidence"].string(), "high");
  EXPECT_EQ(report["coverage"]["skipped"].items().size(), 1U);
  EXPECT_EQ(report["fabric"]["groups"].items().at(0)["cells"].items().size(), 2U);
  EXPECT_TRUE(contains(scratch.read("order.csv"), "\r\n1,swap,gpu3,mlx5_1,"));

  const Finished text =
      run_faultline({"fabric", "-", "--exit-code", "--lang", "zh"}, sim::to_net_dump(crossed_cluster()));
  EXPECT_EQ(text.status, 1);
  EXPECT_TRUE(contains(text.out, "端口 3 [1/2/1]")) << text.out;
  EXPECT_EQ(run_faultline({"fabric", scratch.path("run"), "--exit-code", "--hosts", "gpu[12]"}).status, 0);
}

TEST(FabricCommand, ValidatesRailsAsIbdiagnetDoes) {
  const Scratch scratch;
  const sim::Cluster cluster = crossed_cluster();
  const std::string dump = scratch.write("dump", sim::to_db_csv(cluster));
  scratch.write("out/ibdiagnet2.log", "a real run\n");
  const Finished done = run_faultline({"fabric", "-f", dump, "--rail_validation", "-o", scratch.path("out")});
  EXPECT_EQ(done.status, 0);
  EXPECT_TRUE(contains(done.out,
                       "\n-W-              rail A (PCIe 0000:09:00.0): 3 ports ==> gpu1/mlx5_0/B9D0F0/0/0/1 <--> "
                       "leaf-1-1/U1/P1/1/1, ...\n-W-              rail B (PCIe 0000:17:00.0): 1 ports ==> "
                       "gpu3/mlx5_1/B23D0F0/0/0/1 <--> leaf-1-1/U1/P1/2/1\n"))
      << done.out;
  EXPECT_TRUE(contains(done.out, "ended with 2 warnings\n"));
  EXPECT_TRUE(scratch.read("out/ibdiagnet2.log").ends_with("-\n" + done.out));
  EXPECT_TRUE(contains(scratch.read("out/ibdiagnet2.rails"), "\n    rail B(0000:17.00.00): 1 ports:\n"));

  const Finished filtered = run_faultline({"fabric", "-f", dump, "--rail_validation", "--rail_validation_opt",
                                           "regex=gpu[124]{1,2} ", "-o", scratch.path("out")});
  EXPECT_EQ(filtered.out,
            "Rail Optimized Topology Validation\n-I- Rail Optimized Topology Validation finished successfully\n\n");
  EXPECT_EQ(scratch.read("out/ibdiagnet2.rails"), "");
  EXPECT_EQ(scratch.read("out/ibdiagnet2.log.orig"), "a real run\n");
}

TEST(FabricCommand, TakesAddressesFromCopiesOfSysfs) {
  const Scratch scratch;
  const sim::Cluster cluster = crossed_cluster();
  for (const sim::Adapter& adapter : cluster.adapters) {
    const std::string folder = fmt::format("hosts/{}/{}/", adapter.host, adapter.device);
    scratch.write(folder + "node_guid", fmt::format("{:016x}\n", adapter.guid));
    scratch.write(folder + "device/uevent", fmt::format("PCI_SLOT_NAME=0000:{:02x}:00.0\n", adapter.bus));
  }
  const Finished done = run_faultline({"fabric", "-f", scratch.write("dump", sim::to_ibnetdiscover(cluster)),
                                       scratch.path("hosts"), "--rail_validation", "-o", scratch.path("out")});
  EXPECT_TRUE(contains(done.out, "ended with 2 warnings\n")) << done.err;
}

TEST(FabricCommand, RefusesClearly) {
  const Scratch scratch;
  const std::string whole = sim::to_db_csv(crossed_cluster());
  const std::string dump = scratch.write("dump", whole);
  const std::string plain = scratch.write("plain", sim::to_ibnetdiscover(crossed_cluster()));
  const std::string cut = scratch.write("cut", whole.substr(0, whole.find("END_LINKS") - 50));
  const std::vector<std::pair<Lines, std::string>> cases = {
      {{}, "no dump was given"},
      {{scratch.write("notes.txt", "hello\n")}, "no cables or port counters"},
      {{dump, "--hosts", "cpu"}, "no host's name matches"},
      {{dump, "--hosts", "*"}, "not a valid regular expression"},
      {{dump, "--rail_validation_opt", "regex=a"}, "needs --rail_validation"},
      {{"-f", dump, "--rail_validation", "--rail_validation_opt", "regex='gpu['"}, "not a valid regular expression"},
      {{"-f", dump, "--rail_validation", "--rail_validation_opt", "regex=a,depth=2"}, "unknown option 'depth'"},
      {{"-f", plain, "--rail_validation"}, "no PCIe addresses"},
      {{"-f", cut, "--rail_validation"}, "cut off"},
  };
  for (auto [words, message] : cases) {
    words.insert(words.begin(), {"fabric", "-o", scratch.path("out")});
    const Finished done = run_faultline(words);
    EXPECT_EQ(done.status, 2) << message;
    EXPECT_TRUE(contains(done.err, message) && done.out.empty()) << done.err;
  }
}

TEST(FabricCommand, ReadsTheRealToolsOnASimulatedFabric) {
  for (const char* tool : {"ibsim", "ibsim-run", "opensm", "/usr/sbin/ibnetdiscover"}) {
    if (!find_program(tool)) GTEST_SKIP() << tool << " is not installed";
  }
  const Scratch scratch;
  sim::Cluster cluster = crossed_cluster();
  cluster.adapter(0, 1).wire.lanes = 1;
  scratch.write("net.topo", sim::to_ibnetdiscover(cluster));
  scratch.write("faults", fmt::format("PerformanceSet \"S-{:016x}\"[2] PortCounters.SymbolErrorCounter=1234\n",
                                      cluster.switches[0].guid));
  const Finished simulated = run({"tests/fabric/with_ibsim.sh", scratch.root(), built("faultline")});
  ASSERT_EQ(simulated.status, 0) << simulated.err;

  std::vector<Json> reports = {parse_json(scratch.read("discovered.json")).value()};
  for (const char* file : {"ibnetdiscover.txt", "ports.txt", "iblinkinfo.txt", "iblinkinfo-l.txt"}) {
    reports.push_back(report_of({scratch.path(file), scratch.path("ibqueryerrors.txt")}));
  }
  for (const Json& report : reports) {
    const Json& fabric = report["fabric"];
    SCOPED_TRACE(report["verdict"].dump());
    EXPECT_EQ(moves_in(report), the_swap());
    EXPECT_EQ(fabric["links"].integer(), 12);
    EXPECT_EQ(fabric["complete"].boolean(), true);
    Lines suspects;
    for (const Json& link : fabric["suspect_links"].items()) {
      suspects.push_back(fmt::format("{} {}", link["host"].string(), link["reasons"].dump()));
    }
    EXPECT_EQ(suspects, (Lines{R"(gpu1 ["runs at 1xHDR, while its peers run at 4xHDR"])",
                               R"(gpu2 ["1234 symbol errors at the switch"])"}));
  }
}

}  // namespace
}  // namespace faultline::testing
