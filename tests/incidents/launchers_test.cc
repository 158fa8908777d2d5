#include <gtest/gtest.h>

#include "base/files.h"
#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

std::string traceback(const std::string& prefix, const std::string& exception) {
  return fmt::format(
      "{0}Traceback (most recent call last):\n{0}  File \"/work/train.py\", line 9, in main\n{0}    step()\n{0}{1}",
      prefix, exception);
}

std::string timeout(int rank, int sequence = 50, const char* operation = "ALLREDUCE") {
  return fmt::format(
      "[rank{0}]:[E301 10:20:00.000000000 ProcessGroupNCCL.cpp:629] [Rank {0}] Watchdog caught collective operation "
      "timeout: "
      "WorkNCCL(SeqNum={1}, OpType={2}, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600004 milliseconds before "
      "timing out.",
      rank, sequence, operation);
}

std::string stopped(int pid, const char* time = "10:20:05") {
  return fmt::format("W0301 {}.000000 90 api.py:897] Sending process {} closing signal SIGTERM", time, pid);
}

std::string failed(const char* host, int rank, int pid, int code, const char* time = "10:20:06") {
  return fmt::format(
      "E0301 {4}.000000 90 api.py:869] failed (exitcode: {3}) local_rank: {5} (pid: {2}) of binary: python\n"
      "Root Cause (first observed failure):\n[0]:\n  time      : 2026-03-01_{4}\n  host      : {0}\n"
      "  rank      : {1} (local_rank: {5})\n  exitcode  : {3} (pid: {2})\n====",
      host, rank, pid, code, time, rank % 4);
}

constexpr const char* kBanner =
    "W0301 10:30:00.000000 95 run.py:874] Setting OMP_NUM_THREADS environment variable for each process to be 1";

TEST(Torchrun, ATracebackWithoutAPrefixBelongsToTheRankThatExited) {
  Incident job;
  job.log("n0/train.log", traceback("", "KeyError: 'x'"))
      .log("n0/train.log", stopped(100))
      .log("n0/train.log", failed("n0", 1, 101, 1));
  EXPECT_EQ(job.verdict(), "failed/user-code ranks 1 nodes n0");
}

TEST(Torchrun, OneSilentRankAmongTimeoutsIsFoundByElimination) {
  Incident job;
  for (const int rank : {0, 1, 3}) job.log("slurm-7.out", timeout(rank));
  for (const int pid : {101, 102, 103}) job.log("slurm-7.out", stopped(pid));
  job.log("slurm-7.out", failed("gpu1", 0, 100, -6))
      .log("slurm-7.out", "srun: error: gpu1: task 0: Exited with exit code 1");
  EXPECT_EQ(job.verdict(), "failed/execution/hang ranks 2 nodes gpu1");
}

TEST(Torchrun, RanksThatWereAllStoppedBeforeTheyCouldReportAreNotBlamed) {
  Incident job;
  job.log("n0/train.log", timeout(0));
  for (const int pid : {101, 102, 103}) job.log("n0/train.log", stopped(pid));
  job.log("n0/train.log", failed("n0", 0, 100, -6));
  EXPECT_EQ(job.verdict(), "failed/execution/hang");
}

