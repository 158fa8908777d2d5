#include <algorithm>
#include <set>

#include "base/strings.h"
#include "diagnose/causes/versions.h"
#include "report/wording/links.h"
#include "report/wording/wording.h"
#include "report/wording/words.h"

namespace faultline {
namespace {

using namespace analysis;
using namespace wording;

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

template <typename T>
void add_all(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Input that the verdict needed and did not get.
std::vector<Missing> gaps_in(const Decision& decision) {
  const Job& job = decision.situation->job;
  std::vector<Missing> gaps;
  Ids without_logs;
  for (const auto& [rank, id] : job.world().by_rank) {
    if (!job.processes[id].has_log && job.size_is_known) without_logs.push_back(id);
  }
  if (decision.story.kind == Kind::kElsewhere && !decision.story.is_led_by_node) {
    gaps.push_back({say("the logs of {}", "{} 的日志", the_missing(decision.story)), decision.culprits});
  } else if (decision.outcome == Outcome::kFailed && !without_logs.empty()) {
    const std::vector<Place> places = job.places_of(without_logs);
    gaps.push_back({say("any line of {}", "{} 的任何日志行", describe(places)), places});
  }
  if (const std::vector<Place> cut = places_cut_short(job); !cut.empty())
    gaps.push_back({say("the rest of the logs of {}", "{} 的其余日志", describe(cut)), cut});
  return gaps;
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

Report report_on_jobs(const Diagnosis& diagnosis, Language language) {
  const Decision& lead = diagnosis.decisions[diagnosis.lead];
  const Situation& s = *lead.situation;
  const Backdrop& backdrop = s.backdrop;
  const Explanation& explanation = *lead.story.explanation;
  const bool is_led_by_nodes = lead.story.kind == Kind::kNodeFault;
  Report report{.codes = codes_in(s.run.facts.events, backdrop.nodes.events,
                                  is_led_by_nodes ? std::span<const Event* const>() : explanation.outside_job,
                                  backdrop.knowledge),
                .findings = explanation.findings,
                .coverage = backdrop.nodes.coverage};
  for (const Decision& decision : diagnosis.decisions) {
    const Run& run = decision.situation->run;
    Verdict verdict = verdict_of(decision);
    if (&decision == &lead) report.verdict = verdict;
    if (!decision.situation->has_job()) continue;
    if (&decision == &lead) report.leading_job = report.jobs.size();
    report.jobs.push_back({run.job, run.attempt, std::move(verdict), run.files});
  }
  if (report.leading_job) mention_other_runs(diagnosis.runs, *report.leading_job, report);
  report.findings.insert(lead.story.kind == Kind::kMeasured ? report.findings.begin() : report.findings.end(),
                         s.performance.findings.begin(), s.performance.findings.end());

  note_other_rules(backdrop.nodes, backdrop.knowledge, report.coverage);
  add_all(report.coverage.missing, gaps_in(lead));
  add_all(report.coverage.notes, notes_on_clocks(s.job));
  add_all(report.coverage.notes, s.performance.notes);
  const Versions versions = compare_versions(backdrop.nodes.attributes);
  add_all(report.findings, versions.findings);
  report.sections = diagnosis.sections;
  if (versions.section) report.sections.push_back(*versions.section);
  if (diagnosis.fabric) add_links(*diagnosis.fabric, report, language);
  return report;
}

}  // namespace

std::vector<Place> wording::places_cut_short(const Job& job) {
  Ids ids;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    if (job.processes[id].is_cut_short) ids.push_back(id);
  }
  return job.places_of(ids);
}

Report report_of(const Diagnosis& diagnosis, Language language) {
  const Decision& lead = diagnosis.decisions[diagnosis.lead];
  // Dumps of a fabric and nothing else get the report of `fabric`.
  const bool is_of_fabric = diagnosis.fabric && diagnosis.fabric->is_alone();
  Report report = is_of_fabric ? own_report(*diagnosis.fabric, language) : report_on_jobs(diagnosis, language);
  if (is_of_fabric && report.verdict.culprits.empty() && lead.outcome < Outcome::kInconclusive)
    report.verdict = verdict_of(lead);
  add_sweeps(*diagnosis.backdrop, report);
  add_collection(diagnosis.backdrop->collection, report);
  return report;
}

}  // namespace faultline
