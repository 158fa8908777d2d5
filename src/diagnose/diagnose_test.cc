// The reasoning, on facts. Each row is a situation that an operator would recognise.
#include <gtest/gtest.h>

#include "diagnose/test_support.h"

namespace faultline::testing {
namespace {

constexpr const char* kOutOfMemory = "cuda.out-of-memory";
constexpr const char* kEcc = "cuda.ecc-error";
constexpr const char* kException = "python.exception";
constexpr const char* kRuntimeError = "python.runtime-error";
constexpr const char* kTimeLimit = "slurm.time-limit";
constexpr const char* kCancelled = "slurm.cancelled";
constexpr const char* kUnknown = "";

struct Row {
  const char* story;
  Facts facts;
  const char* decided;
};

void expect_all(const std::vector<Row>& rows) {
  for (const Row& row : rows) EXPECT_EQ(row.facts.decided(), row.decided) << row.story;
}

Facts working(int size = 4) { return Facts(size).steps(0, "13:19"); }

TEST(Endings, OnlyAFinishMakesARunHealthy) {
  const Progress all_done{.step = 1000, .steps = 1000};
  expect_all({
      {"it finished", working().finishes(0, "13:20"), "healthy high"},
      {"steady steps just stop", working(), "inconclusive low"},
      {"the last step is done", Facts(4).steps(0, "13:19", 200, all_done), "healthy medium"},
      {"a full bar is only progress", Facts(4).steps(0, "13:19", 200, {.step = 9, .steps = 9, .is_bar = true}),
       "inconclusive low"},
      {"steps follow the finish of a part", Facts(4).finishes(0, "10:01").steps(0, "10:01"), "inconclusive low"},
      {"much unknown work follows it", Facts(4).finishes(0, "10:01").chatter(0, 300), "inconclusive low"},
      {"another rank works on after it", Facts(2).chatter(1, 9).finishes(1, "10:01").steps(0, "13:19"),
       "inconclusive low"},
      {"a crash after the last step", Facts(1).steps(0, "13:19", 200, all_done).exits(0, "13:20", -11),
       "failed process-crash 0 medium"},
      {"a script says 'finished' whatever happened", working(1).raises(0, "13:20", kOutOfMemory).finishes(0, "13:20"),
       "failed device-memory 0 high"},
      {"ranks lose each other as they leave", working().finishes(0, "13:20").lose_a_peer({2}, "13:20"), "healthy high"},
      {"a finish leaves an error unexplained",
       Facts(4).error(1, "10:01", kUnknown).steps(0, "13:19").finishes(0, "13:20"), "healthy medium"},
      {"a log ends in an error that no rule knows", working(1).error(0, "13:20", kUnknown), "inconclusive low"},
      {"and its words say that the process ends", working(1).error(0, "13:20", kUnknown, {{mark::kFatal, "yes"}}),
       "failed unknown 0 low"},
  });
}

TEST(Survival, AnErrorThatWasSurvivedIsNoCause) {
  expect_all({
      {"its rank later waited like the others",
       Facts(4).error(3, "10:00", kOutOfMemory).steps(0, "13:19").timeouts({0, 2, 3}, "13:30"), "failed hang 1 high"},
      {"the job, on another clock, worked for hours after it",
       Facts(4).error(3, "10:01", kOutOfMemory).steps(0, "13:19").timeouts({0, 1, 2}, "13:30"), "failed hang 3 high"},
      {"but one from the moment of the stall stands",
       working().error(3, "13:20", kOutOfMemory).timeouts({0, 1, 2}, "13:30"), "failed device-memory 3 high"},
      {"even if its own watchdog then times out", working().error(3, "13:20", kEcc).timeouts({0, 1, 2, 3}, "13:30"),
       "failed device-hardware 3 high"},
      {"a caught exception loses to an uncaught one",
       Facts(1).catches(0, "10:01", kOutOfMemory).raises(0, "10:02", kRuntimeError), "failed user-code 0 medium"},
      {"and is no cause if its rank then waits like the others",
       Facts(4).catches(2, "10:01", kException).timeouts({0, 2, 3}, "10:12"), "failed hang 1 high"},
      {"and proves no failure", Facts(1).catches(0, "10:01", kException).chatter(0, 500), "inconclusive low"},
      {"an exception that a long log follows", Facts(1).raises(0, "10:01", kOutOfMemory).chatter(0, 90),
       "failed device-memory 0 medium"},
      {"an error after one's own timeout is clean-up",
       working().timeouts({0, 2, 3}, "13:30").raises(2, "13:31", kException), "failed hang 1 high"},
  });
}

TEST(Stops, WhatEndedTheJobIsItsCauseOnlyIfItWasWorking) {
  expect_all({
      {"a time limit in mid-work", working().error(0, "13:19:02", kTimeLimit), "failed scheduler high"},
      {"a time limit after a standstill", working().error(0, "13:26", kTimeLimit), "failed hang medium"},
      {"a cancellation after a standstill", working().error(0, "13:26", kCancelled), "failed hang medium"},
      {"a silence of whole hours is a zone", working().error(0, "21:19:01", kTimeLimit), "failed scheduler medium"},
      {"a time limit after timeouts", working().timeouts({0, 1, 3}, "13:30").error(0, "14:00", kTimeLimit),
       "failed hang 2 high"},
      {"a crash that is then cleaned up", working().exits(0, "13:19", 1).error(0, "13:19", kCancelled),
       "failed unknown 0 low"},
      {"a status that the program chose", working().exits(0, "13:19", 7).error(0, "13:19", kCancelled),
       "failed user-code 0 low"},
      {"an abort, and then the job idles to its limit", working().exits(0, "13:19", -6).error(0, "17:07", kTimeLimit),
       "failed process-crash 0 low"},
      {"an exception, and then the job idles to its limit",
       working().raises(0, "13:19", kRuntimeError).error(0, "14:07", kTimeLimit), "failed user-code 0 medium"},
      {"an exception while it is being stopped",
       working().error(0, "13:19:02", kTimeLimit).raises(0, "13:19:03", kException), "failed scheduler high"},
      {"the scheduler names the node that it lost",
       working().error(0, "13:25", "slurm.node-failure", {{mark::kNode, "n1"}}), "failed scheduler n1 high"},
      {"or does not", working().error(0, "13:25", "slurm.node-failure"), "failed scheduler medium"},
  });
}

TEST(Rivals, ConfidenceIsTheMargin) {
  expect_all({
      {"a lone uncaught exception", working().raises(1, "13:20", kOutOfMemory), "failed device-memory 1 high"},
      {"another fault on a clock that does not compare",
       working().raises(1, "13:20", kOutOfMemory).raises(2, "15:00", kEcc), "failed device-hardware 2 medium"},
      {"on one clock, the much later is no rival", working().raises(1, "13:20", kOutOfMemory).raises(0, "13:40", kEcc),
       "failed device-memory 1 high"},
      {"a fault that all ranks share blames none",
       Facts(4)
           .raises(0, "10:01", kOutOfMemory)
           .raises(1, "10:01", kOutOfMemory)
           .raises(2, "10:01", kOutOfMemory)
           .raises(3, "10:01", kOutOfMemory),
       "failed device-memory high"},
      {"a fault of no known rank", Facts(4).raises(kNoRank, "10:01", kOutOfMemory), "failed device-memory n0 medium"},
      {"unless the waits single one out", Facts(4).raises(kNoRank, "10:01", kOutOfMemory).timeouts({0, 2, 3}, "10:11"),
       "failed device-memory 1 medium"},
      {"one rank is in another collective", working().timeouts({0, 1, 3}, "13:30").timeouts({2}, "13:30", "broadcast"),
       "failed collective-mismatch 2 high"},
      {"nobody stands out", working().timeouts({0, 1, 2, 3}, "13:30"), "failed hang low"},
      {"only victims", Facts(0).lose_a_peer({0}, "13:20"), "failed remote low"},
      {"an unknown error that fits is preferred to that",
       Facts(0).error(0, "13:20", kUnknown).lose_a_peer({0}, "13:20"), "failed unknown 0 low"},
      {"but not one that follows the loss", Facts(0).lose_a_peer({0}, "13:20").error(0, "13:20", kUnknown),
       "failed remote low"},
  });
}

TEST(Nodes, AFaultOfTheRightPlaceAndTimeIsTheRoot) {
  const auto killed = [](const char* node, const char* time) {
    return working().exits(1, "13:20", -9).kernel(node, time, "linux.oom-kill", {});
  };
  expect_all({
      {"then and there", killed("n0", "13:19:59"), "failed host-memory 1 high"},
      {"a week's work earlier", killed("n0", "03:00"), "failed process-crash 1 medium"},
      {"on another node", killed("n1", "13:19:59"), "failed process-crash 1 medium"},
  });
}

TEST(AbsentNodes, AreNeverConvictedWithHighConfidence) {
  const auto lacking = [](Facts facts, const char* node, Absence how) {
    return facts.collected(node, collection_key::kAbsent, name_of(how));
  };
  const auto ended = [](Facts facts, const char* state) {
    return facts.collected("", collection_key::kJobState, state);
  };
  const Facts finished = working().finishes(0, "13:20");
  const Facts victims = Facts(0).lose_a_peer({0}, "13:20");
  const Facts hang = working().timeouts({0, 1, 3}, "13:30");
  expect_all({
      {"a finish without every node's log", lacking(finished, "a", Absence::kDown), "healthy medium"},
      {"only the scheduler knows of a failure", ended(finished, "FAILED"), "failed unknown low"},
      {"our own way to a node says nothing", ended(lacking(Facts(0), "a", Absence::kUnreachable), "FAILED"),
       "failed unknown low"},
      {"the scheduler lost it", ended(lacking(Facts(0), "a", Absence::kDown), "NODE_FAIL"), "failed remote a medium"},
      {"the waits leave, and one node hung", lacking(victims, "a", Absence::kHung), "failed remote a medium"},
      {"or could not be reached", lacking(victims, "a", Absence::kUnreachable), "failed remote a low"},
      {"or is one of two", lacking(lacking(victims, "a", Absence::kHung), "b", Absence::kNotAsked),
       "failed remote a low"},
      {"or was not asked", lacking(victims, "a", Absence::kNotAsked), "failed remote low"},
      {"or restarted", Facts(victims).collected("a", collection_key::kRebooted, "13:25"),
       "failed process-crash a medium"},
      {"the silent rank's node gave no logs", lacking(hang, "n1", Absence::kUnreachable), "failed hang 2 medium"},
      {"another node gave none", lacking(hang, "b", Absence::kUnreachable), "failed hang 2 high"},
  });
}

}  // namespace
}  // namespace faultline::testing
