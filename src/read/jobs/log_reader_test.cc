// What is read from a console log's lines, as facts.
#include "read/jobs/log_reader.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/strings.h"

namespace faultline {
namespace {

Digest facts_of(std::string_view text, LogOptions options = {}) {
  static const Result<Knowledge> kKnowledge = Knowledge::load();
  static const KeywordIndex kIndex(kKnowledge.value(), job_dialects());
  MemorySource bytes(text);
  Document document{.path = "job.log", .head = text.substr(0, 8192), .bytes = &bytes};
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
                           "a.out: grid.c:40: split: Assertion `n > 0' failed.", "Aborting due to bad input",
                           "F0301 10:00:00.000000 12 table.cc:9] Check failed: rows > 0", "ERROR: bad cell, exiting",
                           "thread 'main' panicked at src/main.rs:2:5:", "solver exited with code 3",
                           "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at"}) {
    EXPECT_EQ(events_in(line), "unknown fatal") << line;
  }
  for (const char* line : {"Could not open restart.dat", " Error in routine cdiaghg (40):", "reading the mesh failed",
                           "run.sh: line 4: solver: command not found", "ERROR fatal link error, retrying in 5 s"}) {
    EXPECT_EQ(events_in(line), "unknown") << line;
    EXPECT_EQ(events_in(line + times(50, "\nquiet")), contains(line, "ERROR") ? "unknown" : "") << line;
  }
  for (const char* line :
       {"The wound was fatal, and panic spread.", "abort_on_nan: True", "abort: false", "Error: 0.25",
        "WARNING: Fatal signals are not caught", "12 passed, 0 failed", "+ echo 'Aborting.'",
        "fatal: not a git repository", "Could not reach the hub, falling back to the cache"}) {
    EXPECT_FALSE(contains(events_in(line), "fatal")) << line;
  }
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
                      "[n1:77] 7 more processes have sent help message help-mpi-api.txt / mpi-abort"),
            "mpi.abort all");
}

}  // namespace
}  // namespace faultline
