#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "live/collect/cluster/wire.h"
#include "live/collect/collector.h"
#include "live/collect/find/batch_script.h"
#include "live/collect/find/sharing.h"
#include "live/collect/other_jobs.h"
#include "live/collect/redactor.h"
#include "read/digest/digest_file.h"
#include "read/fabric/load.h"
#include "read/own/collection_facts.h"

namespace faultline::collect {
namespace {

using Strings = std::vector<std::string>;

const Knowledge& built_in_rules() {
  static const Knowledge kRules = *Knowledge::load();
  return kRules;
}

TEST(Since, ReadsAgesAndDates) {
  const Instant noon = *to_time({2025, 3, 10, 12});
  EXPECT_EQ(parse_instant("90m", noon), noon - 90 * kMinute);
  EXPECT_EQ(parse_instant("2025-03-10T20:00:00+08:00", 0), noon);
  EXPECT_EQ(parse_instant("2025-03-10 12:00Z", 0), noon);
  EXPECT_EQ(local_time(*parse_instant("2025-03-10", 0)), noon - 12 * kHour);
  for (const char* wrong : {"", "12", "-1h", "2025-13-01", "Mar 10 11:00:00"})
    EXPECT_FALSE(parse_instant(wrong, noon)) << wrong;
}

TEST(Since, CutsALogToItsWindow) {
  const Instant ten = *to_time({2025, 1, 1, 10});
  const auto cut = [&](std::string_view text, Instant until) {
    MemorySource source(text);
    return lines_within(source, {ten, until}, 0, ten + 2 * kHour);
  };
  const char* log =
      "Jun  1 10:30:00 n1 kernel: last summer\nDec 31 10:30:00 n1 kernel: last year\n  its trace\n"
      "Jan  1 10:30:00 n1 kernel: ours\n  our trace\nJan  1 12:00:00 n1 kernel: the next job's\n";
  EXPECT_EQ(cut(log, ten + kHour), (LineRange{4, 5}));
  EXPECT_EQ(cut(log, kNever), LineRange{.first = 4});
  EXPECT_EQ(cut(log, ten + kMinute), (LineRange{1, 0}));
  EXPECT_EQ(cut("banner\n2025-01-01 10:30:00 ours\n", kNever), LineRange{});
  EXPECT_EQ(cut("2024-12-01 10:30:00 old\nunstamped, and new\n", kNever), LineRange{.first = 2});
  EXPECT_EQ(cut("no time at all\n", kNever), std::nullopt);
  EXPECT_EQ(zone_of_log(ten + 8 * kHour - kSecond, ten), 8 * kHour);
  EXPECT_EQ(zone_of_log(ten - 5 * kHour - kSecond, ten), -5 * kHour);
}

TEST(Slurm, ReadsTheControllerAndTheAccounting) {
  const std::string record =
      "JobId=12 ArrayJobId=9 ArrayTaskId=3 JobName=a NodeList=x\n   UserId=li(1001) GroupId=li(1001)\n"
      "   JobState=TIMEOUT Reason=TimeLimit\n   StartTime=100 EndTime=200\n   ReqNodeList=(null)\n   NodeList=n[1-2]\n"
      "   WorkDir=/my work\n   StdErr=/my work/o\n   StdOut=/my work/o\n\n";
  const std::optional<SlurmJob> job = parse_scontrol_job(record, "9_3");
  ASSERT_TRUE(job);
  EXPECT_EQ(std::tie(job->id, job->nodes, job->outputs), std::tuple("12", Strings{"n1", "n2"}, Strings{"/my work/o"}));
  EXPECT_EQ(std::tie(job->uid, job->window.until), std::tuple(1001, 201 * kSecond));
  EXPECT_FALSE(parse_scontrol_job(record, "9"));

  const std::optional<SlurmJob> requeued = parse_sacct_job(
      "7|NODE_FAIL|100|200|0|1:0|n[1-2]|/a\n7|CANCELLED by "
      "0|300|400|0|0:0|n3|/a|b\n7|PENDING|Unknown|Unknown|0|0:0|None assigned|/a\n",
      "7");
  ASSERT_TRUE(requeued);
  EXPECT_EQ(std::tie(requeued->state, requeued->nodes, requeued->folder),
            std::tuple("CANCELLED", Strings{"n3"}, "/a|b"));
}

TEST(Places, FollowFromABatchScript) {
  const char* script = R"x(#!/bin/bash
#SBATCH --log-dir=/not/this
OUT="${SCRATCH:-/scratch}/run $SLURM_JOB_ID"   # where all goes
export ASCEND_PROCESS_LOG_PATH=$OUT/$(hostname)/cann NCCL_DEBUG_FILE=~/nccl.%h.%p
export TORCH_FR_DUMP_TEMP_FILE=$UNKNOWN/dump_ MINDIE_LOG_PATH=$(date +%s)
cd sub
srun faultline run --out events -- torchrun \
  --log-dir=tr train.py -o model 2>&1 | tee -a all.log
)x";
  for (const char* line_end : {"\n", "\r\n"}) {
    std::string text;
    for (const std::string_view line : split(script, '\n')) text.append(line).append(line_end);
    Strings patterns;
    for (const LogPlace& place : places_in_script(text, {.id = "7", .folder = "/w"}, {.home = "/h"}))
      patterns.push_back(place.pattern);
    EXPECT_EQ(patterns, (Strings{"/scratch/run 7/{node}/cann", "/h/nccl.{node}.[0-9]*", "/w/sub/all.log",
                                 "/w/sub/events/{node}", "/w/sub/tr"}));
  }
}

TEST(Owners, KnowANodeByAWordOfThePath) {
  Owners owners;
  for (const char* node : {"n1", "n10", "n1-ib"}) owners.add(node, node);
  const auto owner = [&](const char* path) { return owners.named_in(path) != nullptr ? *owners.named_in(path) : ""; };
  EXPECT_EQ((Strings{owner("/a/n10/x"), owner("/a/train-n1.log"), owner("/n1-ib/x"), owner("/run1/n100")}),
            (Strings{"n10", "n1", "n1-ib", ""}));
}

class CannFolder : public ::testing::Test {
 protected:
  void write(const std::string& name, Duration age) const {
    const timespec time{.tv_sec = (now_ - age) / kSecond};
    const std::array<timespec, 2> times = {time, time};
    const std::string path = scratch_.write(name + "_20250101000000000.log", "line\n");
    if (age > 0) ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
  }