TEST(Torchrun, ARestartIsANewAttempt) {
  Incident job;
  job.log("train.log", traceback("[rank1]: ", "KeyError: 'x'"))
      .log("train.log", failed("n0", 1, 101, 1))
      .log("train.log", kBanner);
  job.log("train.log",
          traceback("[rank2]: ", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"));
  job.log("train.log", failed("n0", 2, 202, 1, "10:40:00"));
  EXPECT_EQ(job.verdict(), "failed/device-memory ranks 2 nodes n0");
  EXPECT_EQ(job.verdict(0), "failed/user-code ranks 1 nodes n0");
  EXPECT_THROW(static_cast<void>(job.verdict(2)), std::runtime_error);
}

TEST(Jobs, TwoInOneFolderGetAVerdictEach) {
  for (const auto& [first, second] :
       {std::pair("slurm-1.out", "slurm-2.out"), {"a.log", "b.log"}, {"a/n0/train.log", "b/n0/train.log"}}) {
    Incident folder;
    folder.log(first, traceback("[rank1]: ", "KeyError: 'x'")).log(first, failed("n0", 1, 101, 1));
    for (const int rank : {0, 1, 2}) folder.log(second, timeout(rank));
    folder.log(second, failed("n7", 1, 701, -6));
    const Report report = folder.report();
    ASSERT_EQ(report.jobs.size(), 2U) << first;
    EXPECT_NE(report.jobs[0].name, report.jobs[1].name) << first;
    EXPECT_NE(report.jobs[0].verdict.category, report.jobs[1].verdict.category) << first;
  }
}

TEST(Jobs, StampsWithoutAYearTakeTheirOwnFiles) {
  Incident folder;
  folder.log("a.log", traceback("[rank1]: ", "KeyError: 'x'")).log("a.log", failed("n0", 1, 101, 1));
  folder.log("b.log", "2027-01-05 10:00:00 step 1/9 loss 2").log("b.log", traceback("[rank6]: ", "TypeError: y"));
  EXPECT_EQ(folder.report().jobs.size(), 2U);
}

TEST(Slurm, ATimeLimitIsTheCauseUnlessAHangCameFirst) {
  const char* cancelled = "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-01T10:30:00 DUE TO TIME LIMIT ***";
  Incident working;
  working.log("slurm-7.out", "[2026-03-01 10:29:58] iteration 90/ 200 | lm loss: 2.5").log("slurm-7.out", cancelled);
  working.log("slurm-7.out", "srun: error: gpu1: tasks 0-3: Killed");
  EXPECT_EQ(working.verdict(), "failed/scheduler");

  Incident hung;
  hung.log("slurm-7.out", "world_size=4");
  for (const int rank : {0, 1, 3}) hung.log("slurm-7.out", timeout(rank));
  EXPECT_EQ(hung.log("slurm-7.out", cancelled).verdict(), "failed/execution/hang ranks 2");
}

TEST(Mpirun, NamesTheRankThatCrashed) {
  Incident job;
  job.log("out.txt",
          "mpirun noticed that process rank 5 with PID 0 on node cn3 exited on signal 11 (Segmentation fault).");
  EXPECT_EQ(job.verdict(), "failed/process-crash ranks 5 nodes cn3");
}

TEST(Watchdog, TheRankThatIsBehindOrInAnotherCallIsBlamed) {
  const auto verdict_with = [](const std::string& odd) {
    Incident job;
    for (const int rank : {0, 1, 3}) job.log("out.txt", timeout(rank));
    return job.log("out.txt", odd).verdict();
  };
  EXPECT_EQ(verdict_with(timeout(2, 49)), "failed/execution/hang ranks 2");
  EXPECT_EQ(verdict_with(timeout(2, 51)), "failed/execution/collective-mismatch ranks 2");
  EXPECT_EQ(verdict_with(timeout(2, 50, "BROADCAST")), "failed/execution/collective-mismatch ranks 2");
  EXPECT_EQ(verdict_with(timeout(2, 50, "ALLRED[38/170]")), "failed/execution/remote");
}

TEST(Nccl, TheMachineOnEveryFailedPathIsBlamed) {
  Incident job;
  for (int rank = 0; rank < 3; ++rank) {
    job.log("out.txt",
            fmt::format("gpu{0}:7:7 [0] NCCL INFO Bootstrap : Using eth0:10.0.0.{0}<0>\n"
                        "gpu{0}:7:8 [0] NCCL INFO comm 0x1 rank {0} nranks 3 cudaDev 0 busId 1a000 - Init COMPLETE",
                        rank));
  }
  for (const auto& [rank, peer] : {std::pair(0, 2), {1, 2}, {2, 1}}) {
    job.log("out.txt",
            fmt::format(
                "gpu{}:7:9 [0] net_ib.cc:1 NCCL WARN NET/IB: Got completion from peer 10.0.0.{}<4000> with status=12 "
                "opcode=0 len=0 vendor err 129 (Send) hca mlx5_0",
                rank, peer));
  }
  EXPECT_EQ(job.verdict(), "failed/execution/network ranks 2 nodes gpu2");
}

TEST(Kernel, AnEventExplainsAKillOnlyIfItIsOfThatTime) {
  const auto verdict_with = [](const char* stamp) {
    Incident job;
    job.log("n0/train.log", "2026-03-01 10:10:00 step 1/9 loss 2").log("n0/train.log", failed("n0", 1, 101, -9));
    return job
        .log("n0/dmesg",
             fmt::format("[{}] Out of memory: Killed process 101 (python) total-vm:9kB, anon-rss:9kB", stamp))
        .verdict();
  };
  EXPECT_EQ(verdict_with("Sun Mar  1 10:20:04 2026"), "failed/host-memory ranks 1 nodes n0");
  EXPECT_EQ(verdict_with("Sun Feb 22 10:20:04 2026"), "failed/process-crash ranks 1 nodes n0");
}

TEST(Exceptions, OneThatTheJobWorkedOnAfterIsNoFailure) {
  Incident job;
  job.log("train.log", traceback("", "ValueError: bad sample"));
  for (int step = 1; step <= 9; ++step) job.log("train.log", fmt::format("step {}/9 loss 2.5", step));
  EXPECT_EQ(job.verdict(), "healthy");
}

TEST(Exceptions, AFullProgressBarIsNoFinish) {
  Incident job;
  job.log("train.log", "100%|##########| 8/8 [00:01<00:00,  5.81it/s]");
  EXPECT_EQ(job.verdict(), "inconclusive");
  EXPECT_EQ(job.log("train.log", traceback("", "RuntimeError: the widget melted")).verdict(), "failed/user-code");
}

TEST(OtherFiles, SourceCodeAndSavedReportsAreNoEvidence) {
  Incident job;
  job.log("train.log", "step 9/9 loss 2.5")
      .log("train.py", "import torch\nprint('CUDA out of memory. Tried to allocate more')");
  job.log("report.txt",
          "FAILED  x\nWho     y\nSure    high\n    RuntimeError: CUDA error: uncorrectable ECC error encountered");
  EXPECT_EQ(job.verdict(), "healthy");
  EXPECT_EQ(job.report().coverage.skipped.size(), 2U);
}

TEST(OtherFiles, OwnRecordsBehindOtherTextAreRead) {
  for (const char* sample : {"events-format-1.jsonl", "recording-format-1.jsonl"}) {
    const std::string records = read_file(std::string("tests/samples/") + sample, 1 << 20).value();
    const Report plain = Incident().log("pasted.txt", records).report();
    const Report pasted = Incident().log("pasted.txt", "Welcome to cn1\n" + records).report();
    EXPECT_EQ(pasted.verdict.summary.en, plain.verdict.summary.en) << sample;
    EXPECT_EQ(pasted.coverage.skipped.size(), plain.coverage.skipped.size()) << sample;
  }
}

TEST(TwoJobs, EachIsJudgedByItsOwnSteps) {
  for (const int slow_job : {101, 102}) {
    Incident both;
    for (const int job : {101, 102}) {
      const std::string file = fmt::format("slurm-{}.out", job);
      for (int step = 1; step <= 200; ++step) {
        // The other job's steps take longer throughout, which is no fault.
        const int milliseconds = (job != slow_job ? 3000 : step > 120 ? 1500 : 1000) + step % 7;
        both.log(file, fmt::format(" iteration {}/200 | elapsed time per iteration (ms): {} | lm loss: 2.1 |", step,
                                   milliseconds));
      }
    }
    const Report report = both.report();
    ASSERT_EQ(report.jobs.size(), 2U);
    for (const JobVerdict& job : report.jobs) {
      const bool is_slow = job.name == fmt::format("job {}", slow_job);
      EXPECT_EQ(job.verdict.outcome, is_slow ? Outcome::kDegraded : Outcome::kHealthy) << job.name;
    }
    EXPECT_EQ(report.verdict.outcome, Outcome::kDegraded);
    EXPECT_TRUE(contains(report.verdict.summary.en, fmt::format("This is job {},", slow_job)));
  }
}

TEST(Codes, LeaveOutWhatANodeLoggedLongBeforeTheJob) {
  Incident job;
  job.log("n0/train.log", "[rank0]: 2025-03-10 11:00:00 step 1/9 loss 2.5")
      .log("n0/train.log", "[rank0]: 2025-03-10 11:10:00 step 9/9 loss 2.5")
      .log("n0/syslog", "Mar  3 09:00:00 n0 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.")
      .log("n0/syslog",
           "Mar 10 11:05:00 n0 kernel: NVRM: Xid (PCI:0000:3b:00): 63, pid=0, Row Remapper: New row marked");
  EXPECT_EQ(job.report().codes, std::vector<std::string>{"Xid 63"});
}

TEST(UnknownErrors, SurfaceWithTheRarestFirst) {
  Incident job;
  for (int rank = 0; rank < 4; ++rank) job.log("out.txt", fmt::format("[rank{0}]: ERROR: flux gate {0} is shut", rank));
  const Report report = job.log("out.txt", "[rank2]: ERROR: the widget melted").report();
  ASSERT_EQ(report.findings.size(), 2U);
  EXPECT_TRUE(contains(report.findings[0].summary.en, "widget melted"));
  EXPECT_EQ(report.findings[1].count, 4);
}

TEST(Limits, ARankPastTheLimitIsReportedAndTheRestDiagnosed) {
  Incident job;
  job.log("out.txt", "[rank4000000000]: RuntimeError: Connection closed by peer")
      .log("out.txt", traceback("[rank1]: ", "KeyError: 'x'"));
  EXPECT_EQ(job.verdict(), "failed/execution/user-code ranks 1");
  EXPECT_EQ(job.report().coverage.skipped.size(), 1U);
}

}  // namespace
}  // namespace faultline::testing
