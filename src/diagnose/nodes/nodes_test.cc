// The transcripts and logs here are made up, in the formats of the tools that write them.
#include "diagnose/nodes/settle.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "read/read_inputs.h"

namespace faultline {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

Digest settle(const Files& files, const std::vector<std::string>& rules = {}) {
  const Knowledge knowledge = Knowledge::load(rules).value();
  const testing::Scratch scratch;
  for (const auto& [name, text] : files) scratch.write(name, text);
  Digest digest = read_inputs(std::vector{scratch.root()}, knowledge).value();
  std::ignore = settle_node_facts(digest, knowledge);
  EXPECT_TRUE(digest.coverage.skipped.empty());
  return digest;
}

// "rule@device", with a minus if it clears.
std::string events_in(const Digest& digest) {
  std::vector<std::string> words;
  for (const Event& event : digest.events) {
    std::string_view rule = event.rule;
    consume(rule, "npu-state.");
    words.push_back(fmt::format("{}{}@{}", event.cleared ? "-" : "", rule, event.who.device.value_or(-1)));
  }
  std::ranges::sort(words);
  return join(words, " ");
}

std::string hccn(const std::string& query, const std::string& output, int device = 2) {
  return fmt::format("/usr/local/Ascend/driver/tools/hccn_tool -i {} -{} -g\n{}\n\n", device, query, output);
}
std::string smi(const std::string& query, const std::string& output) {
  return fmt::format("/usr/local/bin/npu-smi info{}\n{}\n\n", query, output);
}
std::string changes(const std::vector<std::string>& records) {
  std::string output = "[device 2]link up count : 2";
  for (const std::string& record : records)
    output += "\n[device 2]    Mon Mar 10 " + record.substr(0, 8) + " 2025    LINK " + record.substr(9);
  return hccn("link_stat", output);
}

Digest around_a_job(const std::string& earlier, const std::string& later) {
  Files files = {{"worker-0/npu_info_after.txt", "Datetime: 2025-03-10 12:00:00\n\n" + later}};
  if (!earlier.empty())
    files.emplace_back("worker-0/npu_info_before.txt", "Datetime: 2025-03-10 10:00:00.5\r\n" + earlier);
  return settle(files);
}

TEST(DeviceState, JudgesWhatChangedAndWhatStands) {
  const std::string limits = "RxPower High Thres : 3.5 mW\nRxPower Low Thres : 0.14 mW\n";
  const std::string board = smi(" -i 2 -t board", "\tBoard ID : 0x02\n\tPCIe Bus Info : 0000:C1:00.0");
  const std::string card = "c1:00.0 Processing accelerators: Huawei Technologies Co., Ltd. Device d802 (rev ";
  const std::string map =
      smi(" -m", "NPU ID  Chip ID  Chip Logic ID  Chip Name\n1 0 2 Ascend 910B3\n1 1 3 Ascend 910B3\n1 2 - Mcu");
  const auto health = [](const char* status, const char* codes) {
    return smi(" -i 2 -c 0 -t health", fmt::format("\tHealth Status : {}\n\tError Code : {}", status, codes));
  };
  const auto ecc = [](int single, int twice) {
    return smi(" -i 2 -t ecc",
               fmt::format("HBM Single Bit Error Count : {}\nHBM Double Bit Error Count : {}", single, twice));
  };
  struct Case {
    std::string earlier;
    std::string later;
    const char* events;
  };
  const std::vector<Case> cases = {
      {changes({"09:00:09 UP", "09:00:00 DOWN"}), changes({"09:00:09 UP", "09:00:00 DOWN"}), ""},
      {changes({}), changes({"11:00:09 UP", "11:00:00 DOWN"}), "link-flap@2"},
      {changes({}), changes({"11:02:00 UP", "11:00:00 DOWN"}), "-link-down@2 link-down@2"},
      {"", changes({"11:00:00 DOWN"}) + hccn("link", "link status: DOWN"), "link-down@2"},
      {"", hccn("link", "link status: DOWN"), "link-down@2"},
      {hccn("fec", "fec mode: no FEC mode"), hccn("fec", "fec mode: rs FEC mode"), "-no-fec@2 no-fec@2"},
      {"", hccn("net_health", "net health status: Init"), ""},
      {"", hccn("net_health", "net health status: Receive timeout"), "net-unhealthy@2"},
      {"", hccn("optical", "present : present\nRx Power0 : 1.0 mW\nRx Los Flag : 0x0\nTx LoL Flag : NA\n" + limits),
       ""},
      {"", hccn("optical", "Rx Power0 : 1.0 mW\nRx Power1 : 0.01 mW\nRx Los Flag : 0x2\nRx LoL Flag : 0x2\n" + limits),
       "optics-no-lock@2 optics-no-signal@2 optics-power@2"},
      {"", hccn("optical", "present : not present"), "optics-absent@2"},
      {"", hccn("optical", "present : not present") + smi(" -i 2 -t board", "Board ID : 0x31"), ""},
      {"", hccn("ip", "ipaddr:29.0.0.1\nnetmask:255.255.0.0"), ""},
      {"", hccn("ip", "ipaddr:29.0.0.1\nnetmask:255.0.255.0"), "no-address@2"},
      {"", hccn("ip", ""), "no-address@2"},
      {"", hccn("ip", "") + hccn("ip -inet6", "ipv6_address:fd00::2\nprefix_length:64"), ""},
      {"", smi("", "| npu-smi 24.1   Version: 24.1 |"), ""},
      {"", smi("", "dcmi module initialize failed. ret is -8005"), "driver-silent@-1"},
      {health("OK", "NA"), health("Alarm", "80E01801 0BADC0DE"), "health-alarm@2 health-code@2 npu.health-event@2"},
      {health("Warning", "80E01801"), health("Warning", "80E01801"), "old-health-code@2"},
      {health("Warning", "80E01801"), health("OK", "NA"), ""},
      {board, smi(" -i 2 -t board", "Invalid card id."), "card-rejected@2"},
      {smi(" -i 2 -t board", "Invalid card id."), smi(" -i 2 -t board", "Invalid card id."), ""},
      {board + "lspci | grep acce\n" + card + "20)", "lspci | grep acce\n", "card-lost@2"},
      {board + "lspci | grep acce\n" + card + "20)", "lspci | grep acce\n" + card + "ff)", "card-lost@2"},
      {board + "lspci | grep acce\n" + card + "20)", "lspci | grep acce\nbash: lspci: command not found", ""},
      {"", map + smi(" -i 1 -t usages", "HBM Capacity(MB) : 65536\nChip ID : 0\nHBM Capacity(MB) : 60000\nChip ID : 1"),
       "memory-shrunk@3"},
      {ecc(3, 0), ecc(3, 0), ""},
      {ecc(3, 1), ecc(9, 2), "ecc-corrected@2 ecc-uncorrected@2"},
      {"", ecc(3, 1), "ecc-history@2"},
      {hccn("stat", "roce_rx_err_pkt_num:7"), hccn("stat", "roce_rx_err_pkt_num:7"), ""},
      {hccn("stat", "roce_rx_err_pkt_num:7"), hccn("stat", "roce_rx_err_pkt_num:90"), "packet-errors@2"},
      {"", hccn("tls", "dev_id:0, tls switch[1](0:disable, 1:enable)", 0) + hccn("tls", "dev_id:1, tls switch[1]", 1),
       ""},
      {"", hccn("tls", "tls switch[1]", 0) + hccn("tls", "tls switch[1]", 1) + hccn("tls", "tls switch[0]"),
       "tls-differs@2"},
  };
  const Knowledge knowledge = Knowledge::load().value();
  for (const Case& c : cases) {
    const Digest digest = around_a_job(c.earlier, c.later);
    EXPECT_EQ(events_in(digest), c.events) << c.later;
    for (const Event& event : digest.events) EXPECT_NE(knowledge.find(event.rule), nullptr) << event.rule;
  }
}

TEST(DeviceState, PutsLinkChangesOnTheHostsClock) {
  const Digest digest = around_a_job("", hccn("link_stat",
                                              "[devid 2]current time : Mon Mar 10 04:00:07 2025\n"
                                              "[devid 2]    Mon Mar 10 03:10:00 2025    LINK DOWN"));
  EXPECT_EQ(format_time(*digest.events.at(0).quote.time), "2025-03-10 11:10:00");
}

TEST(DeviceState, ReadsVersions) {
  const Digest digest = around_a_job("",
                                     "cat /usr/local/Ascend/driver/version.info\nVersion=24.1\naicpu_version=1.0\n"
                                     "pip list | grep torch\ntorch 2.1.0\ntorch_npu 2.1.0.post8\ntorchvision 0.16");
  std::vector<std::string> versions;
  for (const Attribute& attribute : digest.attributes) versions.push_back(attribute.key + "=" + attribute.value);
  EXPECT_EQ(join(versions, " "), "version.driver=24.1 version.torch=2.1.0 version.torch-npu=2.1.0.post8");
}

TEST(DumpFolders, GiveTimesAndPhysicalDevices) {
  const Digest digest = settle({
      {"worker-0/crash/127.0.0.1-2025-03-10-11:10:00/vmcore-dmesg.txt",
       "[  100.000000] Out of memory: Killed process 77 (java)\n[ 3700.000000] Kernel panic - not syncing: Fatal "
       "exception\n"},
      {"worker-0/hisi_logs/device_info.txt", "devices info:\ndevice-0   4   0   os running\n"},
      {"worker-0/hisi_logs/device-0/20250310110900-123456000/log/kernel.log", "Kernel panic - not syncing: Oops\n"},
  });
  std::vector<std::string> found;
  for (const Event& event : digest.events) {
    found.push_back(fmt::format("{} {}", format_time(event.quote.time.value_or(0)), event.who.device.value_or(-1)));
  }
  EXPECT_EQ(join(found, ", "), "2025-03-10 10:10:00 -1, 2025-03-10 11:10:00 -1, 2025-03-10 11:09:00 4");
}

TEST(SuperPod, JoinsBmcAndSwitchToTheirHostBySerialNumber) {
  const auto dmi = [](const char* serial) {
    return fmt::format(
        "# dmidecode 3.3\nSystem Information\n\tSerial Number: {}\nMemory Device\n\tSerial Number: M111\n", serial);
  };
  const Digest digest = settle({
      {"host/worker-0/dmidecode.txt", dmi("SYS100")},
      {"host/worker-1/dmidecode.txt", dmi("SYS200")},
      {"bmc/worker-0/dump_info/fruinfo.txt",
       "FRU Device Description : Builtin\n System Serial Number : SYS200\nFRU Device Description : Board\n"
       " Board Product Name : IT22SMMB\n Board Serial Number : BRD222\n"},
      {"bmc/worker-0/dump_info/chassis/mdb_info.log", ".ServerIndex\n  type: u\n  value: 17\n"},
      {"lcne/sw-7/slot_1/tempdir/devm_bddrvadp.log", "2025-03-10 11:10:00 [GetCPUTablebar_code]outbuf=BRD222.\n"},
      {"lcne/sw-8/slot_1/tempdir/devm_bddrvadp.log", "2025-03-10 11:10:00 [GetCPUTablebar_code]outbuf=BRD999.\n"},
  });
  std::vector<std::string> found;
  for (const Attribute& attribute : digest.attributes)
    found.push_back(attribute.value + "@" + attribute.quote.node.str());
  EXPECT_EQ(join(found, " "),
            "17@worker-1 SYS200@worker-1 BRD222@worker-1 SYS100@worker-0 SYS200@worker-1 BRD222@worker-1 BRD999@sw-8");
  EXPECT_EQ(join(digest.nodes, " "), "sw-8 worker-0 worker-1");
  EXPECT_EQ(digest.coverage.missing.at(0).where.at(0).node, "lcne/sw-8");
}

TEST(Serving, NamesEachFilesInstanceAndTheEndsOfAFailedLink) {
  const auto table = [](int n) {
    return fmt::format(
        R"(table: {{"status":"completed","server_list":[{{"container_ip":"10.0.0.{0}","device":[{{"device_id":"3","device_ip":"29.0.0.{0}","rank_id":"0"}}]}}]}})",
        n);
  };
  const std::string header = "[2025-03-10 11:10:00.123+08:00] [77] [78] [llm] ";
  const Digest digest = settle({
      {"worker-0/mindie/log/mindie_cluster_log/p0.log", table(1)},
      {"worker-0/mindie/log/debug/mindie-llm_77_1.log",
       header +
           "[INFO] [a.py:1] : local link info: local_device_ip = 29.0.0.1,local_logic_device_id = "
           "0,local_physical_device_id = 3.\n" +
           header + "[ERROR] [a.py:2] : Link from 29.0.0.1 to 29.0.0.2 failed, error code is MIE05E01001B.\n"},
      {"worker-1/mindie/log/mindie_cluster_log/d0.log", table(2)},
      {"worker-1/mindie/log/debug/mindie-server_77_1.log", header + "[INFO] [a.cpp:1] : localIp is 10.0.0.2\n"},
      {"worker-2/vllm-d1-abc_node.log", "2025-03-10 11:10:00,123 - INFO - pod_ip: fd00::17\n"},
  });
  std::vector<std::string> found;
  for (const Attribute& attribute : digest.attributes) {
    if (attribute.key == "job.id") found.push_back(attribute.quote.node.str() + "=" + attribute.value);
    if (attribute.key == "address.device") {
      EXPECT_EQ(attribute.who, (Who{.pid = 77, .rank = 0, .device = attribute.who.device}));
    }
  }
  EXPECT_EQ(join(found, " "), "worker-0=instance-10.0.0.1 worker-1=instance-10.0.0.2 worker-2=vllm-d1");
  ASSERT_EQ(digest.accusations.size(), 1U);
  EXPECT_EQ(digest.accusations[0].subjects.at(0).address, "29.0.0.2");
}

TEST(SiteRules, NameLogsMuteLinesAndSpanThem) {
  const Digest digest =
      settle({{"worker-0/cooler-1.out",
               "at 09/03/2025 11:10:05 cooler: pump 3 alarm 7\ncanary cooler: pump 4 alarm 7, probe failed\n"},
              {"worker-0/train.log", "checkout\nlicence server gone\nretrying\ngiving up\n"}},
             {"tests/samples/rules-format-1.toml"});
  ASSERT_EQ(events_in(digest), "site.licence@-1 site.pump@-1");
  EXPECT_EQ(digest.events[0].source, Source::kHost);
  EXPECT_EQ(digest.events[0].count, 1);
  EXPECT_EQ(format_time(*digest.events[0].quote.time), "2025-03-09 11:10:05");
}

}  // namespace
}  // namespace faultline
