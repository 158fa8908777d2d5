#include "knowledge/knowledge.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "knowledge/check.h"
#include "knowledge/import.h"
#include "knowledge/lookup.h"
#include "knowledge/pattern_literals.h"
#include "knowledge/rule_writer.h"

namespace faultline {
namespace {

constexpr const char* kSite = "tests/samples/rules-format-1.toml";

Knowledge load_text(std::string_view text, std::vector<Error>& mistakes) {
  const testing::Scratch scratch;
  return Knowledge::load_leniently(std::vector{scratch.write("site.toml", text)}, mistakes);
}

Knowledge site() { return Knowledge::load(std::vector<std::string>{kSite}).value(); }

// "id capture=value" for each rule that is not built in, tried as the scanner would.
std::string found(const Knowledge& knowledge, std::string_view line, std::string_view level = "",
                  const std::string& around = "", Source source = Source::kService) {
  std::vector<std::size_t> candidates;
  for (const Trigger& trigger : knowledge.triggers(source)) {
    if (contains(line, trigger.literal) && !knowledge.rules()[trigger.rule].built_in)
      candidates.push_back(trigger.rule);
  }
  std::vector<std::string> words;
  for (const Match& match : knowledge.match(line, level, candidates, [&](std::size_t) { return around; })) {
    words.push_back((match.cleared ? "-" : "") + match.rule->id);
    for (const auto& [name, value] : match.captures) words.push_back(fmt::format("{}={}", name, value));
  }
  return join(words, " ");
}

TEST(Knowledge, MatchesLines) {
  const Knowledge knowledge = site();
  struct Case {
    const char* line;
    const char* level;
    const char* found;
  };
  const std::vector<Case> cases = {
      {"cooler: pump 3 alarm 0x1F", "", "site.pump code=0x1F key=3"},
      {"cooler: \xff\xfe pump 3 \xff alarm 7", "", "site.pump code=7 key=3"},
      {"alarm 7 cooler: pump 3", "", "site.cooler"},
      {"cooler: pump 3 alarm 7 (drill)", "", "site.cooler"},
      {"cooler: pump 3 alarm 7 is over", "", "-site.pump key=3"},
      {"cooler: pump 3 alarm 7", "ERROR", "site.pump code=7 key=3"},
      {"cooler: pump 3 alarm 7", "INFO", ""},
      {"cooler: pump 3 alarm 7", "WARNING", "site.cooler"},
      {"Cooler: pump 3 alarm 7", "", ""},
  };
  for (const Case& c : cases) EXPECT_EQ(found(knowledge, c.line, c.level), c.found) << c.line;
  EXPECT_EQ(found(knowledge, "licence server gone", "", "checkout\nlicence server gone\ngiving up"), "site.licence");
  EXPECT_EQ(found(knowledge, "licence server gone", "", "licence server gone\ncheckout\ngiving up"), "");
}

TEST(Knowledge, FillsRowsAndKnowsFormerIds) {
  const Knowledge knowledge = site();
  const Meaning row = *knowledge.meaning("site.old-pump", {{"code", "1f"}, {"key", "3"}});
  EXPECT_EQ(row.title.in(Language::kChinese), "Pump 3 is dry");
  EXPECT_EQ(row.action, Action::kDrainNode);
  EXPECT_EQ(row.codes, std::vector<std::string>{"Pump 1f"});
  EXPECT_EQ(row.advice.at(0).en, "Run pumpctl ${HOME} <node>.");
  EXPECT_TRUE(knowledge.meaning("site.pump", {})->codes.empty());
  EXPECT_FALSE(knowledge.meaning("site.nothing", {}));
}

TEST(Knowledge, MutesLinesAndRules) {
  const Knowledge knowledge = site();
  EXPECT_TRUE(knowledge.is_muted("probe failed, says the canary"));
  EXPECT_FALSE(knowledge.is_muted("probe failed"));
  EXPECT_EQ(knowledge.meaning("site.licence", {})->role, Role::kHarmless);
  EXPECT_NE(knowledge.fingerprint(), Knowledge::load()->fingerprint());
}

TEST(Knowledge, ReportsEachMistakeWithItsLineAndAHint) {
  struct Case {
    std::string text;
    const char* expected;
  };
  const std::string rule = "format = 1\n[[rule]]\nid = 'a.b'\ntitle = 'T'\nsources = 'host'\nkeywords = ['x', 'y']\n";
  const std::vector<Case> cases = {
      {"", ":1: error: the file does not give its format"},
      {"format = 2", "newer format"},
      {"{\"a\": 1}", "rules import"},
      {"format = 1\n[rule]\nid = 'a.b'", ":2: error: 'rule' must be a list of tables"},
      {"format = 1\n[[\n", ":2: error: this is not valid TOML"},
      {"format = 1\nx = \"\\d\"", "single quotes"},
      {"format = 1\n" + std::string(100000, '.'), ":2: error: the line has more than 500 dots"},
      {rule + "unless = ['a'、'b']", ":7: error: this is not valid TOML"},
      {rule + "catgory = 'network'", ":7: error: 'catgory' is not a key here\n  hint: did you mean 'category'?"},
      {rule + "category = 'netwrok'", "did you mean 'network'?"},
      {rule + "vague = 'yes'", ":7: error: 'vague' must be true or false"},
      {rule + "pattern = '(?<=x)y'", ":2: error: the pattern is not valid"},
      {rule + "clears = 'a.c'", "there is no rule 'a.c'"},
      {rule + rule.substr(11), ":7: error: 'a.b' is already defined at"},
      {rule + "matches = 'y x'", "lacks the keyword \"y\""},
      {rule + "matches = 'x y'\nrejects = 'x or y'", "must reject"},
      {rule + "matches = 'x y'\nadvice = 'Ask {owner}'", "uses {owner}"},
      {rule + "matches = 'x y'\ncauses = 'a.bb'", "did you mean 'a.b'?"},
      {"format = 1\n[[mute]]\n", "either lines or rules"},
      {"format = 1\n[[log]]\nglob = 'x'\ntime_format = '%Q'", ":4: error: '%Q'"},
  };
  for (const Case& c : cases) {
    std::vector<Error> mistakes;
    const Knowledge knowledge = load_text(c.text, mistakes);
    if (const Rule* loaded = mistakes.empty() ? knowledge.find("a.b") : nullptr) {
      mistakes = check_samples(*loaded);
      if (mistakes.empty()) mistakes = check_causes(*loaded, knowledge);
    }
    ASSERT_EQ(mistakes.size(), 1U) << c.expected;
    EXPECT_TRUE(contains(describe(mistakes[0]), c.expected)) << describe(mistakes[0]);
    EXPECT_FALSE(mistakes[0].hint.empty()) << c.expected;
  }
}

TEST(Knowledge, ReadsAFileSavedOnWindows) {
  std::vector<Error> mistakes;
  const Knowledge knowledge = load_text(
      "\xEF\xBB\xBF"
      "format = 1\r\n[[mute]]\r\nkeywords = ['x']\r\n",
      mistakes);
  EXPECT_TRUE(mistakes.empty());
  EXPECT_TRUE(knowledge.is_muted("x"));
}

TEST(Knowledge, WrittenRulesReadBackTheSame) {
  const Knowledge built_in = Knowledge::load().value();
  const auto text_of = [](const Knowledge& knowledge) {
    return to_toml({.rules = {knowledge.rules().begin(), knowledge.rules().begin() + 40}});
  };
  std::vector<Error> mistakes;
  const Knowledge replaced = load_text(text_of(built_in), mistakes);
  ASSERT_TRUE(mistakes.empty()) << describe(mistakes[0]);
  EXPECT_FALSE(replaced.rules().front().built_in);
  EXPECT_EQ(replaced.fingerprint(), built_in.fingerprint());
  EXPECT_EQ(text_of(replaced), text_of(built_in));
}

TEST(LookUp, TakesCodesAsPeopleTypeThem) {
  const Knowledge knowledge = site();
  for (const char* query : {"Pump 0x1F", "pump1f", "site.pump:0x1F", " PUMP-1F "}) {
    const std::vector<Entry> entries = look_up(knowledge, query);
    ASSERT_FALSE(entries.empty()) << query;
    EXPECT_EQ(entries[0].name(), "site.pump:0x1F");
  }
  EXPECT_TRUE(look_up(knowledge, "EIO002").empty());
  EXPECT_EQ(suggestions(knowledge, "EIO002").at(0), "EI0002");
  EXPECT_EQ(suggestions(knowledge, "site.pmup").at(0), "site.pump");
}

TEST(Import, ConvertsKeywordsAlternativesCapturesAndConditions) {
  const Json file = *parse_json(R"json({"knowledge-repository": {
    "FAN_1": {"attribute": {"class": "Hardware", "cause_zh": "风扇", "suggestion_zh": ["换 {part}"]},
              "source_file": "OS | TrainLog", "regex": {"in": [["fan", "stalled"], ["blower \"gone\""]]},
              "attr_regex": "slot (?P<source_device>\\d+)", "rule": [{"dst_code": "CODE_Q7"}, {"dst_code": "CHECK"}]},
    "CODE": {"attribute": {"cause_zh": "码", "cause_en": "A code"}, "source_file": "TrainLog",
             "regex": {"regex": "[QR][0-9]{1,2}!"}, "attr_regex": "(?P<complement>[QR][0-9]+)!"},
    "TAG": {"attribute": {"cause_en": "A tag"}, "source_file": "TrainLog", "regex": {"regex": "tagged [A-Z]+"},
            "attr_regex": "tagged (?P<error_code>[A-Z]+)",
            "rule": [{"dst_code": "FAN_1", "expression": "src.event_code == 'TAG_HOT'"},
                     {"dst_code": "FAN_1", "expression": "dest.key_info contains \"x\""}]},
    "CHECK": {"attribute": {"cause_en": "No keywords"}, "source_file": "", "regex": {}}}})json");
  const Imported imported = import_ascend_fd(file, *Knowledge::load()).value();
  EXPECT_EQ(join(imported.not_converted, "; "),
            "CODE: its regex has no literal text to search for; CHECK: it has no keywords");
  EXPECT_EQ(imported.in_part.size(), 3U);

