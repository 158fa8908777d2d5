// Which lines are of which job, attempt, process and moment.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

using Logs = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kOutOfMemory = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB";
constexpr const char* kLaunch = "Setting OMP_NUM_THREADS environment variable for each process to be 1\n";

std::string raised(const std::string& prefix, const std::string& exception) {
  return fmt::format(
      "{0}Traceback (most recent call last):\n{0}  File \"/work/train.py\", line 9, in <module>\n{0}    "
      "step()\n{0}{1}\n",
      prefix, exception);
}

std::string summary(const char* host, int rank, int pid, const char* time = "10:20:06") {
  return fmt::format(
      "E0301 {3}.000000 90 api.py:869] failed (exitcode: 1) local_rank: {4} (pid: {2}) of binary: python\n"
      "Root Cause (first observed failure):\n[0]:\n  time      : 2026-03-01_{3}\n  host      : {0}\n"
      "  rank      : {1} (local_rank: {4})\n  exitcode  : 1 (pid: {2})\n====\n",
      host, rank, pid, time, rank % 2);
}

// With `clock`, one a second from that hour and minute.
std::string steps(int first, int last, const std::string& clock = "") {
  std::string lines;
  for (int step = first; step <= last; ++step) {
    if (!clock.empty()) lines += fmt::format("2026-03-01 {}:{:02} INFO ", clock, step);
    lines += fmt::format("step {}/30 loss 2.1\n", step);
  }
  return lines;
}

Incident incident_of(const Logs& logs) {
  Incident incident;
  for (const auto& [file, lines] : logs) incident.log(file, lines);
  return incident;
}

std::string told(const JobVerdict& job) {
  const Verdict& verdict = job.verdict;
  std::string text = fmt::format("{} {} {}", name_of(verdict.outcome),
                                 verdict.category ? name_of(*verdict.category) : "", name_of(verdict.confidence));
  for (const Place& place : verdict.culprits)
    text += fmt::format(" {}@{}/{}", place.rank.value_or(-1), place.node, place.host);
  return text;
}

TEST(SideBySide, JobsGetTheVerdictsThatTheyGetAloneWhateverTheyAreCalled) {
  const std::vector<Logs> jobs = {
      {{".log", raised("[rank1]: ", "KeyError: 'x'") + summary("gpu1", 1, 101)}},
      {{".out", steps(1, 9, "10:19")}, {".err", raised("[rank0]: ", kOutOfMemory) + summary("gpu2", 0, 200)}},
      {{".log", steps(1, 30) + "Training finished"}},
      {{".log", "the last words of a program that nothing knows"}},
      {{"/n0/train.log", raised("[rank0]: ", "RuntimeError: CUDA error: unspecified launch failure")},
       {"/n0/dmesg.txt", "[8812.100412] NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus."}},
      {{"/n0/train.log", raised("[rank0]: ", "RuntimeError: CUDA error: unspecified launch failure")},
       {"/n1/train.log", steps(1, 5)}},
  };
  const auto path = [](const std::string& start, const std::string& end) {
    return start + (end[0] == '/' ? "" : "/train") + end;
  };
  std::vector<std::string> alone;
  for (const Logs& job : jobs) {
    Incident one;
    for (const auto& [end, lines] : job) one.log(path(".", end), lines);
    const Report report = one.report();
    ASSERT_EQ(report.jobs.size(), 1U) << job[0].second;
    alone.push_back(told(report.jobs[0]));
  }
  for (const std::string_view names : {"job-1001 job-1002 job-1003 job-1004 job-1005 job-1006", "a b c d e f",
                                       "node1 node2 node3 node4 node5 node6", "first second third fourth"}) {
    const std::vector<std::string_view> words = split_words(names);
    const bool are_files = words.size() < jobs.size();
    Incident all;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string name(words[i]);
      for (const auto& [end, lines] : jobs[i]) all.log(are_files ? name + end : path(name, end), lines);
    }
    const Report report = all.report();
    ASSERT_EQ(report.jobs.size(), words.size()) << names;
    std::set<std::string> job_names;
    for (const JobVerdict& job : report.jobs) {
      const auto word = std::ranges::find(words, before(before(job.files.at(0), "/"), "."));
      EXPECT_EQ(told(job), alone.at(word - words.begin())) << job.name;
      EXPECT_TRUE(job_names.insert(job.name).second) << job.name;
      EXPECT_TRUE(job.files.back().starts_with(*word)) << job.name;
    }
  }
}