  [[nodiscard]] Strings chosen(JobScope scope) const {
    scope.window.since = now_ - kHour;
    std::vector<Skipped> skipped;
    Strings names;
    for (const LogFile& file : job_files_in(scratch_.root(), {LogKind::kCann}, scope, {}, skipped)) {
      names.emplace_back(before(file.name, "_"));
    }
    return names;
  }

  testing::Scratch scratch_;
  Instant now_ = instant_now();
};

TEST_F(CannFolder, AProcessIsTheJobsOrNotAsAWhole) {
  write("run/plog/plog-1", 2 * kHour);  // long over
  write("run/plog/plog-2", 2 * kHour);  // began before the job, and failed during it
  write("debug/plog/plog-2", 0);
  write("run/plog/plog-3", 0);
  write("run/plog/plog-4", 0);  // still runs, in another job
  EXPECT_EQ(chosen({.is_one_job = true, .other_jobs_pids = {4}}), Strings{"run/plog/plog-3"});
  EXPECT_EQ(chosen({}), (Strings{"debug/plog/plog-2", "run/plog/plog-2", "run/plog/plog-3", "run/plog/plog-4"}));
}

TEST(OtherJobs, ThatRanBesideTheJobAreDropped) {
  Digest digest;
  const auto add = [&](int pid, const char* communicator, Time first, Time last) {
    Quote quote{.node = "n1", .file = fmt::format("n1/run/plog/plog-{}_20250101000000000.log", pid), .time = first};
    digest.members.push_back({.who = {.pid = pid}, .quote = quote, .alias = communicator, .joined = first});
    digest.lives.push_back({{.pid = pid}, quote});
    quote.time = last;
    digest.lives.push_back({{.pid = pid}, quote});
  };
  for (const int pid : {1, 2}) add(pid, "ours", 10, 20);
  for (const int pid : {3, 4}) add(pid, "beside", 12, 18);
  for (const int pid : {5, 6}) add(pid, "our next attempt", 30, 40);
  drop_other_jobs(digest);
  EXPECT_EQ(digest.members.size(), 6U) << "the launcher names nobody";
  digest.lives.push_back({{.pid = 1}, {.file = "slurm-7.out"}, Change::kExited});
  drop_other_jobs(digest);
  std::vector<int> pids;
  for (const Member& member : digest.members) pids.push_back(*member.who.pid);
  EXPECT_EQ(pids, (std::vector{1, 2, 5, 6}));
  EXPECT_EQ(digest.coverage.skipped.size(), 1U);
}

std::string redacted(std::string_view text) {
  Redactor redactor("secret", built_in_rules());
  redactor.add_host("atlas07.hpc.corp.example");
  redactor.add_host("master");
  redactor.learn(text);
  return redactor.hide(text);
}

TEST(Redaction, Hides) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"identifier[10.38.0.11%bond0_60000]", "10.38.0.11"},
      {"group_10.38.0.11_1, from 10.38.0.11.51234.", "10.38.0.11"},
      {"to [2001:db8::7]:29500", "db8"},
      {"gid fe80:0000:0000:0000:0202:c9ff:fe00:0001: down", "c9ff"},
      {"mac:B8:3F:D2:01:02:03 and b83f-d201-0203", "02:03"},
      {"peer ATLAS12.hpc.corp.example lost", "ATLAS12"},
      {"see wiki.hpc.corp.example", "corp"},
      {"nodes atlas[01-16] and train_atlas3.log", "atlas"},
      {"\x1b[32matlas07\x1b[0m {\"m\":\"x\\natlas07\"}", "atlas"},
      {"  host      : zeus.lab.example (x)\nzeus went away", "zeus"},
      {"  host      : 3f9c1d20ab77", "3f9c"},
      {"bigbox:11:12 [0] NCCL INFO x", "bigbox"},
      {"Mar 10 11:10:00 master kernel: x", "master"},
      {"tcp://trainer-master-0:29500", "trainer-master"},
      {"File \"/home/wangfang/a.py\"\nwangfang_run", "wangfang"},
      {"[lilei@atlas07 ~]$ mail han.meimei@corp2.com", "lilei"},
      {"mail han.meimei@corp2.com", "meimei"},
      {"mail han.meimei@corp2.com", "corp2"},
      {"https://bob:hunter2@git.example/x", "hunter2"},
      {"{\"password\": \"two words\"}", "words"},
      {"WANDB_API_KEY=0123abcd AWS_SECRET_ACCESS_KEY=0123abcd", "0123"},
      {"'--hf-token', 'abc123' --token abc123", "abc123"},
      {"Authorization: Basic Ym9iOng=", "Ym9i"},
      {"using hf_ABCDEFGHIJKLMNOPQRSTUV", "ABCD"},
      {"-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAxyzxyz\n-----END RSA PRIVATE KEY-----", "MIIE"},
  };
  for (const auto& [text, secret] : cases) {
    const std::string hidden = redacted(text);
    EXPECT_FALSE(contains(hidden, secret)) << hidden;
    EXPECT_EQ(std::ranges::count(hidden, '\n'), std::ranges::count(std::string_view(text), '\n')) << hidden;
  }
}