  std::vector<Error> mistakes;
  const Knowledge knowledge = load_text(to_toml(imported.set), mistakes);
  ASSERT_TRUE(mistakes.empty()) << describe(mistakes[0]);
  EXPECT_TRUE(check_samples(*knowledge.find("imported.fan-1")).empty());
  EXPECT_EQ(found(knowledge, "the fan in slot 4 stalled", "", "", Source::kHost), "imported.fan-1 device=4");
  EXPECT_EQ(found(knowledge, "blower \"gone\""), "imported.fan-1");
  EXPECT_EQ(found(knowledge, "stalled fan"), "");
  EXPECT_EQ(found(knowledge, "it is tagged HOT"), "imported.tag code=HOT");
  EXPECT_EQ(knowledge.meaning("imported.tag", {{"code", "HOT"}})->causes, std::vector<std::string>{"imported.fan-1"});
  EXPECT_TRUE(knowledge.meaning("imported.tag", {{"code", "COLD"}})->causes.empty());
}

TEST(Import, ConvertsBlacklistsAndConfigurations) {
  const Knowledge built_in = Knowledge::load().value();
  const auto convert = [&](const char* json) { return to_toml(import_ascend_fd(*parse_json(json), built_in)->set); };
  EXPECT_EQ(convert(R"({"blacklist": [["a", "b"], []]})"), "format = 1\n\n[[mute]]\nkeywords = [\"a\", \"b\"]\n");
  EXPECT_EQ(
      convert(R"({"custom_parse_file": [{"file_path_glob": "x/*", "log_time_format": "%H", "source_file": ["OS"]}]})"),
      "format = 1\n\n[[log]]\nglob = \"x/*\"\nsource = \"host\"\ntime_format = \"%H\"\n");
}

TEST(RequiredLiterals, AreInEveryMatch) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"(^\[ERROR].{0,40}PID)", "[ERROR]"},
      {"colou?r (of|in) it", "colo"},
      {"[AB]x[1-2]+!", "Ax1 Ax2 Bx1 Bx2"},
      {"left|right", ""},
      {"(?i)loud", ""},
      {R"(\d+ ms)", " ms"},
  };
  for (const auto& [pattern, literals] : cases) EXPECT_EQ(join(required_literals(pattern), " "), literals) << pattern;
}

}  // namespace
}  // namespace faultline
