#include "base/process/run.h"

#include <gtest/gtest.h>

#include <csignal>

#include "base/testing/scratch.h"

namespace faultline {
namespace {

TEST(RunProgram, KeepsBothStreamsAndTheStatus) {
  const auto output =
      run_program({.command = {"sh", "-c", "echo $HOME; echo oops >&2; exit 3"}, .environment = {{"HOME", "/x"}}});
  ASSERT_TRUE(output);
  EXPECT_EQ(output->out, "/x\n");
  EXPECT_EQ(output->err, "oops\n");
  EXPECT_EQ(output->exit.status, 3);
}

TEST(RunProgram, PassesWordsAsTheyAre) { EXPECT_EQ(run_program({.command = {"echo", "$HOME; *"}})->out, "$HOME; *\n"); }

TEST(RunProgram, NamesAProgramThatIsAbsent) {
  EXPECT_FALSE(find_program("faultline-no-such-tool"));
  EXPECT_EQ(run_program({.command = {"faultline-no-such-tool"}}).error().where, "faultline-no-such-tool");
}

TEST(RunProgram, KillsAnEndlessWriterAndBoundsItsOutput) {
  const auto output = run_program({.command = {"yes"}, .time_limit = kSecond, .output_limit = 4});
  EXPECT_TRUE(output->timed_out);
  EXPECT_LE(output->out.size(), 4U);
  EXPECT_EQ(output->exit.signal, SIGKILL);
  EXPECT_TRUE(run_program({.command = {"echo", "too long"}, .output_limit = 4})->cut);
}

TEST(RunPrograms, RunsThemAtOnceAndKeepsTheirOrder) {
  const testing::Scratch scratch;
  const std::vector<Invocation> invocations = {
      {.command = {"sh", "-c", "until [ -e \"$0\" ]; do sleep 0.05; done; echo first", scratch.path("flag")}},
      {.command = {"sleep", "600"}, .time_limit = 100 * kMillisecond},
      {.command = {"touch", scratch.path("flag")}},
  };
  const auto results = run_programs(invocations, {.at_once = 2});
  EXPECT_EQ(results[0]->out, "first\n");
  EXPECT_TRUE(results[1]->timed_out);
  EXPECT_TRUE(results[2]->succeeded());
}

TEST(RunPrograms, StopsWhenAsked) {
  const std::vector<Invocation> invocations(2, {.command = {"sleep", "600"}});
  int asked = 0;
  const auto results = run_programs(invocations, {.at_once = 1, .stop = [&] { return ++asked > 1; }});
  EXPECT_TRUE(results[0]->timed_out);
  EXPECT_FALSE(results[1]);
}

}  // namespace
}  // namespace faultline
