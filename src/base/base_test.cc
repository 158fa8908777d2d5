#include <gtest/gtest.h>

#include <filesystem>

#include "base/files.h"
#include "base/json.h"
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

TEST(Json, RefusesDeepNesting) {
  const Result<Json> deep = parse_json(std::string(100'000, '['));
  ASSERT_FALSE(deep);
  EXPECT_TRUE(contains(deep.error().why, "100 levels"));
}

TEST(Files, AWriteReplacesTheFileAndLeavesNothingElse) {
  const testing::Scratch scratch;
  ASSERT_TRUE(write_file(scratch.write("out", "old"), "new"));
  EXPECT_EQ(scratch.read("out"), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.root()), {}), 1);
  EXPECT_EQ(write_file(scratch.path("no/folder"), "x").error().where, scratch.path("no/folder"));
  EXPECT_FALSE(read_file(scratch.path("out"), 2));
}

}  // namespace
}  // namespace faultline
