#include "diagnose/causes/explain.h"

#include <gtest/gtest.h>

#include <deque>

#include "base/strings.h"
#include "diagnose/causes/fault.h"
#include "diagnose/causes/versions.h"

namespace faultline {
namespace {

constexpr Time kStop = 20000 * kDay;

const std::map<std::string, Meaning>& meanings() {
  static const std::map<std::string, Meaning> kMeanings = {
      {"link-down",
       {.category = Category::kNetwork,
        .severity = Severity::kError,
        .scope = Scope::kDevice,
        .causes = {"retries", "timeout"}}},
      {"retries", {.category = Category::kNetwork, .causes = {"timeout"}}},
      {"timeout", {.role = Role::kSymptom}},
      {"card-lost", {.category = Category::kDeviceHardware, .scope = Scope::kDevice, .causes = {"launch-failed"}}},
      {"rumour", {.scope = Scope::kDevice, .causes = {"launch-failed"}, .confirmed = false}},
      {"corrected", {.severity = Severity::kWarning, .scope = Scope::kDevice, .causes = {"card-lost"}}},
      {"launch-failed", {.vague = true}},
      {"oom-kill", {.category = Category::kHostMemory, .scope = Scope::kNode}},
      {"typo", {.category = Category::kUserCode}},
      {"noise", {.role = Role::kHarmless}},
  };
  return kMeanings;
}

struct Line {
  std::string rule;
  std::optional<int> second;  // from when the job stopped
  std::optional<int> device;
  std::optional<int> pid;  // 10 and up are the job's
  std::string node = "a";
  bool cleared = false;
  Captures captures;
  Source source = Source::kHost;
};

Line job(std::string rule, int second, int device = 1) {
  return {.rule = std::move(rule), .second = second, .device = device, .pid = 10 + device, .source = Source::kCann};
}

// Rank 1, process 11 on device 1 of node a, is the culprit; its own fault is the first line that the job wrote.
struct Incident {
  explicit Incident(const std::vector<Line>& lines) {
    for (const Line& line : lines) {
      const std::optional<Time> time = line.second ? std::optional(kStop + *line.second * kSecond) : std::nullopt;
      const Event& event = events.emplace_back(
          Event{.quote = {.file = "log", .line = std::ssize(events) + 1, .time = time, .text = line.rule},
                .source = line.source,
                .rule = line.rule,
                .captures = line.captures,
                .cleared = line.cleared});
      const bool in_job = line.source == Source::kCann;
      const Place place{.kind = PlaceKind::kRank, .node = line.node, .device = line.device, .pid = line.pid};
      occurrences.push_back({&event, &meanings().at(line.rule), place, time, in_job});
      if (in_job && line.pid == 11 && focus.own_fault == nullptr) focus.own_fault = &event;
    }
  }
  [[nodiscard]] Explanation explain() const { return explain_faults(occurrences, focus); }

