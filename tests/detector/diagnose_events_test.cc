// `faultline diagnose` on the live detector's events, alone and with logs.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/json.h"
#include "base/strings.h"
#include "base/testing/scratch.h"

namespace faultline::testing {
namespace {

// Three nodes with two ranks each. The events are of 2026-12-25 19:00 in Beijing.
void write_events(const Scratch& folder, int node, const std::vector<std::string>& events) {
  std::string lines;
  for (const std::string& event : events) {
    lines += fmt::format(
        R"({{"time":1798196400,{},"observer":"n{}","job":"j","attempt":0,"size":6,"observer_ranks":[{},{}],"utc_offset":28800,"schema":"faultline.event/1"}})"
        "\n",
        event, node, 2 * node, 2 * node + 1);
  }
  folder.write(fmt::format("n{}/events.jsonl", node), lines);
}

Json diagnose(const std::string& path) {
  return parse_json(run_faultline({"diagnose", path, "--format", "json"}).out).value();
}

// Such as "failed hang 3".
std::string gist(const Json& report) {
  const Json& verdict = report["verdict"];
  std::vector<int> ranks;
  for (const Json& culprit : verdict["culprits"].items()) {
    if (const auto rank = culprit["rank"].integer()) ranks.push_back(static_cast<int>(*rank));
  }
  return std::string(
      trim(fmt::format("{} {} {}", verdict["outcome"].string(), verdict["category"].string(), format_ranges(ranks))));
}

const std::string kHung = R"("state":"hung","node":"n1","ranks":[3],"waiting":"0-2,4-5")";
const std::string kLost = R"("state":"lost","node":"n2","ranks":[4,5])";
const std::string kConfirmed = R"("state":"confirmed","node":"n2","ranks":[4,5])";

TEST(DiagnoseEvents, AVerdictThatStandsIsTheReports) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{kHung}, "failed hang 3"},
      {{R"("state":"stopped","node":"n0","ranks":[0])"}, "failed hang 0"},
      {{R"("state":"crashed","node":"n2","ranks":[5],"signal":11)"}, "failed process-crash 5"},
      {{R"("state":"mismatch","node":"n1","ranks":[2],"operation":"allreduce")"}, "failed collective-mismatch 2"},
      {{R"("state":"stuck","node":null,"ranks":[],"waiting":"0-5")"}, "failed hang"},
      {{kHung, R"("state":"resumed","node":"n1","ranks":[3])"}, "inconclusive"},
      {{kHung, R"("state":"started","node":null,"ranks":[])"}, "inconclusive"},
      {{kLost, kConfirmed, R"("state":"unmonitored","node":"n2","ranks":[])"}, "inconclusive"},
  };
  for (const auto& [events, expected] : cases) {
    const Scratch folder;
    for (int node = 0; node < 3; ++node) write_events(folder, node, events);
    EXPECT_EQ(gist(diagnose(folder.root())), expected) << events.back();
  }
}

TEST(DiagnoseEvents, TheMajorityOutweighsANodeThatIsCutOff) {
  const Scratch folder;
  for (const int node : {0, 1}) write_events(folder, node, {kLost, kConfirmed});
  EXPECT_EQ(gist(diagnose(folder.root())), "failed remote 4-5");
  write_events(folder, 2,
               {R"("state":"lost","node":"n0","ranks":[0,1])", R"("state":"partitioned","node":"n2","ranks":[])"});
  EXPECT_EQ(gist(diagnose(folder.root())), "failed network 4-5");
}

TEST(DiagnoseEvents, TheLogsSayWhyTheRankCrashed) {
  const Scratch folder;
  for (int node = 0; node < 3; ++node)
    write_events(folder, node, {R"("state":"crashed","node":"n1","ranks":[2],"status":1)"});
  folder.write("n1/train.log",
               "2026-12-25 18:59:58 step 41 loss 2.31\n"
               "[rank2]: Traceback (most recent call last):\n"
               "[rank2]:   File \"train.py\", line 9, in <module>\n"
               "[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n");
  const Json report = diagnose(folder.root());
  EXPECT_EQ(gist(report), "failed device-memory 2");
  EXPECT_TRUE(contains(report["verdict"]["evidence"].dump(), "n1/events.jsonl"));
  EXPECT_EQ(report["jobs"].items().size(), 1U);
}

TEST(DiagnoseEvents, ReadsVersion1AndSaysWhatItLeftOut) {
  const Json report = diagnose("tests/samples/events-format-1.jsonl");
  EXPECT_EQ(gist(report), "failed hang 3");
  EXPECT_TRUE(contains(report["verdict"]["evidence"].dump(), "load_batch"));
  EXPECT_TRUE(contains(report["coverage"]["skipped"].dump(), "earlier runs (1)"));

  const Scratch folder;
  write_events(folder, 1, {kHung, R"("state":"hu)"});
  EXPECT_TRUE(contains(diagnose(folder.root())["coverage"]["skipped"].dump(), "lines 2, which are damaged"));
}

}  // namespace
}  // namespace faultline::testing