TEST(Redaction, LeavesWhatNamesNobody) {
  for (const char* text :
       {"2025-02-17-09:35:47.899.461 [runtime.cc:3921] c10::Error std::bad_alloc",
        "EJ0001: 2024-06-11 x\n[default0]:2026-12-25 y, memcpy@GLIBC_2.14", "127.0.0.1 0.0.0.0 netmask:255.255.0.0 ::1",
        "Version=24.1.0.3 7.5.0.1.220 torch==2.1.0.1",
        "0000:3b:00.0 0002:c903:000e:0b72 123e4567-e89b-12d3-a456-426614174000",
        "tokens: 123456789 eos_token: </s> token_id=15164300", "the master rank lost root; https://pytorch.org/docs"}) {
    EXPECT_EQ(redacted(text), text);
  }
}

TEST(Redaction, KeepsAddressesApartAndSubnetsTogether) {
  Pseudonyms one("secret");
  Pseudonyms same("secret");
  Pseudonyms other("another");
  std::set<std::string> addresses;
  std::set<std::string> subnets;
  for (int i = 0; i < 1024; ++i) {
    const std::string address = one.hide_addresses(fmt::format("10.1.{}.{}", i / 256, i % 256));
    addresses.insert(address);
    subnets.insert(address.substr(0, address.rfind('.')));
  }
  EXPECT_EQ(std::pair(addresses.size(), subnets.size()), std::pair(1024UL, 4UL));
  EXPECT_EQ(same.hide_addresses("10.1.3.7"), one.hide_addresses("10.1.3.7"));
  EXPECT_NE(other.hide_addresses("10.1.3.7"), one.hide_addresses("10.1.3.7"));
  EXPECT_EQ(one.hide_addresses("2001:db8::7"), one.hide_addresses("2001:0DB8:0:0:0:0:0:7"));
}

