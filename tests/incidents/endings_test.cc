// Console logs whose ending is easy to misread.
#include <gtest/gtest.h>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

std::string repeated(int count, std::string_view line) {
  std::string all;
  for (int i = 0; i < count; ++i) (all += fmt::format(fmt::runtime(line), i)) += '\n';
  return all;
}

std::string uncaught(const std::string& prefix, const char* exception) {
  return fmt::format("{0}Traceback (most recent call last):\n{0}  File \"a.py\", line 9, in <module>\n{0}{1}", prefix,
                     exception);
}

std::string verdict_on(const std::string& log) { return Incident().log("job.out", log).verdict(); }

constexpr const char* kCancelled = "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2026-03-01T10:00:09 ***";

TEST(Endings, AnExceptionOfAllRanksBlamesNoneThoughSomeWereStoppedFirst) {
  std::string log;
  for (const char* prefix : {"[rank1]: ", "[rank0]: "}) log += uncaught(prefix, "RuntimeError: bad shape\n");
  EXPECT_EQ(verdict_on(log + "W0301 10:00:05.000000 90 api.py:897] Sending process 100 closing signal SIGTERM\n"
                             "E0301 10:00:06.000000 90 api.py:869] failed (exitcode: 1) local_rank: 1 (pid: 101) of "
                             "binary: python\nRoot Cause (first observed failure):\n[0]:\n  host      : localhost\n"
                             "  rank      : 1 (local_rank: 1)\n  exitcode  : 1 (pid: 101)"),
            "failed/user-code");
}

TEST(Endings, ALibraryThatNoRankCanLoadIsNotTheFaultOfTheFirstToExit) {
  EXPECT_EQ(verdict_on(repeated(4, "./a: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found (required by ./a)") +
                       "mpirun detected that one or more processes exited with non-zero status, thus causing\n"
                       "the job to be terminated. The first process to do so was:\n\n"
                       "  Process name: [[40213,1],1]\n  Exit code:    1"),
            "failed/config");
}

TEST(Endings, AmongVictimsTheTaskThatChoseItsStatusIsBlamed) {
  const std::string log = uncaught("", "RuntimeError: [gloo/transport/tcp/pair.cc:547] Connection closed by peer") +
                          "\nsrun: error: n1: task 0: Aborted\nsrun: error: n1: task 1: Exited with exit code 7";
  EXPECT_TRUE(verdict_on(log).ends_with("user-code ranks 1 nodes n1")) << verdict_on(log);
}

TEST(Endings, ATaskIsOneProcessInItsOutputAndItsErrors) {
  Incident job;
  job.log("slurm-7.out", repeated(5, "0: step {} loss 0.5"))
      .log("slurm-7.err", "2: Fortran runtime error: Index '11' of dimension 1 of array 'a' above upper bound of 10")
      .log("slurm-7.err", "srun: error: n1: task 2: Exited with exit code 2\nsrun: error: n1: tasks 0-1: Terminated");
  EXPECT_EQ(job.verdict(), "failed/user-code ranks 2 nodes n1");
}

TEST(Endings, ALoneLaunchersNumberIsTakenForTheRankButNotSurely) {
  Incident job;
  job.log("job.out", "Fatal Python error: Segmentation fault\n" +
                         uncaught("",
                                  "torch.multiprocessing.spawn.ProcessExitedException: process 2 terminated with "
                                  "signal SIGSEGV"));
  EXPECT_EQ(job.verdict(), "failed/process-crash ranks 2");
  EXPECT_EQ(job.report().verdict.confidence, Confidence::kMedium);
}

TEST(Endings, LastWordsBeforeACancellationAreItsReason) {
  const std::string killed = "\nsrun: error: n1: tasks 0-1: Killed";
  const std::string last_words = "1: [n1:05389] *** An error occurred in MPI_Bcast";
  EXPECT_EQ(verdict_on(last_words + '\n' + kCancelled + killed), "failed/unknown ranks 1 nodes n1");
  EXPECT_EQ(verdict_on(std::string(kCancelled) + '\n' + last_words + killed), "failed/scheduler");
}

TEST(Endings, TheErrorAboveAnAbortIsQuotedHoweverOftenItWasPrinted) {
  Incident job;
  job.log("job.out", repeated(30, " Error in routine save (10):\n") +
                         "MPI_ABORT was invoked on rank 0 in communicator MPI_COMM_WORLD\nwith errorcode 1.");
  EXPECT_TRUE(contains(job.report().verdict.evidence.at(0).text, "Error in routine save"));
}

