// What is read from a console log's lines, as facts.
#include "read/jobs/log_reader.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/strings.h"
#include "read/jobs/exit_wordings.h"

namespace faultline {
namespace {

Digest facts_of(std::string_view text, LogOptions options = {}, const char* path = "job.log") {
  static const Result<Knowledge> kKnowledge = Knowledge::load();
  static const KeywordIndex kIndex(kKnowledge.value(), job_dialects());
  MemorySource bytes(text);
  Document document{.path = path, .head = text.substr(0, 8192), .bytes = &bytes};
  return read_log(document, kIndex, options);
}

std::string times(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

// "python.exception handled; unknown fatal"
std::string events_in(std::string_view text) {
  std::vector<std::string> all;
  for (const Event& event : facts_of(text).events) {
    all.push_back(event.rule.empty() ? "unknown" : event.rule);
    for (const char* name : {mark::kHandled, mark::kFatal, mark::kEveryRank}) {
      if (event.captures.contains(name)) (all.back() += ' ') += name;
    }
    if (event.captures.contains(mark::kNode)) all.back() += " on " + event.captures.at(mark::kNode);
  }
  return join(all, "; ");
}

TEST(LastLines, AreTheSameWhereverTheBlocksEnd) {
  for (int lines = 480; lines < 1100; lines += 13) {
    const Digest facts =
        facts_of(times(lines, "nothing\n") + "2026-03-01 10:00:00 writing\nCannot open mesh\na\nb\n\n \n",
                 {.threads = 2, .block_bytes = 4000});
    ASSERT_EQ(facts.tails.size(), 1);
    const Quote& tail = facts.tails[0].quote;
    EXPECT_EQ(tail.text, "b");
    EXPECT_EQ(tail.line, lines + 4);
    EXPECT_EQ(tail.before.size(), 5);
    EXPECT_EQ(format_time(tail.time.value()), "2026-03-01 10:00:00");
    ASSERT_EQ(facts.events.size(), 1);
    EXPECT_EQ(facts.events[0].count, 1);
  }
}

TEST(UnknownErrors, AreToldByTheirShape) {
  for (const char* line : {"Fatal error in solve: matrix is singular", " FATAL: no mesh", "panic: index out of range",
                           "Assertion failed: n > 0", "Aborting due to bad input",
                           "F0301 10:00:00.000000 12 table.cc:9] Check failed: rows > 0", "ERROR: bad cell, exiting",
                           "thread 'main' panicked at src/main.rs:2:5:", "ERROR: child returned non-zero exit status 3",
                           "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at"}) {
    EXPECT_EQ(events_in(line), "unknown fatal") << line;
  }
  for (const char* line : {"Could not open restart.dat", " Error in routine cdiaghg (40):", "reading the mesh failed",
                           "run.sh: line 4: solver: command not found", "ERROR fatal link error, retrying in 5 s"}) {
    EXPECT_EQ(events_in(line), "unknown") << line;
    EXPECT_EQ(events_in(line + times(50, "\nquiet")), contains(line, "ERROR") ? "unknown" : "") << line;
  }
  for (const char* line :
       {"The wound was fatal, and panic spread.",
        "The old tree died in spring, and to leave it uncovered was a fatal error.", "abort_on_nan: True",
        "abort: false", "Error: 0.25", "WARNING: Fatal signals are not caught", "12 passed, 0 failed",
        "+ echo 'Aborting.'", "fatal: not a git repository", "Could not reach the hub, falling back to the cache"}) {
    EXPECT_FALSE(contains(events_in(line), "fatal")) << line;
  }
  EXPECT_EQ(events_in("TORCH_NCCL_ASYNC_ERROR_HANDLING=1\nloss: 0.2 - mean_error: 0.36\n0 failed"), "");
}

std::string traceback(std::string_view function, std::string_view exception) {
  return fmt::format("Traceback (most recent call last):\n  File \"a.py\", line 3, in {}\n    f()\n{}\n", function,
                     exception);
}

TEST(Tracebacks, AreHandledUnlessTheyLeadToTheOutermostFrame) {
  const std::string inner = traceback("load", "KeyError: 'a'");
  const std::string outer = traceback("<module>", "ValueError: b");
  const std::string link = "\nDuring handling of the above exception, another exception occurred:\n\n";
  const std::string quiet = times(50, "quiet\n");
  EXPECT_EQ(events_in(inner + outer), "python.exception handled; python.exception");
  EXPECT_EQ(events_in(inner + link + outer + quiet), "python.exception; python.exception");
  EXPECT_EQ(events_in(inner + link + traceback("fetch", "OverflowError: c") + outer),
            "python.exception handled; python.exception handled; python.exception");
  EXPECT_EQ(events_in(inner + traceback("<module>", "KeyError: 'z'")), "python.exception handled; python.exception");
  EXPECT_EQ(events_in("Error in training function:\n" + inner), "python.exception");
  EXPECT_EQ(events_in("ERROR: training aborted\n" + inner), "unknown fatal; python.exception");
  EXPECT_EQ(events_in(traceback("worker_main", "KeyError: 'a'")), "python.exception");
}

TEST(Tracebacks, OfAGroupEndInItsMembers) {
  const Digest facts = facts_of(R"(  + Exception Group Traceback (most recent call last):
  |   File "a.py", line 3, in <module>
  | ExceptionGroup: two tasks (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "b.py", line 9, in fetch
    | KeyError: 'x'
    +---------------- 2 ----------------
    | OverflowError: y
    +------------------------------------
)");
  ASSERT_EQ(facts.events.size(), 2);
  EXPECT_EQ(facts.events[0].captures.at("message"), "KeyError: 'x' (b.py:9)");
  EXPECT_EQ(facts.events[1].captures.at(mark::kRaised), "OverflowError");
  EXPECT_FALSE(facts.events[0].captures.contains(mark::kHandled));
}

TEST(Steps, AreToldByTheirShape) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"step 5/10 loss 1.5", "5/10"},
      {"Epoch 1/10: 100%|##| 500/500 [10:00<00:00]", "500/0 bar"},
      {"Epoch 2: 100%|##| 12/12 [00:00<00:00]", "12/0 bar"},
      {"Epoch 10/10, Step 400/462, loss: 2.6", "400/462"},
      {"Epoch 1/3\nstep 9/9 loss 0.5", "9/0"},
      {"iter 21 inertia 2.3e+02\niter 24 inertia 2.2e+02", "24/0"},
      {"{'epoch': 2, 'loss': 0.5}", "2/0"},
      {"Epoch: [3][100/500] Loss 0.25", "100/0"},
      {"Epoch 1/2\n64/64 - 7s - loss: 0.19 - mean_error: 0.36", "64/0 bar"},
      {"2026-03-01 10:00:00.107 | INFO     | fit:88 - iter 4/90 loss 3.1", "4/90"},
      {"2026/03/01 10:00:00 [信息] 第 21/30 步，损失 2.1675", "21/30"},
      {"[25/900] loss = 2.92", "25/900"},
      {"on 2026/03/01 the loss was 2.5", ""},
      {"update 18/90 nll 1.9", "18/90"},
      {"第 2 步：加载数据", ""},
      {"I0301 10:00:00 74 train.py:39] [15] train_loss=0.99", "15/0"},
      {"srun: Terminating job step 48.0\nsrun: Terminating job step 49.0", ""},
      {"time (ms) | fwd: 40.3 | step: 77.2", ""},
      {"{'train_runtime': 7.5}\nmetrics={'loss': 0.1, 'step': 400}", ""},
      {"epoch: 100, lr: 0.1", ""},
      {"Step 3/3: loading the data", ""},
      {"train: Scanning labels: 100%|##| 9/9 [00:01<00:00]", ""},
      {"Downloading batch 1/9 3.5 MB\nDownloading batch 2/9 3.5 MB", ""},
  };
  for (const auto& [text, expected] : cases) {
    const std::vector<Progress> all = facts_of(text).progress;
    EXPECT_EQ(all.empty() ? ""
                          : fmt::format("{}/{}{}", all.back().step.value_or(0), all.back().steps.value_or(0),
                                        all.back().is_bar ? " bar" : ""),
              expected)
        << text;
  }
}

TEST(Silence, CanBeMeasuredBeforeAStop) {
  std::string log;
  for (const int second : {10, 11, 18, 19}) log += fmt::format("2026-03-01 10:00:{0} step {0} loss 1.5\n", second);
  log += "2026-03-01 10:00:30 saving\nslurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T11:00:00 ***\n";
  const Digest facts = facts_of(log + times(50, "2026-03-01 11:00:01 cleaning up\n"));
  EXPECT_EQ(facts.progress.back().longest_pause, 7 * kSecond);
  EXPECT_TRUE(std::ranges::any_of(
      facts.lives, [](const Life& life) { return life.change == Change::kActive && life.quote.line == 5; }));
}

TEST(Marks, NameTheNodeAtFaultAndWhatAllRanksSaid) {
  EXPECT_EQ(events_in("srun: error: Node failure on gpu07"), "slurm.node-failure on gpu07");
  EXPECT_EQ(events_in("slurmstepd: error: *** JOB 7 ON gpu01 CANCELLED AT 2026-03-01T10:00:09 DUE TO NODE FAILURE ***"),
            "slurm.node-failure");
  EXPECT_EQ(events_in("slurmstepd-gpu16: error: Detected 1 oom-kill event(s) in step 7.0"), "slurm.oom-kill on gpu16");
  EXPECT_EQ(events_in("MPI_ABORT was invoked on rank 3 in communicator MPI_COMM_WORLD\n"
                      "[n1:00077] 7 more processes have sent help message help-mpi-api.txt / mpi-abort"),
            "mpi.abort all");
}

// "exited host n1 task 2 signal 9; told-to-stop task 3 signal 15"
std::string ends_in(std::string_view text) {
  std::vector<std::string> all;
  for (const Life& life : facts_of(text).lives) {
    if (life.change == Change::kActive) continue;
    std::string& words = all.emplace_back(name_of(life.change));
    const Who& who = life.who;
    if (!who.host.empty()) words += " host " + who.host;
    for (const auto& [name, value] : {std::pair("pid", who.pid),
                                      {"rank", who.rank},
                                      {"local", who.local_rank},
                                      {"task", who.task},
                                      {"status", life.status},
                                      {"signal", life.signal}}) {
      if (value) words += fmt::format(" {} {}", name, *value);
    }
  }
  return join(all, "; ");
}

TEST(Exits, EachWordingReadsItsSample) {
  for (const ExitWording& wording : exit_wordings()) {
    EXPECT_EQ(wording.pattern.error(), "");
    const std::string later = wording.keyword.empty() ? "" : times(50, "\nquiet");
    EXPECT_EQ(ends_in(std::string(wording.sample) + later), wording.meaning) << wording.sample;
  }
}

TEST(Exits, AreReadInOtherWordsAndToldFromCleanUp) {
  const std::string intel = "=   RANK 0 PID 70 RUNNING AT n1\n=   KILLED BY SIGNAL: 9 (Killed)\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"Killed", "exited signal 9"},
      {" 33%|###   | 3/9 [00:01<00:02]Segmentation fault", "exited signal 11"},
      {"[1]+  Killed                  python a.py", "exited signal 9"},
      {"[1]    4411 segmentation fault (core dumped)  ./a.out", "exited signal 11"},
      {"/var/spool/job7/slurm_script: line 9: 77 Bus error               ./a.out", "exited signal 7"},
      {"run.sh: 行 3: 4411 已杀死               python a.py", "exited signal 9"},
      {"3: run.sh: line 4: 77 Aborted                 (core dumped) ./a.out", "exited task 3 signal 6"},
      {"Terminated", "told-to-stop signal 15"},
      {"Training complete\nTerminated", "finished"},
      {"run.sh: line 9: 77 Killed                  nvidia-smi -l 1", ""},
      {"Killed 3 idle workers", ""},
      {"Error: Process completed with exit code 134.", "exited signal 6"},
      {"trainer-1 exited with code 137", "exited signal 9"},
      {"Process 4411 was killed by SIGKILL", "exited signal 9"},
      {"worker exited with exit code -11", "exited signal 11"},
      {"User defined signal 2", "told-to-stop signal 12"},
      {"RuntimeError: DataLoader worker (pid 25034) is killed by signal: Killed.", ""},
      {"[TC][rank=3][name=0] Operation timed out after 9 ms\nAborted (core dumped)", ""},
      {"exit status 137", "exited signal 9"},
      {"Command terminated by signal 11", "exited signal 11"},
      {"Command exited with non-zero status 3", "exited status 3"},
      {"Exited with exit code 1.", "exited status 1"},
      {"   Exit Status:        271", "told-to-stop signal 15"},
      {"The request failed with status 404", ""},
      {"   Process name: [prterun-vm-4099@1,2]\n   Exit code:    1", "exited task 2 status 1"},
      {"n1: rank 3 exited with code 2\nn2: rank 9 died from signal 15\nKilled",
       "exited host n1 task 3 status 2; told-to-stop host n2 task 9 signal 15"},
      {intel + "=   RANK 1 PID 71 RUNNING AT n1\n=   KILLED BY SIGNAL: 6 (Aborted)",
       "told-to-stop host n1 task 0 signal 9; exited host n1 task 1 signal 6"},
      {intel, "told-to-stop host n1 task 0 signal 9; exited signal 9"},
      {"srun: error: n1: task 0: Bus error\nsrun: Terminating StepId=7.0\nsrun: error: n1: task 1: Killed",
       "exited host n1 task 0 signal 7; told-to-stop host n1 task 1 signal 9"},
      {"faultline: rank 2（n1）崩溃，信号 11 (SIGSEGV)", "exited host n1 rank 2 signal 11"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(ends_in(text), expected) << text;
}

TEST(Exits, MakeLastLinesOfThoseAboveThem) {
  const std::string end =
      "| Error in ZHEGV |\nsrun: error: n1: task 0: Exited with exit code 1\n" + times(50, "quiet\n");
  EXPECT_EQ(events_in("Cannot find a cache\nstep 1 loss 0.5\n" + end), "unknown; slurm.task-ended");
}

TEST(Exits, ThatTheShellReportsAreOfTheRankThatItsFileIsNamedAfter) {
  EXPECT_EQ(facts_of("Killed", {}, "rank-6.log").lives.at(0).who.rank, 6);
  EXPECT_EQ(facts_of("['python'] exits with return code = -9", {}, "rank-6.log").lives.at(0).who.rank, std::nullopt);
}

TEST(Finishes, AreOfTheWholeJob) {
  for (const char* text : {"*** Training complete! ***", "2026-03-01 10:00:00 INFO Finished training", "训练完成",
                           "Training finished after 10 epochs", "INFO - ....Training Over!....", "   JOB DONE.",
                           "Simulation completed in 40 s", "Total training time: 1:02:03", "step 9 loss 0.5\ndone",
                           "Job completed successfully", "State: COMPLETED (exit code 0)", "Testing completed, 4 s"}) {
    EXPECT_EQ(ends_in(text), "finished") << text;
  }
  for (const char* text : {"Tokenizer training finished", "Epoch 3: training complete", "warm-up finished", "done",
                           "Training finished for fold 2", "Data loading complete", "End time: 1725147580", "real 4.2",
                           "Job finished at Sun Mar  1", "+ echo 'Training complete'", "Wait until training is done",
                           "step 9 loss 0.5\nEvaluation finished", "step 9 loss 0.5\nsaving\ndone",
                           "State: CANCELLED (exit code 0)", "FATAL: no mesh\nSimulation finished"}) {
    EXPECT_EQ(ends_in(text), "") << text;
  }
}

TEST(Waits, AreReadWithThePeersThatTheyName) {
  const auto waits_in = [](std::string_view text) {
    std::string words;
    for (const Wait& wait : facts_of(text).waits) {
      words += fmt::format("[{} {} {}", wait.who.rank.value_or(-1), name_of(wait.end), wait.group);
      for (const Peer& peer : wait.peers) words += fmt::format(">{}", peer.global_rank.value_or(-1));
      words += ']';
    }
    return words;
  };
  const std::string hung = "faultline: rank 2 (n1) hung, without progress for 6 s; waiting: 0-1\n";
  EXPECT_EQ(waits_in("[TC][rank=3][name=0] Operation timed out after 600012 ms\n"
                     "[TC][rank=3][name=0] Aborting process on rank 3 due to timeout"),
            "[3 timed-out world]");
  EXPECT_EQ(waits_in("[TC][rank=1][name=7] Operation timed out after 9 ms"), "[-1 timed-out pg 7]");
  EXPECT_EQ(waits_in("Barrier timed out. Timed out task names:\n/job:w/replica:0/task:3\n/job:w/replica:0/task:0"),
            "[-1 timed-out >3>0]");
  EXPECT_EQ(facts_of("Abort(9) on node 4 (rank 4 in comm 0): Fatal error in PMPI_Wait: Other MPI error, error stack:\n"
                     "MPIR_Wait(97).....: OFI poll failed")
                .waits.at(0)
                .who.task,
            4);
  EXPECT_EQ(waits_in(hung), "[0 still-waiting >2][1 still-waiting >2]");
  EXPECT_EQ(waits_in(hung + "faultline: rank 2 (n1) resumed"), "");
}

TEST(Retries, AreNoFatalFault) {
  EXPECT_EQ(events_in("Call to ibv_modify_qp failed with 110, retrying 1/35"), "nccl.queue-pair-setup handled");
  EXPECT_EQ(events_in("Call to ibv_modify_qp failed with 110 after retrying"), "nccl.queue-pair-setup");
}

}  // namespace
}  // namespace faultline
