#include "diagnose/analysis/analyse.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/strings.h"
#include "diagnose/analysis/identity.h"
#include "diagnose/analysis/node_causes.h"
#include "diagnose/analysis/picture.h"
#include "diagnose/analysis/runs.h"
#include "diagnose/analysis/timeline.h"
#include "model/attribute_keys.h"

namespace faultline {
namespace {

using namespace analysis;

// Smaller offsets are usual and change nothing that a reader would notice.
constexpr Duration kOffsetWorthANote = 30 * kSecond;

std::vector<Text> notes_on_clocks(const Job& job) {
  std::vector<Text> notes;
  constexpr std::size_t kMostNotes = 5;
  for (MachineId id = 0; id < job.machines.size() && notes.size() < kMostNotes; ++id) {
    const Duration offset = job.machines[id].clock_offset.value_or(0);
    if (std::abs(offset) < kOffsetWorthANote) continue;
    notes.push_back(say(
        "The clock of {0} is {1} {2} the others'; the chain's times are corrected for that, the quoted lines' are not.",
        "{0} 的时钟比其他节点{2} {1}；因果链中的时间已校正，引用的日志行未校正。", describe(job.place_of_machine(id)),
        format_duration(offset), offset > 0 ? Text{"ahead of", "快"} : Text{"behind", "慢"}));
  }
  return notes;
}

// Where the verdict does not already ask for them.
std::vector<Missing> ranks_without_logs(const Job& job) {
  std::vector<ProcessId> ids;
  for (const auto& [rank, id] : job.world().by_rank) {
    if (!job.processes[id].has_log) ids.push_back(id);
  }
  if (ids.empty() || !job.size_is_known) return {};
  std::vector<Place> places = job.places_of(ids);
  return {{say("any line of {}", "{} 的任何日志行", describe(places)), std::move(places)}};
}

// `left_out` are among `node_events`, in their order.
std::vector<std::string> codes_in(std::span<const Event> job_events, std::span<const Event> node_events,
                                  std::span<const Event* const> left_out, const Knowledge& knowledge) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::set<std::string> codes;
  for (const std::span<const Event> events : {job_events, node_events}) {
    for (const Event& event : events) {
      if (event.cleared || std::ranges::binary_search(left_out, &event)) continue;
      const auto code = event.captures.find("code");
      if (!seen.emplace(event.rule, code == event.captures.end() ? std::string_view() : code->second).second) continue;
      const Meaning* meaning = knowledge.unfilled_meaning(event.rule, event.captures);
      if (meaning == nullptr || meaning->codes.empty()) continue;
      for (std::string& one : fill(*meaning, event.captures).codes) codes.insert(std::move(one));
    }
  }
  return {codes.begin(), codes.end()};
}

// A rank whose log was read only in part, and that shows nothing in that part, is one whose log is missing.
std::vector<ProcessId> discount_silence_of_cut_logs(Job& job) {
  std::vector<ProcessId> cut;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    Process& process = job.processes[id];
    if (!process.is_worker() || process.attribute(attribute::kReadInPart) == nullptr) continue;
    cut.push_back(id);
    if (!process.fault && process.waiting.empty() && !process.had_to_be_killed) process.has_log = false;
  }
  return cut;
}

void admit_cut_logs(const Job& job, const std::vector<ProcessId>& cut, Judgement& judgement) {
  const Text who = describe(job.places_of(cut));
  judgement.missing.push_back({say("the rest of the logs of {}", "{} 的其余日志", who), job.places_of(cut)});
  Verdict& verdict = judgement.verdict;
  if (judgement.own_fault != nullptr && verdict.confidence == Confidence::kHigh) return;
  const auto is_plain_victim = [&](ProcessId id) {
    return !job.processes[id].waiting.empty() && !std::ranges::binary_search(judgement.blamed, id);
  };
  const bool holds = verdict.category == Category::kRemote || verdict.outcome != Outcome::kFailed ||
                     (!verdict.culprits.empty() && std::ranges::all_of(cut, is_plain_victim));
  verdict.confidence = std::min(verdict.confidence, holds ? Confidence::kMedium : Confidence::kLow);
  verdict.certainty = say("the logs of {} were read only in part, and the cause may be in the rest",
                          "{} 的日志只读到了一部分，根因可能在其余部分里", who);
}

Report judge_run(const Run& run, const Digest& node_facts, const Knowledge& knowledge) {
  Job job = identify(run.facts);
  const Meanings meanings(knowledge);
  const std::vector<Claim> claims = settle_states(job, meanings);
  const std::vector<ProcessId> cut = discount_silence_of_cut_logs(job);
  const WaitMap waits = map_waits(job, claims);
  const Case c{job, claims, waits, meanings};
  Judgement judgement = judge(c);
  std::vector<Finding> findings = explain_on_nodes(job, node_facts, knowledge, judgement);
  judgement.verdict.picture = std::make_shared<const RunPicture>(picture_of(c, judgement));
  if (judgement.missing.empty() && judgement.verdict.outcome == Outcome::kFailed)
    judgement.missing = ranks_without_logs(job);
  if (!cut.empty()) admit_cut_logs(job, cut, judgement);
  return {.verdict = std::move(judgement.verdict),
          .codes = codes_in(run.facts.events, node_facts.events, judgement.outside_job, knowledge),
          .findings = std::move(findings),
          .coverage = {.missing = std::move(judgement.missing), .notes = notes_on_clocks(job)}};
}