  std::deque<Event> events;
  std::vector<Occurrence> occurrences;
  NodeSpan span{kStop - 5 * kHour, kStop, kStop + 31 * kMinute};
  Focus focus{.has_job = true,
              .culprits = {{.kind = PlaceKind::kRank, .node = "a", .rank = 1, .device = 1, .pid = 11}},
              .nodes = {{"a", span}, {"b", span}},
              .buses = {{"a", 1, "3b000"}, {"a", 2, "0000:5E:00.0"}}};
};

std::string ids(const Explanation& explanation) {
  std::vector<std::string> steps;
  for (const ChainStep& step : explanation.chain) steps.push_back(step.id);
  return join(steps, " ");
}

TEST(ExplainFaults, ChainsOnlyWherePlaceAndTimeAllow) {
  using enum Confidence;
  struct Case {
    const char* story;
    std::vector<Line> lines;
    const char* chain;
    Confidence confidence;
  };
  const Line retries = job("retries", 0);
  const Line timeout = job("timeout", 1800);
  const Line launch = job("launch-failed", 0);
  const auto up = [](int second) { return Line{.rule = "link-down", .second = second, .device = 1, .cleared = true}; };
  const auto on_bus = [](const char* bus) {
    return Line{.rule = "card-lost", .second = -1, .captures = {{"bus_id", bus}}};
  };
  const std::vector<Case> cases = {
      {"three steps", {{"link-down", -30, 1}, retries, timeout}, "link-down retries timeout", kHigh},
      {"the middle step is kept", {{"link-down", -30, 1}, timeout, retries}, "link-down retries timeout", kHigh},
      {"an impossible order", {{"link-down", 60, 1}, retries, job("timeout", -60)}, "retries", kHigh},
      {"another device", {{"link-down", -30, 2}, retries}, "retries", kHigh},
      {"another node", {{"link-down", -30, 1, {}, "b"}, retries}, "retries", kHigh},
      {"before the job", {{"card-lost", -6 * 3600, 1}, launch}, "launch-failed", kHigh},
      {"the job outlived it", {{"link-down", -3600, 1}, retries}, "retries", kHigh},
      {"cleared in time", {{"link-down", -300, 1}, up(-290), retries}, "retries", kHigh},
      {"cleared too late", {{"link-down", -30, 1}, up(20), retries}, "link-down retries", kHigh},
      {"raised again", {up(-200), {"link-down", -100, 1}, retries}, "link-down retries", kHigh},
      {"joined by bus id", {on_bus("0000:3b:00"), launch}, "card-lost launch-failed", kHigh},
      {"a neighbour's bus id", {on_bus("0000:5e:00"), launch}, "launch-failed", kHigh},
      {"an idle card's bus id", {on_bus("0000:af:00"), launch}, "launch-failed", kHigh},
      {"only an uptime", {{"card-lost"}, launch}, "card-lost launch-failed", kMedium},
      {"an unconfirmed rule", {{"rumour", -1, 1}, launch}, "rumour launch-failed", kMedium},
      {"a warning is no root", {{"corrected", -9, 1}, {"card-lost", -1, 1}, launch}, "card-lost launch-failed", kHigh},
      {"a clear error of its own stands", {{"card-lost", -1, 1}, job("typo", 0)}, "typo", kHigh},
      {"a silent culprit was killed", {{"oom-kill", {}, {}, 11}}, "oom-kill", kHigh},
      {"its line names the pid", {{.rule = "oom-kill", .captures = {{"pid", "11"}}}}, "oom-kill", kHigh},
      {"its line names another device",
       {{.rule = "card-lost", .second = -1, .captures = {{"device", "2"}}}, launch},
       "launch-failed",
       kHigh},
      {"a stranger was killed, who knows when", {{"oom-kill", {}, {}, 7}}, "", kLow},
      {"killed under a container's other pid", {{"oom-kill", -1, {}, 7}}, "oom-kill", kLow},
      {"a silent culprit's card", {{"card-lost", -2, 1}, {"card-lost", -5, 2}}, "card-lost", kHigh},
      {"a card lost in the clean-up", {{"card-lost", 1820, 1}}, "", kLow},
      {"a state read afterwards",
       {{.rule = "card-lost", .second = 7200, .device = 1, .source = Source::kState}, launch},
       "card-lost launch-failed",
       kMedium},
  };
  for (const Case& c : cases) {
    const Explanation explanation = Incident(c.lines).explain();
    EXPECT_EQ(ids(explanation), c.chain) << c.story;
    EXPECT_EQ(explanation.confidence, c.confidence) << c.story;
  }
}

TEST(ExplainFaults, FindsTheLinkAtTheOtherEndByItsOwnClock) {
  Incident incident({{"link-down", 8 * 3600 - 20, 4, {}, "b"}, job("retries", 0)});
  incident.focus.culprits.push_back({.kind = PlaceKind::kRank, .node = "b", .rank = 12, .device = 4});
  incident.focus.nodes["b"] = {kStop, kStop + 8 * kHour, kStop + 9 * kHour};
  EXPECT_EQ(ids(incident.explain()), "link-down retries");
}

TEST(ExplainFaults, ListsTheRootFirstAndEverythingElseAfterIt) {
  const Explanation explanation = Incident({{"noise", 0},
                                            {"link-down", -900, 3},
                                            {"link-down", -800, 3, {}, "a", true},
                                            {"oom-kill", -7 * 3600},
                                            job("timeout", 1800, 2),
                                            job("timeout", 1800, 3),
                                            {"card-lost", -10, 5, {}, "b"},
                                            job("typo", 0)})
                                      .explain();
  std::vector<std::string> listed;
  for (const Finding& finding : explanation.findings) listed.push_back(finding.id);
  ASSERT_EQ(join(listed, " "), "typo card-lost timeout oom-kill link-down noise");
  EXPECT_EQ(explanation.findings[2].where.size(), 2U);
  EXPECT_TRUE(explanation.findings[3].summary.en.ends_with("(before this job began)"));
  EXPECT_TRUE(explanation.findings[4].cleared);
}

TEST(ExplainFaults, WithNoJobLeadsWithTheWorstFaultThatStands) {
  const auto port = [](const char* key, int second, bool cleared) {
    return Line{.rule = "link-down", .second = second, .cleared = cleared, .captures = {{"key", key}}};
  };
  Incident incident({{"corrected", 0, 1}, port("p1", 1, false), port("p2", 2, false), port("p2", 3, true)});
  incident.focus = {};
  EXPECT_EQ(incident.explain().root, 1U);
}

TEST(ExplainFaults, AJobThatDidNotFailHasNoRoot) {
  Incident incident({{"card-lost", -1, 1}});
  incident.focus.failed = false;
  EXPECT_FALSE(incident.explain().root);
  EXPECT_EQ(incident.explain().findings.size(), 1U);
}

TEST(ExplainFaults, FoldsManyRanksOfOneMergedLog) {
  std::vector<Line> lines = {{"link-down", -30, 1}, job("retries", 0)};
  for (int i = 0; i < 20000; ++i) lines.push_back({"timeout", 1800, {}, 100 + i, "a", false, {}, Source::kCann});
  const Explanation explanation = Incident(lines).explain();
  ASSERT_EQ(explanation.findings.size(), 3U);
  EXPECT_EQ(explanation.findings.back().where.size(), 20000U);
}

TEST(PlainBusId, KnowsEverySpelling) {
  for (const char* id : {"0000:3B:00.0", "00000000:3b:00.1", "0000:3b:00", "3b:00.0", "3b000"}) {
    EXPECT_EQ(plain_bus_id(id), "3b:00") << id;
  }
}

TEST(CompareVersions, NamesTheNodeThatDiffers) {
  const auto has = [](const char* node, const char* key, const char* value) {
    return Attribute{.quote = {.node = node}, .key = key, .value = value};
  };
  const std::vector<Attribute> attributes = {has("a", "version.driver", "24.1"), has("b", "version.driver", "23.0"),
                                             has("c", "version.driver", "24.1"), has("a", "version.cann", "8.0"),
                                             has("b", "version.cann", "8.0"),    has("b", "tls", "on")};
  const Versions versions = compare_versions(attributes);
  ASSERT_EQ(versions.findings.size(), 1U);
  EXPECT_EQ(versions.findings[0].where, std::vector<Place>{{.node = "b"}});
  ASSERT_EQ(versions.section->lines.size(), 2U);
  EXPECT_EQ(versions.section->lines[1].en, "driver: 24.1; 23.0 on node b");
}

}  // namespace
}  // namespace faultline
