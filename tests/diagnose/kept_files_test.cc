// Files that people have renamed, annotated or saved again give the verdict of the originals.
#include <gtest/gtest.h>

#include <algorithm>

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
                           "dump_{}_2025-03-10", "dump_{}_4711", "rank_{}/gpu01.json"}) {
    const Answer answer = answer_of(diagnose_dumps(incident, name));
    EXPECT_TRUE(std::ranges::equal(answer.ranks, incident.truth.ranks)) << name << ": " << answer.text();
  }
  EXPECT_TRUE(contains(diagnose_dumps(incident, "dump_{}_1")["coverage"]["skipped"].dump(), "could mean 1,5"));
}

TEST(KeptDumps, AreReadBelowAHeading) {
  const Incident incident(kHangWithDumps);
  const Json plain = diagnose_dumps(incident, "trace_rank_{}");
  for (const char* text :
       {"# from gpu01\n{}", "// one\r\n\r\n// two\r\n{}\r\n", "```json\n{}\n```\n", "root@gpu01:~# cat trace\n{}"}) {
    const Json report = diagnose_dumps(incident, "trace_rank_{}", text);
    EXPECT_EQ(report["verdict"].dump(1), plain["verdict"].dump(1)) << text;
    EXPECT_EQ(report["coverage"]["skipped"].dump(), "[]") << text;
  }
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
