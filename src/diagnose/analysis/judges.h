// The ways of reading a culprit off a job. Each gives nothing if its kind of evidence is not there; judge() asks
// them in the order of how much that evidence proves.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diagnose/situation/job.h"
#include "diagnose/situation/states.h"
#include "diagnose/situation/wait_map.h"

namespace faultline::analysis {

struct Case {
  const Job& job;
  std::span<const Claim> claims;
  const WaitMap& waits;
  const Meanings& meanings;
};

struct Judgement {
  // The summary is left to the end, and `phase` unless the culprit's own is known.
  Verdict verdict = {.outcome = Outcome::kFailed};
  std::vector<ProcessId> blamed;       // where the chain of waits starts, even if the verdict names no rank
  std::vector<ProcessId> not_cleared;  // may be victims, but may as well be the cause
  Text deed;                           // what happened; it follows the culprits' names if there are any
  const Event* own_fault = nullptr;
  std::vector<Missing> missing;
  std::vector<const Event*> outside_job;  // of its nodes, from before or after it

  void quote(const Quote& line);
  void quote_wait(const Process& process);
};

[[nodiscard]] Judgement judge(const Case& c);

// The faults that these processes logged themselves.
[[nodiscard]] std::optional<Judgement> judge_own_faults(const Case& c, std::span<const ProcessId> candidates);
[[nodiscard]] Judgement judge_fault_of_job(const Case& c, const Fault& fault);
// Ranks that compared their arguments or settings and found them different.
[[nodiscard]] std::optional<Judgement> judge_differences(const Case& c);
// Transfers that failed between ranks which were both alive.
[[nodiscard]] std::optional<Judgement> judge_paths(const Case& c);
// Ranks that are waited for and wait for nobody: present but silent, then absent from the input.
[[nodiscard]] std::optional<Judgement> judge_silent_ends(const Case& c);
[[nodiscard]] std::optional<Judgement> judge_missing_ends(const Case& c);
// Ranks that wait for each other.
[[nodiscard]] std::optional<Judgement> judge_cycles(const Case& c);
// Ranks that a single look found behind the others.
[[nodiscard]] std::optional<Judgement> judge_laggards(const Case& c);
// Always answers: a job that shows only aftermath, one that is well, or one of which nothing can be said.
[[nodiscard]] Judgement judge_the_rest(const Case& c);

// Sets `blamed` and the culprits: the ranks, their machines where all of a machine's are among them, and no rank if
// they are the whole job.
void blame(const Job& job, std::vector<ProcessId> ids, Judgement& judgement);

// Of failed pairs of processes, blames the end or machine that all have in common, else both ends of a single pair.
// Answers whether that was one end.
bool blame_common_end(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs, Judgement& judgement);

// "ranks 0-3,7", cut short if they are scattered; "12 processes" if none has a rank.
[[nodiscard]] Text name_all(const Job& job, const std::vector<ProcessId>& ids);

// "ranks 0-3 waited in allreduce of group_name_0 for rank 6"
[[nodiscard]] Text describe_wait(const Job& job, const std::vector<ProcessId>& waiters, const Waiting& waiting);

[[nodiscard]] Text summary_of(const Judgement& judgement);

// Completes a failure's verdict: summary, phase, victims, the chain of waits and its evidence.
void tell_story(const Case& c, Judgement& judgement);

}  // namespace faultline::analysis