TEST(SideBySide, TheFilesOfOneJobStayOneJob) {
  const std::string crash = raised("", "KeyError: 'x'");
  const std::string srun = "srun: error: gpu1: task 0: Exited with exit code 1";
  const std::vector<std::pair<const char*, Logs>> cases = {
      {"out and err", {{"x.o4711", steps(1, 9) + crash}, {"x.e4711", crash}}},
      {"one a rank", {{"proc0.log", steps(1, 9) + crash}, {"proc1.log", steps(1, 9) + crash}}},
      {"one a node", {{"head.log", summary("gpu1", 0, 100)}, {"other.log", summary("gpu2", 2, 100)}}},
      {"a program's and its scheduler's", {{"app.log", crash}, {"slurm-77.out", srun}}},
      {"numbered by task", {{"slurm-0.err", summary("gpu1", 0, 100)}, {"slurm-1.err", summary("gpu2", 2, 100)}}},
      {"a launcher's and its scheduler's", {{"app.log", crash + summary("gpu1", 0, 100)}, {"batch.txt", srun}}},
      {"with notes", {{"train.log", crash}, {"notes.txt", "ask for more nodes"}}},
      {"a rank's own copy",
       {{"all.log", raised("[rank1]: ", kOutOfMemory)}, {"rank1.log", raised("[rank1]: ", kOutOfMemory)}}},
  };
  for (const auto& [story, logs] : cases) {
    const Report report = incident_of(logs).report();
    ASSERT_EQ(report.jobs.size(), 1U) << story;
    EXPECT_EQ(report.jobs[0].files.size(), 2U) << story;
  }
}

TEST(Attempts, AreToldByTheOrderOfLines) {
  const std::string crash = raised("[rank1]: ", "KeyError: 'x'");
  const std::string finish = "Training finished\n";
  const std::string stop = "W0301 10:20:05.000000 90 api.py:897] Sending process 100 closing signal SIGTERM\n";
  const std::string opening = "Loading modules\nData is in /scratch/7\n";
  const std::string cancel = "slurmstepd: error: *** JOB 7 ON gpu1 CANCELLED AT 2026-03-01T11:30:00 ***";
  struct Case {
    const char* story;
    std::string log;
    std::string outcomes;
  };
  const std::vector<Case> cases = {
      {"a second launch, with no stamps", kLaunch + crash + kLaunch + steps(1, 30) + finish, "failed healthy"},
      {"a failure after a finish", steps(1, 30) + finish + steps(1, 4) + crash, "healthy failed"},
      {"a second run that gets further", steps(1, 9) + crash + steps(1, 30) + finish, "failed healthy"},
      {"the same rank fails twice", crash + summary("n", 1, 101) + crash + summary("n", 1, 201), "failed failed"},
      {"resumed within seconds", steps(1, 9, "10:19") + stop + summary("n", 1, 101) + steps(10, 30, "10:20") + finish,
       "failed healthy"},
      {"a cancelled job after a crash", opening + crash + opening + cancel, "failed failed"},
      {"a crash that hangs on until it is cancelled", opening + crash + cancel, "failed"},
      {"buffered steps after the end", crash + summary("n", 1, 101) + steps(1, 9, "10:19"), "failed"},
      {"another rank's buffer", steps(1, 9) + crash + steps(1, 9) + raised("[rank0]: ", "OSError: gone"), "failed"},
      {"two nodes' logs pasted together",
       kLaunch + steps(1, 9, "09:00") + crash + summary("n", 1, 101) + kLaunch + steps(1, 9, "09:00"), "failed"},
  };
  for (const Case& c : cases) {
    std::vector<std::string> outcomes;
    for (const JobVerdict& job : Incident().log("train.log", c.log).report().jobs)
      outcomes.emplace_back(name_of(job.verdict.outcome));
    EXPECT_EQ(join(outcomes, " "), c.outcomes) << c.story;
  }
}

TEST(Attempts, QuoteTheirOwnLinesAndKeepTheirNumbers) {
  const std::string run = kLaunch + raised("[rank1]: ", "KeyError: 'x'");
  Incident job;
  for (int attempt = 0; attempt < 40; ++attempt) job.log("train.log", run);
  const Report report = job.report();
  ASSERT_EQ(report.jobs.size(), 30U);
  EXPECT_EQ(report.jobs.back().attempt, 39);
  const std::int64_t lines = std::ranges::count(run, '\n') + 1;
  for (const JobVerdict& one : report.jobs) EXPECT_EQ(one.verdict.evidence.at(0).line / lines, one.attempt);
}

