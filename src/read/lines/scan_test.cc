#include <gtest/gtest.h>

#include <random>

#include "base/strings.h"
#include "read/lines/block_cleaner.h"
#include "read/lines/byte_vectors.h"
#include "read/lines/line_scanner.h"
#include "read/lines/log_line.h"
#include "read/lines/source_kind.h"

namespace faultline {
namespace {

TEST(LogLine, PeelsStackedPrefixesAndHeaders) {
  struct Case {
    const char* text;
    Who who;
    const char* time;
    const char* body;
  };
  const std::vector<Case> cases = {
      {" 3: [default1]:[rank13]: KeyError: 'x'", {.rank = 13, .local_rank = 1, .task = 3}, "", "KeyError: 'x'"},
      {"[rank4]:[E219 08:58:32.606667496 Group.cpp:17] [Rank 1] late", {.rank = 4}, "02-19 08:58:32", "[Rank 1] late"},
      {"[1,5]<stderr>:  File", {.task = 5}, "", "  File"},
      {"[prterun-n1-7@1,5]<stderr>:   File", {.task = 5}, "", "  File"},
      {"[1772359201.736193] [cn12:56309:0]  mm.c:23  UCX  ERROR x", {.host = "cn12"}, "", "x"},
      {"[proxy:0:6@n13] x", {.host = "n13"}, "", "x"},
      {"x3001c0s1b0n0 17: x", {.host = "x3001c0s1b0n0", .task = 17}, "", "x"},
      {"[PID:44110] x", {}, "", "[PID:44110] x"},
      {"E20251208 11:52:44.736321 69197 a.cpp:96] x", {}, "12-08 11:52:44", "x"},
      {"2020-08-26 22:20:40.541461: W a/context.cc:566] x", {}, "2020-08-26 22:20:40", "x"},
      {"(Worker pid=27, ip=10.0.0.9) ERROR 07-29 08:03:12 [w.py:5]   x",
       {.host = "10.0.0.9", .pid = 27},
       "07-29 08:03:12",
       "  x"},
      {"(Worker_DP1_TP3 pid=27) x", {.pid = 27}, "", "x"},
      {"worker-1: [rank9]: x", {.host = "worker-1", .rank = 9}, "", "x"},
      {"EI0002: late", {}, "", "EI0002: late"},
      {"[pod/job-2/main] 2025-02-27T16:30:43.48675Z [rank2]: x", {.host = "job-2", .rank = 2}, "", "x"},
      {"a/plog-7_1.log:12:[ERROR]HCCL(7,):2024-03-28-10:25:48.427.201[f.cc:9][8]x",
       {.pid = 7},
       "2024-03-28 10:25:48",
       "x"},
      {"gpu7:41:45 [2] net.cc:9 NCCL WARN x", {.host = "gpu7", .pid = 41}, "", "x"},
      {"Mar 10 11:10:00 n1 kernel: [  12.000001] x", {.host = "n1"}, "03-10 11:10:00", "x"},
      {"2026-01-02 03:04:05,678 INFO [rank 3] x", {.rank = 3}, "2026-01-02 03:04:05", "x"},
      {"[rank99999999999]: x", {}, "", "[rank99999999999]: x"},
  };
  for (const Case& c : cases) {
    std::string_view text = c.text;
    const LogLine line = take_record(text);
    EXPECT_TRUE(line.who == c.who) << c.text;
    EXPECT_EQ(line.time ? format_time(*line.time) : "", c.time) << c.text;
    EXPECT_EQ(line.body, c.body) << c.text;
  }
}

TEST(LogLine, SplitsRecordsThatShareALine) {
  std::string_view text = " 34%|###  | 3/9 [01:02<02:04,  5.81s/it]Traceback[rank1]: one[rank2]: two";
  std::vector<std::string_view> bodies;
  while (!text.empty()) bodies.push_back(take_record(text).body);
  EXPECT_EQ(bodies,
            (std::vector<std::string_view>{" 34%|###  | 3/9 [01:02<02:04,  5.81s/it]", "Traceback", "one", "two"}));
}

TEST(SourceKind, GoesByContent) {
  EXPECT_EQ(source_of("x", "[INFO] HCCL(7,python):2024-03-28-10:25:48.427.201 [f.cc:9][8]x\n"), Source::kCann);
  EXPECT_EQ(source_of("train.log", "[   12.000001] usb 1-1: new device\n"), Source::kHost);
  EXPECT_EQ(source_of("messages", "step 1 loss 2\n"), Source::kService);
}

TEST(BlockCleaner, UndoesTerminalsAndRuntimesAndKeepsLineNumbers) {
  const std::string a = "[rank0]: " + std::string(60, 'a');
  const std::string b = "[rank1]: " + std::string(60, 'b');
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ok \x1b[01;31mERROR\x1b[m\n", "ok ERROR\n"},
      {a + "\ntail\n" + b + "\nend\n", a + "tail\n\n" + b + "end\n\n"},
      {a + "\nplain\n" + a + "\nplain\n", a + "\nplain\n" + a + "\nplain\n"},
      {R"({"log":"say \"x\"\n","stream":"stderr"})"
       "\n",
       "say \"x\"\r\n"},
      {"2025-02-27T16:30:43Z stderr P CUDA er\n2025-02-27T16:30:43Z stderr F ror\n",
       "2025-02-27T16:30:43Z stderr P CUDA error\n\n"},
  };
  for (const auto& [saved, clean] : cases) {
    BlockCleaner cleaner(saved);
    EXPECT_EQ(cleaner.clean(saved), clean);
  }
}

TEST(LiteralSet, EveryEngineAgreesWithANaiveSearch) {
  std::mt19937 random(7);
  const auto text_of = [&](std::size_t length) {
    std::string text;
    while (text.size() < length) text += "ab[] \n"[random() % 6];
    return text;
  };
  for (const std::size_t count : {3, 40, 200, 400}) {
    std::vector<std::string> literals;
    while (literals.size() < count) literals.push_back(text_of(2 + random() % (literals.size() % 2 == 0 ? 9 : 16)));
    const LiteralSet naive(literals, LiteralSet::Engine::kNaive);
    const LiteralSet compiled(literals, LiteralSet::Engine::kVectorscan);
    const LiteralSet table(literals, LiteralSet::Engine::kPrefixTable);
    std::vector<Hit> expected;
    std::vector<Hit> found;
    for (int round = 0; round < 50; ++round) {
      const std::string text = text_of(random() % 1500);
      naive.find(text, expected);
      for (const LiteralSet* engine : {&compiled, &table}) {
        engine->find(text, found);
        ASSERT_TRUE(found == expected) << count << " literals, round " << round;
      }
    }
  }
}

TEST(LineScanner, StopsAtKeywordsAndFollowsOnRequest) {
  const LiteralSet keywords({"error"});
  LineScanner scanner;
  std::vector<std::string> seen;
  for (const std::string_view block : {"quiet\r\nbar\rerror one\r\n", "next\nquiet\n\nan error, an error"}) {
    std::vector<Hit> hits;
    keywords.find(block, hits);
    scanner.scan(block, hits, count_newlines(block), [&](const Candidate& line) {
      seen.push_back(std::to_string(line.number) + ":" + std::string(line.text));
      return line.text == "error one";
    });
  }
  EXPECT_EQ(join(seen, "|"), "2:error one|3:next|6:an error, an error");
}

}  // namespace
}  // namespace faultline
