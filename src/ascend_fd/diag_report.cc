#include "ascend_fd/diag_report.h"

#include <algorithm>
#include <random>
#include <set>

#include "ascend_fd/sections.h"
#include "base/strings.h"
#include "diagnose/analysis/identity.h"
#include "diagnose/analysis/node_causes.h"
#include "diagnose/analysis/runs.h"
#include "diagnose/analysis/timeline.h"
#include "diagnose/diagnose.h"
#include "diagnose/nodes/settle.h"
#include "read/ascend_fd/cleaned.h"
#include "read/nodes/serving.h"

namespace faultline::ascend_fd {
namespace {

// A report names ranks but not the lines and waits of each, which ascend-fd's keys need; so a run is laid out again.
struct LaidOutRun {
  LaidOutRun(const analysis::Run& run, const Knowledge& knowledge)
      : job(analysis::identify(run.facts)),
        meanings(knowledge),
        claims(analysis::settle_states(job, meanings)),
        waits(analysis::map_waits(job, claims)) {}
  LaidOutRun(const LaidOutRun&) = delete;
  LaidOutRun& operator=(const LaidOutRun&) = delete;

  analysis::Job job;
  analysis::Meanings meanings;
  std::vector<analysis::Claim> claims;
  analysis::WaitMap waits;
  analysis::Case whole{job, claims, waits, meanings};
};

// An instance's name comes from its logs.
std::string instance_file_name(std::string_view job) {
  constexpr std::size_t kLongestName = 100;
  consume(job, "job ");
  std::string name(job.substr(0, kLongestName));
  std::ranges::replace_if(name, [](char c) { return !is_word(c) && c != '-' && c != '.'; }, '_');
  return fmt::format("diag_report_{}.json", name);
}

// A report keeps only the findings of its leading job.
std::vector<Finding> findings_of_instance(const LaidOutRun& run, const Digest& node_facts, const Knowledge& knowledge) {
  analysis::Judgement judgement = analysis::judge(run.whole);
  std::vector<Finding> findings = analysis::explain_on_nodes(run.job, node_facts, knowledge, judgement);
  std::set<std::string_view> nodes;
  for (const analysis::Machine& machine : run.job.machines) nodes.insert(machine.node);
  std::erase_if(findings, [&](const Finding& finding) {
    return std::ranges::none_of(finding.where, [&](const Place& place) { return nodes.contains(place.node); });
  });
  return findings;
}

}  // namespace

Result<Diagnosis> diag(Digest digest, const Knowledge& knowledge, const Json::Object& entities,
                       const DiagOptions& options) {
  Result<Report> diagnosed = diagnose(digest, knowledge, {}, options.language);
  if (!diagnosed) return fail(diagnosed.error());
  Diagnosis diagnosis{.report = *std::move(diagnosed)};
  const Report& report = diagnosis.report;

  settle_cleaned(digest);
  std::ignore = settle_node_facts(digest, knowledge);
  const bool is_serving = shows_serving(digest);
  const bool has_plog = std::ranges::any_of(digest.lives, is_in_plog, &Life::quote);
  analysis::resolve_years(digest);
  const std::vector<analysis::Run> runs = analysis::split_runs(digest);
  const auto run_of = [&](const JobVerdict& job) {
    return std::ranges::find_if(
        runs, [&](const analysis::Run& run) { return run.job == job.name && run.attempt == job.attempt; });
  };

  const auto add_file = [&](std::string name, const Judged& judged) {
    const std::string_view id = options.task_id;
    Json file = Json::Object{{"Version", kVersion},
                             {"Build_Time", fmt::format("{}-{}-{}", id.substr(0, 4), id.substr(4, 2), id.substr(6, 2))},
                             {"Task_id", id}};
    if (options.root_cluster) file.add("Root_Cluster", root_cluster(judged));
    file.add("Knowledge_Graph", knowledge_graph(judged, report.coverage, knowledge, entities));
    if (options.performance)
      file.add("Node_Anomaly", node_anomaly(judged)).add("Net_Congestion", net_congestion(judged));
    diagnosis.files.emplace_back(std::move(name), std::move(file));
  };

  const JobVerdict* lead = report.leading_job ? &report.jobs[*report.leading_job] : nullptr;
  std::optional<LaidOutRun> laid_out;
  if (lead != nullptr && run_of(*lead) != runs.end()) laid_out.emplace(*run_of(*lead), knowledge);
  add_file("diag_report.json", {report.verdict, report.findings, digest, laid_out ? &laid_out->whole : nullptr,
                                lead != nullptr ? lead->attempt : 0, has_plog, options.language});

  for (const JobVerdict& job : report.jobs) {
    const auto run = run_of(job);
    if (!is_serving || !options.root_cluster || run == runs.end() || !run->is_last || !job.name.starts_with("job "))
      continue;
    const LaidOutRun instance(*run, knowledge);
    const std::vector<Finding> findings = findings_of_instance(instance, digest, knowledge);
    add_file(instance_file_name(job.name),
             {job.verdict, findings, digest, &instance.whole, job.attempt, has_plog, options.language});
  }
  return diagnosis;
}

std::string new_task_id() {
  std::string id = stamp_of(instant_now() + 8 * kHour, ' ');
  std::erase_if(id, [](char c) { return !is_digit(c); });
  std::random_device random;
  const auto bits = [&](unsigned mask) { return random() & mask; };
  return id + fmt::format("_{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", bits(~0U), bits(0xFFFF), bits(0xFFF),
                          0x8000U | bits(0x3FFF), bits(0xFFFF), bits(~0U));
}

}  // namespace faultline::ascend_fd
