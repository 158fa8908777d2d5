// Whatever makes reading fast must leave every fact as it is.
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/strings.h"
#include "incident.h"
#include "read/digest/digest_file.h"
#include "read/jobs/log_reader.h"
#include "read/readers_in_use.h"

namespace faultline::testing {
namespace {

Digest facts_of(const std::string& path, std::string_view text, const KeywordIndex& index, LogOptions options) {
  MemorySource bytes(text);
  Document document{.path = path, .head = text.substr(0, 8192), .bytes = &bytes};
  return read_log(document, index, options);
}

TEST(TunedScanner, GivesTheFactsOfANaiveSearchOnOneThread) {
  const Result<Knowledge> knowledge = Knowledge::load();
  ASSERT_TRUE(knowledge);
  const KeywordIndex naive(*knowledge, all_dialects(), LiteralSet::Engine::kNaive);
  const KeywordIndex tuned(*knowledge, all_dialects());
  const KeywordIndex compiled(*knowledge, all_dialects(), LiteralSet::Engine::kVectorscan);
  const auto with_routine_lines = [](sim::Scenario& scenario, int number) {
    scenario.library = number % 4 == 3 ? sim::Library::kNccl : sim::Library::kHccl;
    scenario.routine_megabytes = 1;
  };
  std::size_t waits = 0;
  for (const sim::Scenario& scenario : draw_scenarios(4, 91, with_routine_lines)) {
    const Incident incident(scenario);
    for (const std::string& path : incident.files()) {
      const std::string text = incident.scratch.read("logs/" + path);
      // Small blocks, so that each file is long enough for the threads to start.
      constexpr std::size_t kBlock = 3000;
      const Digest facts = facts_of(path, text, naive, {.block_bytes = kBlock});
      waits += facts.waits.size();
      const std::string expected = to_digest_text(facts);
      ASSERT_EQ(to_digest_text(facts_of(path, text, tuned, {.threads = 3, .block_bytes = kBlock})), expected)
          << incident.command << ": " << path;
      ASSERT_EQ(to_digest_text(facts_of(path, text, compiled, {.threads = 2, .block_bytes = kBlock})), expected)
          << incident.command << ": " << path;
    }
  }
  EXPECT_GT(waits, 0);
}

TEST(TunedScanner, ASitesRuleFiresOnARoutineLineOfAnyModule) {
  const Scratch scratch;
  const std::string rules = scratch.write("site.toml", R"(
format = 1

[[rule]]
id = "site.dry-pool"
sources = ["cann"]
levels = ["INFO", "DEBUG"]
keywords = ["pool ran dry"]
category = "config"
title.en = "The pool ran dry"
advice = ["Make the pool larger."]
matches = ["the pool ran dry"]
)");
  const Result<Knowledge> knowledge = Knowledge::load({&rules, 1});
  ASSERT_TRUE(knowledge) << describe(knowledge.error());
  const KeywordIndex index(*knowledge, all_dialects());
  const auto line = [](std::string_view level, std::string_view module, std::string_view message) {
    return fmt::format("[{}] {}(71,python3):2025-03-10-11:10:00.123.456 [pool.cc:88]71 {}\n", level, module, message);
  };
  std::string routine;
  for (int i = 0; i < 3000; ++i) routine += line("INFO", "RUNTIME", "launched a kernel");
  for (const char* level : {"INFO", "DEBUG"}) {
    for (const char* module : {"RUNTIME", "ASCENDCL", "OP", "GE", "FE", "APP", "PROFILING", "HCCL", "NEWMODULE"}) {
      const std::string log = fmt::format("{0}{1}{0}", routine, line(level, module, "the pool ran dry"));
      const Digest facts = facts_of("plog-71_1.log", log, index, {.threads = 2, .block_bytes = 16'000});
      ASSERT_EQ(facts.events.size(), 1) << level << " " << module;
      EXPECT_EQ(facts.events[0].rule, "site.dry-pool");
      EXPECT_EQ(facts.events[0].quote.line, 3001);
    }
  }
}

TEST(TunedScanner, FindsAnErrorThatIsGluedToARoutineLine) {
  const Result<Knowledge> knowledge = Knowledge::load();
  ASSERT_TRUE(knowledge);
  const std::string start = "RUNTIME(71,python3):2025-03-10-11:10:00.123.456 [pool.cc:88]71 ";
  const std::string log = "[INFO] " + start + "launch[ERROR] " + start + "the pool ran dry\n";
  const Digest facts = facts_of("plog-71_1.log", log, KeywordIndex(*knowledge, all_dialects()), {});
  ASSERT_EQ(facts.events.size(), 1);
  EXPECT_TRUE(facts.events[0].quote.text.ends_with("the pool ran dry"));
}

}  // namespace
}  // namespace faultline::testing