TEST(Attempts, NodesMayCountThemDifferently) {
  const Report report =
      incident_of({{"a/agent.log", summary("a", 1, 101, "10:20:06")},
                   {"a/id/attempt_0/0/stdout.log", steps(1, 5, "10:20")},
                   {"a/id/attempt_1/0/stdout.log", steps(12, 30, "10:20") + "Training finished"},
                   {"a/agent.log", "W0301 10:20:07.000000 90 api.py:897] Sending process 100 closing signal SIGTERM"},
                   {"b/agent.log", "W0301 10:20:07.000000 90 api.py:897] Sending process 300 closing signal SIGTERM"},
                   {"b/id/attempt_0/0/stdout.log", steps(12, 30, "10:20")}})
          .report();
  EXPECT_EQ(report.jobs.size(), 2U);
  EXPECT_EQ(report.verdict.outcome, Outcome::kHealthy);
}

std::string ecc_error(const char* time) {
  return fmt::format(
      "[rank1]:[E301 {}.000000000 ProcessGroupNCCL.cpp:1515] [PG 0 Rank 1] Process group watchdog thread terminated "
      "with exception: CUDA error: uncorrectable ECC error encountered\n",
      time);
}

TEST(Clocks, TheOrderOfLinesBeatsTheirStamps) {
  const std::vector<std::pair<const char*, std::string>> cases = {
      {"daylight saving ends", steps(1, 5, "00:30") + steps(6, 9, "01:59") + ecc_error("01:00:01")},
      {"daylight saving begins", steps(1, 9, "01:59") + ecc_error("03:00:01")},
      {"the script's zone is ahead", steps(1, 9, "10:00") + ecc_error("02:00:11")},
      {"a report is printed again",
       steps(1, 9, "10:00") + ecc_error("10:40:11") +
           "[rank1]: [PID: 7] 2026-03-01-10:01:00.527.962 Communication_Error_Timeout(EI0002): The wait timed out."},
      {"buffered steps come last", ecc_error("10:40:11") + steps(1, 5, "09:00") + steps(6, 9, "10:40")},
  };
  for (const auto& [story, log] : cases) {
    const Report report = Incident().log("train.log", log).report();
    EXPECT_EQ(report.jobs.size(), 1U) << story;
    if (contains(story, "buffered") || contains(story, "again")) {
      for (const Quote& quote : report.verdict.evidence) EXPECT_EQ(quote.shift, 0) << story;
    } else {
      EXPECT_EQ(report.verdict.category, Category::kDeviceHardware) << story;
    }
  }
}

TEST(Clocks, AStatedZoneIsKept) {
  for (const auto& [stamp, is_cause] : {std::pair("02:20:00+00:00", true), {"10:20:00+00:00", false}}) {
    Incident job;
    job.log("n0/train.log", "2026-03-01T10:19:50+08:00 INFO step 9/30 loss 1.1")
        .log("n0/train.log", raised("[rank0]: ", "RuntimeError: CUDA error: unspecified launch failure"))
        .log(
            "n0/syslog",
            fmt::format("2026-03-01T{} n0 kernel: NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.", stamp));
    EXPECT_EQ(job.report().verdict.category == Category::kDeviceHardware, is_cause) << stamp;
  }
}

TEST(Identity, ThePidsOfSeveralLaunchersInOneFileAreTheRanks) {
  for (const int other_pid : {5000, 110}) {
    Incident job;
    job.log("job.err", raised("[rank1]: ", "KeyError: 'x'"));
    for (const int rank : {0, 2, 3})
      job.log("job.err", raised(fmt::format("[rank{}]: ", rank), "RuntimeError: Connection closed by peer"));
    for (const int pid : {100, other_pid})
      job.log("job.err",
              fmt::format("W0301 10:20:05.000000 90 api.py:897] Sending process {} closing signal SIGTERM", pid));
    const Verdict verdict =
        job.log("job.err", summary("gpu1", 1, 101) + summary("gpu2", 3, other_pid + 1)).report().verdict;
    EXPECT_EQ(verdict.culprits.size() + verdict.victims.size(), 4U) << other_pid;
  }
}

TEST(Identity, ANameIsAHostOnlyIfSomethingShowsIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {raised("gpu7: ", kOutOfMemory), "gpu7"},
      {raised("10.0.0.7: ", kOutOfMemory), "10.0.0.7"},
      {raised("37.463s: ", kOutOfMemory), ""},
      {fmt::format("hdf5: {}", kOutOfMemory), ""},
      {"slurmstepd-gpu7: error: Detected 1 oom_kill event in StepId=5.0. Some of the step tasks have been OOM Killed.",
       "gpu7"},
  };
  for (const auto& [log, host] : cases) {
    const Verdict verdict = Incident().log("job.log", log).report().verdict;
    EXPECT_EQ(verdict.culprits.empty() ? "" : verdict.culprits[0].host, host) << log;
  }
}

}  // namespace
}  // namespace faultline::testing
