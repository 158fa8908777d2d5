#include <gtest/gtest.h>

#include <filesystem>

#include "base/disjoint_sets.h"
#include "base/files.h"
#include "base/json.h"
#include "base/statistics.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "base/time.h"
#include "base/unicode.h"

namespace faultline {
namespace {

TEST(Time, ReadsTheStampsThatLogsWrite) {
  struct Case {
    const char* text;
    const char* time;
    int microsecond;
    const char* rest;
  };
  const std::vector<Case> cases = {
      {"2025-03-10-11:10:00.123.456 [f.cc:1]", "2025-03-10 11:10:00", 123456, " [f.cc:1]"},
      {"2025/03/10 11:10:00,123 INFO", "2025-03-10 11:10:00", 123000, " INFO"},
      {"2025-03-10T11:10:00.123456789+08:00|warning", "2025-03-10 11:10:00", 123456, "|warning"},
      {"2025-03-10_11:10:00", "2025-03-10 11:10:00", 0, ""},
      {"Thu Feb  5 06:23:11 2026]", "2026-02-05 06:23:11", 0, "]"},
      {"Jul 31 2025 18:36:19+08:00 sw1", "2025-07-31 18:36:19", 0, " sw1"},
      {"Feb 29 01:02:03 node1", "02-29 01:02:03", 0, " node1"},
  };
  for (const Case& c : cases) {
    std::string_view text = c.text;
    const std::optional<Time> time = consume_time(text);
    ASSERT_TRUE(time) << c.text;
    EXPECT_EQ(format_time(*time), c.time);
    EXPECT_EQ(to_civil(*time).microsecond, c.microsecond) << c.text;
    EXPECT_EQ(text, c.rest);
  }
}

TEST(FindTime, ReadsASitesOwnFormats) {
  const Time expected = *to_time({2025, 3, 9, 11, 10, 5, 250000});
  EXPECT_EQ(find_time("agent 77 09/03/2025 11:10:05.25 up", "%d/%m/%Y %H:%M:%S.%f"), expected);
  EXPECT_EQ(find_time("<250309111005250>", "%y%m%d%H%M%S%f"), expected);
  EXPECT_EQ(find_time("Mar  9 2025 11:10:05,250", "%b %d %Y %H:%M:%S,%f"), expected);
  EXPECT_EQ(find_time("t=1741518605.25", "%s.%f"), expected);
  EXPECT_FALSE(find_time("31/02/2025", "%d/%m/%Y"));
  EXPECT_EQ(find_time("pid 1741518605 at 250309111005", "%y%m%d%H%M%S"), expected - 250000);
  EXPECT_EQ(find_time("11:10:05.25 on 9 MAR 2025 100%", "%H:%M:%S.%f on %d %b %Y 100%%"), expected);
  EXPECT_EQ(find_time("up 11:10:05", "%H:%M:%S"), to_time({.hour = 11, .minute = 10, .second = 5}));
  EXPECT_EQ(find_time("[02/29 11:10]", "[%m/%d %H:%M]"), to_time({.month = 2, .day = 29, .hour = 11, .minute = 10}));
  for (const char* line : {"00/00 11:10:05", "03/09 25:10:05", "03/09 11:61:05", "03/09 11:10"}) {
    EXPECT_FALSE(find_time(line, "%m/%d %H:%M:%S")) << line;
  }
  EXPECT_EQ(unknown_time_field("%d %%z %j"), "%j");
}

TEST(Time, GivesTheZoneThatAStampStatesAndKeepsItsWallClock) {
  const std::vector<std::pair<std::string, std::optional<Duration>>> cases = {{"Z", 0},
                                                                              {".5+08:00|", 8 * kHour},
                                                                              {"-0330", -210 * kMinute},
                                                                              {" +0545 x", 345 * kMinute},
                                                                              {" UTC]", 0},
                                                                              {" GMT+8", 8 * kHour},
                                                                              {" UTC-05:00", -5 * kHour},
                                                                              {" UTC - main", 0},
                                                                              {"", {}},
                                                                              {" CST", {}},
                                                                              {" Zone", {}},
                                                                              {" UTCTime", {}},
                                                                              {"-4242", {}},
                                                                              {" -0807", {}},
                                                                              {" +0100ms", {}},
                                                                              {" GMT+5:30", {}}};
  for (const auto& [tail, offset] : cases) {
    const std::string line = "2025-03-10 11:10:00" + tail;
    std::string_view text = line;
    std::string_view plain = line;
    const std::optional<ZonedTime> stamp = consume_zoned_time(text);
    ASSERT_TRUE(stamp) << line;
    EXPECT_EQ(stamp->utc_offset, offset) << line;
    EXPECT_EQ(format_time(stamp->time), "2025-03-10 11:10:00");
    EXPECT_EQ(stamp->time, consume_time(plain));
    EXPECT_EQ(text, plain);
  }
}

TEST(Statistics, TakeTheHigherMiddleAndIgnoreAWildValue) {
  EXPECT_EQ(median(std::vector{4, 1, 3, 2}), 3);
  EXPECT_EQ(quantile(std::vector{4, 1, 3, 2}, 1), 4);
  EXPECT_EQ(median(std::vector<int>()), 0);
  EXPECT_DOUBLE_EQ(robust_sigma({9, 10, 10, 11, 1000}), 1.4826);
}

TEST(DisjointSets, NameASetByItsLowestMember) {
  DisjointSets sets(5);
  sets.unite(3, 4);
  sets.unite(4, 1);
  EXPECT_EQ(sets.find(3), 1U);
  EXPECT_EQ(sets.find(2), 2U);
}

TEST(Time, LeavesWhatIsNoStamp) {
  for (const std::string_view whole : {"2025-02-30 00:00:00", "2025-03-10 24:00:00", "10.0.0.1:80", "March", ""}) {
    std::string_view text = whole;
    EXPECT_FALSE(consume_time(text)) << whole;
    EXPECT_EQ(text, whole);
  }
}

TEST(Time, AStampWithoutAYearCrossesNewYear) {
  const Time late_december = *to_time({.month = 12, .day = 31, .hour = 23});
  EXPECT_EQ(format_time(in_year_near(late_december, *to_time({.year = 2026}))), "2025-12-31 23:00:00");
}

TEST(Time, DurationsTakeTwoUnits) {
  EXPECT_EQ(format_duration(1836 * kSecond).en, "30 min 36 s");
  EXPECT_EQ(format_duration(-350 * kMillisecond).zh, "350 毫秒");
}

TEST(Unicode, NothingThatSteersATerminalIsPrintable) {
  EXPECT_EQ(printable("\x1b[31mred\x1b[0m\tok\x1b]0;title\a!"), "red ok!");
  EXPECT_EQ(printable("a\b\xC2\x9B\xFF中"), "a\uFFFD\uFFFD\uFFFD中");
  EXPECT_EQ(printable("\x1b]0;never closed"), "0;never closed");
}

TEST(Unicode, CutsAndMeasuresByCharacter) {
  EXPECT_EQ(shorten("错误错误", 10), "错误...");
  EXPECT_EQ(display_width("a错"), 3U);
  EXPECT_EQ(display_width("e\u0301\u200b，✅─"), 6U);
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Strings, NumbersAreWholeOrNothing) {
  EXPECT_EQ(to_int(" 12 "), 12);
  EXPECT_FALSE(to_int("12a"));
  EXPECT_FALSE(to_int("4294967295"));
  EXPECT_FALSE(to_double("nan"));
  EXPECT_EQ(format_ranges({7, 0, 2, 1, 2, 9, 10}), "0-2,7,9-10");
}

TEST(Json, RoundTripsAndStaysValid) {
  const std::string text = R"({"b":[1,-2.5,true,null],"a":"x\n\u001b"})";
  EXPECT_EQ(parse_json(text)->dump(), text);
  EXPECT_EQ(Json("\xFF\xC2\x9B").dump(), "\"\uFFFD\\u009b\"");
  EXPECT_TRUE((*parse_json(text))["b"]["no"].is_null());
}

TEST(Json, ReadsNumbersExactlyAndIndents) {
  const char* text = "\xEF\xBB\xBF[-0, 0.1, 5e-324, 9223372036854775807, 9223372036854775808, {\"a\": [], \"b\": {}}]";
  EXPECT_EQ(
      parse_json(text)->dump(1),
      "[\n 0,\n 0.1,\n 5e-324,\n 9223372036854775807,\n 9.223372036854776e+18,\n {\n  \"a\": [],\n  \"b\": {}\n }\n]");
}

TEST(Json, SaysWhereItIsWrong) {
  EXPECT_EQ(parse_json("{\"a\\n\":\n  [1, x]}").error().why, "line 2, column 7: Invalid value.");
  for (const char* wrong : {"", "1 2", "[1,]", "{\"a\"", "NaN", "1e999", "\"\xFF\"", R"({"\udc80":1})", "\"\t\""}) {
    EXPECT_FALSE(parse_json(wrong)) << wrong;
  }
}

TEST(Json, RefusesDeepNesting) {
  const Result<Json> deep = parse_json(std::string(100'000, '['));
  ASSERT_FALSE(deep);
  EXPECT_TRUE(contains(deep.error().why, "100 levels"));
}

TEST(Files, OneThatIsTooLargeIsRefused) {
  const testing::Scratch scratch;
  EXPECT_EQ(read_file(scratch.write("out", "new"), 3).value(), "new");
  EXPECT_FALSE(read_file(scratch.path("out"), 2));
}

}  // namespace
}  // namespace faultline