Report judge_nodes(const Digest& node_facts, const Knowledge& knowledge) {
  Report report{.codes = codes_in({}, node_facts.events, {}, knowledge)};
  report.findings = explain_without_job(node_facts, knowledge, report.verdict);
  return report;
}

// Lines that show no outcome, such as a few errors beside a node's logs, leave the lead to the node's faults.
void yield_to_nodes(Report& report, const Digest& node_facts, const Knowledge& knowledge) {
  if (report.verdict.outcome != Outcome::kInconclusive) return;
  Report of_nodes = judge_nodes(node_facts, knowledge);
  if (of_nodes.verdict.culprits.empty()) return;
  report.verdict = std::move(of_nodes.verdict);
  std::vector<std::string> codes;
  std::ranges::set_union(report.codes, of_nodes.codes, std::back_inserter(codes));
  report.codes = std::move(codes);
}

auto badness_of(const Verdict& verdict) {
  // A job that says nothing of itself, such as a stray file, must not hide one that does.
  const int rank = verdict.outcome == Outcome::kInconclusive ? -10 : -static_cast<int>(verdict.outcome);
  return std::tuple(rank, verdict.outcome == Outcome::kFailed && verdict.confidence != Confidence::kLow,
                    verdict.category != Category::kRemote);
}

void note_other_rules(const Digest& digest, const Knowledge& knowledge, Coverage& coverage) {
  if (std::any_of(digest.rule_sets.begin(), digest.rule_sets.end(),
                  [&](const std::string& set) { return set != knowledge.fingerprint(); })) {
    coverage.notes.push_back(
        {"Some digests were made with other rules. Rules that only this run has could not be applied to their logs; "
         "run `clean` again for that.",
         "部分摘要是用另一套规则生成的。本次新增的规则无法应用到它们的日志上；如有需要请重新运行 `clean`。"});
  }
}

// A restart that cured the job, or a second job beside it, must not go unmentioned.
void mention_other_runs(const std::vector<Run>& runs, std::size_t chosen, Report& report) {
  const Run& run = runs[chosen];
  int failed_before = run.attempt;  // those that were not kept all failed
  std::set<std::string_view> other_jobs;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].job != run.job) other_jobs.insert(runs[i].job);
    failed_before -= runs[i].job == run.job && i < chosen && report.jobs[i].verdict.outcome != Outcome::kFailed;
  }
  Text& summary = report.verdict.summary;
  if (failed_before > 0) {
    summary += say(failed_before == 1 ? " This is attempt {0}; an earlier one failed."
                                      : " This is attempt {0}; {1} earlier ones failed.",
                   "这是第 {0} 次运行（从 0 计）；此前有 {1} 次失败。", run.attempt, failed_before);
  }
  if (!other_jobs.empty()) {
    summary += say(" This is {0}, the worst of {1} jobs in the input.", "这是输入的 {1} 个作业中情况最差的：{0}。",
                   run.job, other_jobs.size() + 1);
  }
}

}  // namespace

Result<Report> analyse(Digest& digest, const Knowledge& knowledge, const AnalysisOptions& options,
                       const AddEvidence& add_evidence) {
  resolve_years(digest);
  const std::vector<Run> runs = split_runs(digest);
  std::vector<JobVerdict> jobs;
  Report lead;
  std::vector<int> attempts;
  for (const Run& run : runs) {
    Report judged = judge_run(run, digest, knowledge);
    if (run.is_last) add_evidence(runs, &run, judged);
    judged.leading_job = jobs.size();
    jobs.push_back({run.job, run.attempt, judged.verdict});
    attempts.push_back(run.attempt);
    const bool is_wanted = options.attempt ? run.attempt == *options.attempt : run.is_last;
    if (is_wanted && (!lead.leading_job || badness_of(judged.verdict) >= badness_of(lead.verdict)))
      lead = std::move(judged);
  }
  if (!lead.leading_job && options.attempt) {
    return fail({.where = "--attempt",
                 .what = fmt::format("there is no attempt {}", *options.attempt),
                 .why = runs.empty() ? "the input holds no job"
                                     : "the attempts that were kept are " + format_ranges(attempts)});
  }
  if (lead.leading_job) {
    yield_to_nodes(lead, digest, knowledge);
  } else {
    lead = judge_nodes(digest, knowledge);
    add_evidence(runs, nullptr, lead);
  }

  const Coverage of_run = std::exchange(lead.coverage, digest.coverage);
  note_other_rules(digest, knowledge, lead.coverage);
  std::ranges::copy(of_run.missing, std::back_inserter(lead.coverage.missing));
  std::ranges::copy(of_run.notes, std::back_inserter(lead.coverage.notes));
  lead.jobs = std::move(jobs);
  if (lead.leading_job) mention_other_runs(runs, *lead.leading_job, lead);
  return lead;
}

}  // namespace faultline