TEST(Wire, KeepsWhatCameBeforeALostLine) {
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 20'000) text += std::to_string(random());
  const std::string lines = reply_lines(text);
  for (const std::size_t lost : {std::size_t{5}, std::string::npos}) {
    Reply reply;
    for (std::size_t number = 0; const std::string_view line : split(lines, '\n')) {
      reply.take("a banner");
      if (number++ != lost) reply.take(line);
    }
    const std::string got = gunzip(reply.packed);
    EXPECT_TRUE(reply.ended && !got.empty() && text.starts_with(got));
    EXPECT_EQ(reply.is_broken, lost == 5);
    EXPECT_EQ(got == text, lost != 5);
  }
}

// Stand-ins for the tools, and a copy of /sys.
class FakeNode : public ::testing::Test {
 protected:
  void SetUp() override { ::setenv("PATH", scratch_.path("bin").c_str(), 1); }
  void TearDown() override { ::setenv("PATH", path_.c_str(), 1); }

  void tool(const std::string& name, const std::string& script) const {
    ::chmod(scratch_.write("bin/" + name, "#!/bin/sh\n" + script).c_str(), 0755);
  }
  [[nodiscard]] Digest collected() const {
    const Request request{.scope = {.window = {.since = instant_now() - kHour}, .is_one_job = true, .uid = 54321}};
    return collect_node(request, built_in_rules(), {.node = "gpu07", .root = scratch_.root()})->digest;
  }

  testing::Scratch scratch_;
  std::string path_ = std::getenv("PATH");
};

TEST(AdapterList, OfVersion1IsRead) {
  Coverage coverage;
  const auto dumps = fabric::load_dumps(Strings{"tests/samples/adapters-format-1.txt"}, coverage);
  ASSERT_TRUE(dumps && dumps->size() == 1 && dumps->front().adapters.size() == 1);
  const fabric::AdapterRecord& adapter = dumps->front().adapters.front();
  EXPECT_EQ(fmt::format("{} {} {:x} {}", adapter.host, adapter.device, adapter.guid, fabric::format_pci(*adapter.pci)),
            "gpu07 mlx5_0 e09d730300859464 0000:3b:00.0");
}

