// The whole program on made-up logs of a job and of its nodes.
#include <gtest/gtest.h>

#include "base/json.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "base/text.h"

namespace faultline {
namespace {

using testing::run_faultline;
using testing::Scratch;

Json diagnose(const Scratch& scratch, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"diagnose", scratch.path("logs"), "--format", "json"});
  const testing::Finished finished = run_faultline(options);
  EXPECT_EQ(finished.status, 0) << finished.err;
  return parse_json(finished.out).value_or(Json());
}

std::string values_of(const Json& list, const char* key) {
  std::vector<std::string> values;
  for (const Json& item : list.items()) values.emplace_back(item[key].string());
  return join(values, " ");
}

const Json& finding(const Json& report, std::string_view id) {
  for (const Json& found : report["findings"].items()) {
    if (found["id"].string() == id) return found;
  }
  return report["no such finding"];
}

// Two ranks on two nodes. Rank 1 runs out of RDMA retries at 11:00:35, and both time out at 11:30:36.
void write_job(const Scratch& scratch) {
  for (const int rank : {0, 1}) {
    const auto line = [&](const char* level, const char* time, const std::string& text) {
      return fmt::format("[{}] HCCL(70{},python3):2025-03-10-{}.000.000 [a.cc:1] [9]{}\n", level, rank, time, text);
    };
    std::string log =
        line("INFO", "09:00:00",
             fmt::format("[HCCL_TRACE]SetupAgent rankNum[2], rank[{0}], rootInfo identifier[10.0.0.1%eth0_6_0_1], "
                         "server[10.0.0.{1}%eth0], logicDevId[0], phydevId[3], deviceIp[29.0.0.{1}]",
                         rank, rank + 1));
    if (rank == 1)
      log +=
          line("ERROR", "11:00:35", "cqe error status[12], remoteIP{server[10.0.0.1],deviceId[3],deviceIp[29.0.0.1]}");
    scratch.write(fmt::format("logs/worker-{0}/plog/plog-70{0}_20250310090000000.log", rank), log);
    scratch.write(
        fmt::format("logs/worker-{0}/rank-{0}.log", rank),
        fmt::format(
            "EI0002: [PID: 70{}] 2025-03-10-11:30:36.000.000 The wait execution of the Notify register times out.\n",
            rank));
  }
}

std::string link_goes(const char* state, const char* time) {
  return fmt::format(
      "[EVENT] KERNEL(77,sklogd):2025-03-10-{}.000.000 [klogd.c:9][812.5] hns3 0000:71:00.0 eth0: link {}\n", time,
      state);
}
constexpr const char* kDeviceLog = "logs/worker-1/device_log/slog/dev-os-3/device-3/device-3_20250310090000000.log";

TEST(NodeFaults, AChainRunsThroughThreeSources) {
  const Scratch scratch;
  write_job(scratch);
  scratch.write(kDeviceLog, link_goes("down", "11:00:02"));
  const Json report = diagnose(scratch);
  const Json& chain = finding(report, "npu.link-down")["chain"];
  EXPECT_EQ(values_of(chain, "id"), "npu.link-down hccl.error-cqe hccl.ei0002");
  EXPECT_EQ(report["verdict"]["category"].string(), "network");
  EXPECT_EQ(report["verdict"]["evidence"].items().at(0)["file"].string(), std::string_view(kDeviceLog).substr(5));
  EXPECT_EQ(values_of(report["verdict"]["culprits"], "node"), "worker-1");
}

TEST(NodeFaults, TheSameEventsInAnImpossibleOrderGiveNoChain) {
  for (const std::string& log : {link_goes("down", "11:31:30"), link_goes("down", "08:00:00"),
                                 link_goes("down", "10:55:00") + link_goes("up", "10:55:04")}) {
    const Scratch scratch;
    write_job(scratch);
    scratch.write(kDeviceLog, log);
    const Json report = diagnose(scratch);
    ASSERT_FALSE(finding(report, "npu.link-down").is_null()) << log;
    EXPECT_TRUE(finding(report, "npu.link-down")["chain"].items().empty()) << log;
    EXPECT_FALSE(contains(values_of(report["verdict"]["evidence"], "text"), "link down")) << log;
  }
}

TEST(NodeFaults, EachInferenceInstanceHasAVerdict) {
  const Scratch scratch;
  for (const int n : {1, 2, 3}) {
    const std::string header = "[2025-03-10 11:10:00.123+08:00] [77] [78] [llm] ";
    scratch.write(
        fmt::format("logs/worker-{}/mindie/log/mindie_cluster_log/pod.log", n),
        fmt::format(
            R"({{"status":"completed","server_list":[{{"container_ip":"10.0.0.{0}","device":[{{"device_id":"3","device_ip":"29.0.0.{0}","rank_id":"0"}}]}}]}})",
            n));
    scratch.write(
        fmt::format("logs/worker-{}/mindie/log/debug/mindie-llm_77_1.log", n),
        fmt::format("{}[INFO] [a.py:1] : local link info: local_device_ip = 29.0.0.{},local_logic_device_id = "
                    "0,local_physical_device_id = 3.\n",
                    header, n) +
            (n == 1 ? header + "[ERROR] [a.py:2] : 29.0.0.1 pull kv from 29.0.0.2 failed, error code is MIE05E01001A.\n"
                    : ""));
  }
  const Json report = diagnose(scratch);
  EXPECT_EQ(report["jobs"].items().size(), 3U);
  EXPECT_EQ(report["verdict"]["outcome"].string(), "failed");
  EXPECT_EQ(report["verdict"]["category"].string(), "network");
  EXPECT_EQ(values_of(report["verdict"]["culprits"], "node"), "worker-1 worker-2");
}

TEST(Rules, AnImportedEntityIsCheckedExplainedAndFound) {
  const Scratch scratch;
  const std::string entities = scratch.write("entities.json",
                                             "\xEF\xBB\xBF"
                                             R"({"SITE_01": {"attribute.cause_zh": "许可证过期",
      "attribute.suggestion_zh": "续期", "source_file": "TrainLog", "regex.in": ["licence", "expired"]}, "BAD": {}})");
  const std::string rules = scratch.path("site.toml");
  EXPECT_TRUE(contains(run_faultline({"rules", "import", entities, "-o", rules}).out, "Not converted: BAD"));
  EXPECT_EQ(run_faultline({"rules", "import", entities, "-o", entities}).status, 2);
  EXPECT_EQ(run_faultline({"rules", "check", rules}).status, 0);
  EXPECT_TRUE(contains(run_faultline({"explain", "SITE_01", "--rules", rules}).out, "续期"));
  EXPECT_EQ(run_faultline({"explain", "SITE_01"}).status, 2);
  scratch.write("logs/train.log", "[rank3]: the licence has expired\n");
  EXPECT_FALSE(finding(diagnose(scratch, {"--rules", rules}), "imported.site-01").is_null());
}

TEST(Rules, ThoseInTheUsersConfigurationAreInForce) {
  const Scratch scratch;
  scratch.write("faultline/rules/site.toml",
                "format = 1\n[[rule]]\nid = 'site.x'\ntitle = \"Red \\u001b[31m alert\"\n");
  const testing::Finished listed =
      testing::run({"/usr/bin/env", "XDG_CONFIG_HOME=" + scratch.root(), testing::built("faultline"), "rules", "list"});
  EXPECT_TRUE(contains(listed.out, "\nsite.x "));
  EXPECT_FALSE(contains(listed.out, "\x1b"));
}

}  // namespace
}  // namespace faultline
