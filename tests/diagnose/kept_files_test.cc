// Files that people have renamed, annotated or saved again give the verdict of the originals.
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

// The report on a hung job's flight-recorder dumps alone, each kept as `name` and `text`, in which {} is its rank and
// its content.
Json diagnose_dumps(const Incident& incident, const char* name, const char* text = "{}") {
  const Scratch kept;
  for (const std::string& path : incident.files()) {
    if (!contains(path, "trace_rank_")) continue;
    const std::string dump = incident.scratch.read("logs/" + path);
    kept.write(fmt::format(fmt::runtime(name), before(after(path, "trace_rank_"), ".")),
               fmt::format(fmt::runtime(text), dump));
  }
  kept.write("notes.txt", "nothing\n");
  return diagnose({kept.root()});
}

const sim::Scenario kHangWithDumps = {.library = sim::Library::kNccl, .seed = 3, .dumps = true};

TEST(KeptDumps, AreOfTheSameRanksUnderOtherNames) {
  const Incident incident(kHangWithDumps);
  for (const char* name : {"trace_rank_{}", "nccl_trace_rank_{}_gpu01.json", "trace_rank_{} (1).json",
                           "dump_{}_2025-03-10", "dump_{}_4711", "rank_{}/gpu01.json", "dump_{}_1", "job_4711_trace_{}",
                           "exp1_{}", "lora_rank2_trace_{}", "rank_{}/fr_v2.json", "rank_{}/dump_1"}) {
    const Answer answer = answer_of(diagnose_dumps(incident, name));
    EXPECT_TRUE(std::ranges::equal(answer.ranks, incident.truth.ranks)) << name << ": " << answer.text();
  }
}

// Two nodes of two ranks, each with dumps numbered 0 and 1. Rank 3 is a collective behind.
Json diagnose_dumps_by_node(bool has_node_groups) {
  const Scratch kept;
  for (int rank = 0; rank < 4; ++rank) {
    const std::string node_group = fmt::format(R"(, "{}": {{"ranks": "[{}, {}]"}})", 1 + rank / 2, rank & 2, rank | 1);
    kept.write(
        fmt::format("gpu0{}/trace_rank_{}", rank / 2, rank % 2),
        fmt::format(R"({{"pg_config": {{"0": {{"ranks": "[0, 1, 2, 3]"}}{}}}, "entries": [{{"process_group": ["0"],)"
                    R"("profiling_name": "nccl:all_reduce", "collective_seq_id": {}, "state": "{}"}}]}})",
                    has_node_groups ? node_group : "", rank == 3 ? 6 : 7, rank == 3 ? "completed" : "started"));
  }
  kept.write("notes.txt", "nothing\n");
  return diagnose({kept.root()});
}

TEST(KeptDumps, NumberedWithinEachNodeTakeTheirRanksFromTheirGroupsOrAreListed) {
  const Answer answer = answer_of(diagnose_dumps_by_node(true));
  EXPECT_TRUE(std::ranges::equal(answer.ranks, std::vector{3})) << answer.text();
  const Json open = diagnose_dumps_by_node(false);
  EXPECT_TRUE(answer_of(open).ranks.empty());
  EXPECT_EQ(open["coverage"]["skipped"].items().size(), 4U);
  EXPECT_TRUE(contains(open["coverage"]["skipped"].dump(), "start again on each node"));
}

std::string above_dump(std::string_view line, int count) {
  std::string text;
  while (count-- > 0) text += line;
  return text + "{}";
}

TEST(KeptDumps, AreListedBelowALongLog) {
  const std::string text = above_dump("a line of something else, which is no comment\n", 300);
  const Json report = diagnose_dumps(Incident(kHangWithDumps), "trace_rank_{}", text.c_str());
  EXPECT_TRUE(contains(report["coverage"]["skipped"].dump(), "stand among other text"));
}

TEST(KeptDumps, AreReadBelowAHeading) {
  const Incident incident(kHangWithDumps);
  const Json plain = diagnose_dumps(incident, "trace_rank_{}");
  const std::string long_comment = above_dump("# one of many lines of remarks about this dump here\n", 200);
  for (const char* text :
       {"# from gpu01\n{}", "// one\r\n\r\n// two\r\n{}\r\n", "```json\n{}\n```\n", "root@gpu01:~# cat trace\n{}",
        "$ cat trace\n{}[root@gpu01 ~]# ", "{}\nroot@gpu01:~# exit\nlogout\n", long_comment.c_str()}) {
    const Json report = diagnose_dumps(incident, "trace_rank_{}", text);
    EXPECT_EQ(report["verdict"].dump(1), plain["verdict"].dump(1)) << text;
    EXPECT_EQ(report["coverage"]["skipped"].dump(), "[]") << text;
  }
}

TEST(KeptLogs, OfSingleRanksAreOneJobUnderNamesLikeThoseOfJobs) {
  for (const char* name : {"job_4711_{}.log", "exp1_{}.log"}) {
    const Scratch kept;
    for (int rank = 0; rank < 4; ++rank) {
      kept.write(fmt::format(fmt::runtime(name), rank),
                 fmt::format("[rank{0}]: 2025-03-10 10:00:01 step 1 loss 2.5\n[rank{0}]: {1}\n", rank,
                             rank == 2 ? "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
                                       : "2025-03-10 10:00:02 step 2 loss 2.4"));
    }
    EXPECT_EQ(diagnose({kept.root()})["jobs"].items().size(), 1U) << name;
  }
}

TEST(KeptTables, HaveNoRankInTheirTotalsAndListCellsThatAreNoNumbers) {
  std::string rows = "ts,step,rank,step_ms\n";
  for (int row = 0; row < 40; ++row) rows += fmt::format("{},{},{},900\n", 1741600000 + row / 4, 1 + row / 4, row % 4);
  const auto report_with = [&](const char* row) {
    const Scratch kept;
    kept.write("steps.csv", rows + row);
    return diagnose({kept.root()});
  };
  const Json plain = report_with("");
  for (const char* total :
       {",220,60,12000", "Итого,220,60,36000", "Total général,200,54,32400", "1741600010,220,60,1"}) {
    const Json report = report_with(total);
    EXPECT_EQ(report["verdict"].dump(1), plain["verdict"].dump(1)) << total;
    EXPECT_EQ(report["coverage"]["skipped"].dump(), "[]") << total;
  }
  EXPECT_TRUE(contains(report_with("最大,10,3,900")["coverage"]["skipped"].dump(), "line 42 was left out"));
  for (const char* row : {"1741600010,11,0,#REF!", "#REF!,11,0,900", "1741600010,11,0,Err:502"})
    EXPECT_TRUE(contains(report_with(row)["coverage"]["skipped"].dump(), "no numbers")) << row;
  EXPECT_EQ(report_with("1741600010,11,0,N/A")["coverage"]["skipped"].dump(), "[]");
}

TEST(KeptDigests, AreReadBelowALoginBanner) {
  const Incident incident({});
  const std::string path = incident.scratch.path("all.digest");
  ASSERT_EQ(run_faultline({"clean", incident.folder(), "-o", path}).status, 0);
  const Json report = diagnose({"-"}, "Welcome to gpu01\nLast login: today\n" + incident.scratch.read("all.digest"));
  EXPECT_EQ(report.dump(1), diagnose({path}).dump(1));
}

}  // namespace
}  // namespace faultline::testing