TEST_F(FakeNode, GivesFabricItsAdaptersAndNeighbours) {
  scratch_.write("sys/class/infiniband/mlx5_0/node_guid", "e09d:7303:0085:9464\n");
  scratch_.write("sys/class/infiniband/mlx5_0/device/uevent", "DRIVER=mlx5_core\nPCI_SLOT_NAME=0000:3b:00.0\n");
  scratch_.write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
  tool("lldpctl",
       "echo lldp.eth2.chassis.mac=00:11:22:33:44:55; echo lldp.eth2.chassis.name=leaf-9; echo "
       "lldp.eth2.port.ifname=swp7");
  const Strings paths = {
      scratch_.write("gpu07.digest", to_digest_text(collected())),
      scratch_.write("cables.txt",
                     "Switch\t36 \"S-2c5eab0300c26540\"\t\t# \"leaf-1\" enhanced port 0 lid 1 lmc 0\n"
                     "[1]\t\"H-e09d730300859464\"[1](e09d730300859464) \t\t# \"gpu07 HCA-1\" lid 5 4xHDR\n")};
  const Result<fabric::Survey> survey = fabric::load_survey(paths);
  ASSERT_TRUE(survey);
  std::set<std::string> seen;
  for (const fabric::Port& port : survey->topology.ports()) {
    const fabric::Node& node = survey->topology.node(port.node);
    if (node.host == "gpu07") seen.insert(port.pci ? fabric::format_pci(*port.pci) : node.device);
  }
  EXPECT_EQ(seen, (std::set<std::string>{"0000:3b:00.0", "eth2"}));
}

TEST_F(FakeNode, ThatRestartedDuringTheJobSaysSo) {
  for (const auto& [age, reboots] : {std::pair{kMinute, 1U}, {kDay, 0U}}) {
    scratch_.write("proc/stat", fmt::format("cpu 1\nbtime {}\n", (instant_now() - age) / kSecond));
    Digest digest = collected();
    EXPECT_EQ(take_collection(digest).reboots.size(), reboots);
  }
}

TEST_F(FakeNode, AsksEachDeviceAndTakesNoRefusalForAFault) {
  tool("npu-smi", R"(case "$*" in
"info") echo "| npu-smi 24.1  Version: 24.1 |" ;;
"info -m") printf 'NPU ID  Chip ID  Chip Logic ID  Chip Name\n0 0 0 Ascend 910B3\n0 1 - Mcu\n1 0 1 Ascend 910B3\n' ;;
"info -i 1 -c 0 -t health") printf 'Health Status : Alarm\nError Code : 80E01801\n' ;;
*health) echo "Health Status : OK" ;;
esac)");
  tool("hccn_tool", R"(case "$*" in
"-i 1 -lldp -g") printf 'Chassis ID TLV\n\tMAC: 00:11:22:33:44:55\nPort ID TLV\n\tIfname: 400GE1/0/7\n' ;;
*) echo "Permission denied" >&2; exit 1 ;;
esac)");
  const Digest digest = collected();
  Strings faults;
  for (const Attribute& one : digest.attributes) {
    if (one.key.starts_with("state.check") && one.value != "ok")
      faults.push_back(fmt::format("{} {}", one.who.device.value_or(-1), one.value));
  }
  EXPECT_EQ(faults, Strings{"1 Alarm"});
  ASSERT_EQ(digest.links.size(), 1U);
  EXPECT_EQ(digest.links[0].near.host + " " + digest.links[0].near.device, "gpu07 device 1");
  EXPECT_TRUE(std::ranges::any_of(digest.coverage.skipped,
                                  [](const Skipped& one) { return contains(one.reason.en, "denied"); }));
}

}  // namespace
}  // namespace faultline::collect
