#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "base/strings.h"
#include "base/unicode.h"
#include "report/html/axis.h"
#include "report/html/html_report.h"
#include "report/html/standing.h"
#include "report/html/test_support.h"

namespace faultline::html {
namespace {

std::string syntax_of(std::string page) {
  std::erase_if(page, [](char c) { return !contains("<>'\"", std::string_view(&c, 1)); });
  return page;
}

TEST(HtmlReport, NoStringChangesTheMarkup) {
  for (const Language language : {Language::kEnglish, Language::kChinese}) {
    const std::string page = to_html(report_saying(kPlanted, 2, 2), language);
    EXPECT_EQ(syntax_of(page), syntax_of(to_html(report_saying("plain", 2, 2), language)));
    EXPECT_TRUE(contains(page, "&lt;!--&amp;lt;{}\uFFFD|\uFFFD|\uFFFD  \uFFFD"));
    for (const std::string_view line : split(page, '\n')) EXPECT_EQ(printable(line), line);
  }
}

TEST(HtmlReport, StaysSmallWhateverTheReportHolds) {
  // Long strings fill each part with a few items, and short ones with many.
  for (const std::string& name : {std::string(700, '"'), std::string(40, '"')}) {
    const std::string page = to_html(report_saying(name, name.size() > 100 ? 70 : 400, 11), Language::kEnglish);
    RecordProperty(fmt::format("bytes_with_names_of_{}", name.size()), static_cast<int>(page.size()));
    EXPECT_LT(page.size(), kMostHtmlBytes);
    EXPECT_TRUE(contains(page, "more; --format json has them all"));
    EXPECT_TRUE(contains(page, "<section id='input'>"));
  }
}

TEST(HtmlReport, SaysHowMuchOfALineItCut) {
  const Report report{.verdict = {.evidence = {{.text = std::string(3998, 'x') + "中文"}}}};
  EXPECT_TRUE(contains(to_html(report, Language::kEnglish), "x…[+6 B]</mark>"));
}

TEST(HtmlReport, ALongChartKeepsItsSpikeAndSkipsWhatIsNoNumber) {
  Chart chart{.by_step = true};
  for (int step = 0; step <= 100'000; ++step) {
    chart.x.push_back(step);
    chart.values.push_back(step == 50'000 ? 9 : step % 7 == 1 ? NAN : 1);
  }
  const std::string page = to_html({.findings = {{.charts = {chart}}}}, Language::kEnglish);
  const std::string_view points = before(after(page, "points='"), "'");
  EXPECT_TRUE(contains(points, " 50,7.41 "));
  EXPECT_LT(points.size(), 10'000U);
  EXPECT_FALSE(contains(points, "nan"));
}

TEST(HtmlReport, AWideGridKeepsItsMarkedColumns) {
  Grid::Panel panel{.rows = {"rail"}, .cells = {{0, 999, Grid::Tone::kWorst, 17}}};
  for (int i = 0; i < 1000; ++i) panel.columns.push_back(fmt::format("host{}", i));
  const Section section{.grid = std::make_shared<const Grid>(Grid{.panels = {panel}})};
  const std::string page = to_html({.sections = {section}}, Language::kEnglish);
  EXPECT_TRUE(contains(page, "<div>host999</div>") && contains(page, ">17</td>"));
  EXPECT_TRUE(contains(page, "128 of 1000 columns"));
}

TEST(Standings, FollowTheVerdict) {
  using Fate = RunPicture::Fate;
  const RunPicture picture{.machines = {{"a", "host-a"}, {"b", ""}},
                           .members = {{0, 0, 0, 10, Fate::kWaited},
                                       {0, 1, 1, 11, Fate::kFaulted},
                                       {1, 2, 1, 11, Fate::kWaited},
                                       {std::nullopt, 3, {}, {}, Fate::kNoLog}}};
  struct Case {
    const char* story;
    Place culprit;
    const char* signs;  // of the members, the machines, and the culprits elsewhere
  };
  for (const Case& c : std::vector<Case>{
           {"a rank", {.kind = PlaceKind::kRank, .node = "a", .rank = 1}, "…✕~? -- 0"},
           {"a rank with no log", {.kind = PlaceKind::kRank, .rank = 3}, "…!~✕ -- 0"},
           {"a pid is its own node's", {.kind = PlaceKind::kRank, .node = "b", .pid = 11}, "…!✕? -- 0"},
           {"a device, by host", {.kind = PlaceKind::kDevice, .host = "host-a", .device = 1}, "…✕~? -- 0"},
           {"an idle device marks its node", {.kind = PlaceKind::kDevice, .node = "b", .device = 7}, "…!~? -x 0"},
           {"a link marks both ends", {.kind = PlaceKind::kLink, .ends = {{"a"}, {"b"}}}, "…!~? xx 0"},
           {"another job's rank", {.kind = PlaceKind::kRank, .node = "c", .rank = 1}, "…!~? -- 1"}}) {
    const Verdict verdict{.culprits = {c.culprit}, .victims = {{.kind = PlaceKind::kRank, .node = "a", .rank = 0}}};
    const Standings standings = standings_of(picture, verdict);
    std::string signs;
    for (const Standing standing : standings.members) signs += sign_of(standing);
    signs += ' ';
    for (const Place* blamed : standings.machines) signs += blamed != nullptr ? 'x' : '-';
    EXPECT_EQ(fmt::format("{} {}", signs, standings.elsewhere.size()), c.signs) << c.story;
  }
}

TEST(Axis, TicksAreRoundAndFew) {
  const auto labels = [](const Axis& axis) {
    std::string all;
    for (const Axis::Tick& tick : axis.ticks) all += tick.label + " ";
    return all;
  };
  EXPECT_EQ(labels(number_axis(0, 1944)), "0 500 1000 1500 ");
  EXPECT_EQ(labels(number_axis(3, 4, true)), "3 4 ");
  EXPECT_EQ(labels(number_axis(0, 0)), "-1 -0.5 0 0.5 1 ");
  EXPECT_EQ(labels(time_axis(86400 - 1000, 86400 + 1300)), "23:50 01-02 00:10 00:20 ");
  constexpr double kHuge = std::numeric_limits<double>::max();
  EXPECT_LE(number_axis(-kHuge, kHuge).ticks.size(), 6U);
  EXPECT_LE(time_axis(-kHuge, kHuge).ticks.size(), 6U);
}

}  // namespace
}  // namespace faultline::html