TEST(Endings, HarmlessLinesAfterAFinishDoNotUndoIt) {
  const std::string finish = "LAMMPS\nTotal wall time: 0:01:15\n";
  EXPECT_EQ(verdict_on(finish + repeated(200, "mm_posix.c:291  UCX  ERROR shm_unlink(/ucx_{}) failed")), "healthy");
  EXPECT_EQ(verdict_on(finish + repeated(200, "day {} is done")), "inconclusive");
}

TEST(Endings, AFinishIsNotSureWhereTheProgramComplainedOfSlowRanks) {
  Incident job;
  job.log("job.out", "WARNING: Rank took longer than expected to execute.\nTraining complete");
  EXPECT_EQ(job.report().verdict.confidence, Confidence::kMedium);
}

TEST(Endings, ANetworkBenchmarkThatRanToItsEndProvesNoHealth) {
  EXPECT_EQ(verdict_on("# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.5"), "inconclusive");
}

TEST(Endings, ATracebackInABoxIsNotTakenForWrappedLines) {
  const auto row = [](std::string_view text) { return fmt::format("│ {:76} │\n", text); };
  EXPECT_EQ(verdict_on(fmt::format("╭{:─^78}╮\n", " Traceback (most recent call last) ") + row("a.py:3 in <module>") +
                       row("  3 main()") + fmt::format("╰{:─^78}╯\nKeyError: 'x'", "")),
            "failed/user-code");
}

TEST(Endings, AProgramThatBeginsWithTheKernelsStampsIsStillAJob) {
  EXPECT_EQ(verdict_on(repeated(22, "[    0.0130{:02}] read a block") + repeated(20, "day {}") +
                       "mpirun noticed that process rank 9 with PID 22871 on node c3 exited on signal 7 (Bus error)."),
            "failed/process-crash ranks 9 nodes c3");
}

TEST(Endings, AnErrorHoursBeforeTheWaitsBeganIsNoCauseThoughNoStepIsKnown) {
  const std::string log = "2026-03-01 10:00:00 ERROR OSError: [Errno 28] No space left on device\n" +
                          repeated(50, "day {} is done") +
                          "[rank0]:[E301 13:30:00.000000000 ProcessGroupNCCL.cpp:629] [Rank 0] Watchdog caught "
                          "collective operation timeout: WorkNCCL(SeqNum=5, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, "
                          "Timeout(ms)=600000) ran for 600004 milliseconds before timing out.";
  EXPECT_EQ(verdict_on(log), "failed/execution/remote");
}

TEST(Endings, AnErrorBelowTheLastStepStandsThoughItsLoggerIsZonesBehind) {
  EXPECT_EQ(verdict_on(repeated(5, "2026-03-01 18:00:0{0} step {0}/99 loss 0.5") +
                       "[rank5]:[E301 10:00:09.000000000 ProcessGroupNCCL.cpp:1895] CUDA error: uncorrectable ECC "
                       "error encountered"),
            "failed/device-hardware ranks 5");
}

TEST(Endings, ANodeThatCannotKillSaysMoreThanTheErrorsAroundIt) {
  EXPECT_EQ(verdict_on("srun: error: Timed out waiting for job step to complete\nslurmstepd: error: *** STEP 5.0 STEPD "
                       "TERMINATED ON n3 AT 2026-03-01T10:00:00 DUE TO JOB NOT ENDING WITH SIGNALS ***"),
            "failed/hang nodes n3");
}

TEST(Endings, ATracebackIsReadBehindMpirunsStampAndTag) {
  EXPECT_EQ(verdict_on(uncaught("Sun Mar  1 10:00:00 2026[1,3]<stderr>:", "KeyError: 'x'")),
            "failed/user-code ranks 3");
}

TEST(Endings, AFileThatIsNumberedLikeItsOnlyRankIsThatRanks) {
  Incident job;
  for (const int rank : {0, 1}) job.log(fmt::format("worker_{}.log", rank), fmt::format("rank={} world_size=2", rank));
  job.log("worker_1.log", uncaught("", "KeyError: 'x'"));
  EXPECT_EQ(job.verdict(), "failed/user-code ranks 1");
}

}  // namespace
}  // namespace faultline::testing
