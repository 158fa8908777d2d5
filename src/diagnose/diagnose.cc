#include "diagnose/diagnose.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "diagnose/nodes/settle.h"
#include "diagnose/runs/job_folders.h"
#include "diagnose/runs/timeline.h"
#include "read/ascend_fd/cleaned.h"
#include "read/own/collection_facts.h"
#include "read/probe/saved_sweep_format.h"

namespace faultline {
namespace {

using namespace analysis;

// A job that says nothing of itself, such as a stray file, must not hide one that does.
auto badness_of(const Decision& decision) {
  const bool is_mute = decision.outcome == Outcome::kInconclusive && decision.situation->job.latest_step == nullptr;
  return std::tuple(!is_mute, -static_cast<int>(decision.outcome),
                    decision.outcome == Outcome::kFailed && decision.confidence != Confidence::kLow,
                    decision.category != Category::kRemote && decision.story.instance.empty());
}

Result<std::size_t> choose_lead(const Diagnosis& all, const Choice& choice) {
  std::optional<std::size_t> lead;
  std::vector<int> attempts;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < all.runs.size(); ++i) {
    const Run& run = all.runs[i];
    const bool has_job = all.decisions[i].situation->has_job();
    if (has_job && run.is_last) names.push_back(run.job);
    const auto is_chosen = [&](const Run& one) {
      return one.job == run.job && (one.job == *choice.job || one.job == "job " + *choice.job ||
                                    std::ranges::count(one.files, *choice.job) > 0);
    };
    if (choice.job && !(has_job && std::ranges::any_of(all.runs, is_chosen))) continue;
    if (has_job) attempts.push_back(run.attempt);
    const bool is_wanted = choice.attempt ? has_job && run.attempt == *choice.attempt : run.is_last;
    if (is_wanted && (!lead || badness_of(all.decisions[i]) >= badness_of(all.decisions[*lead]))) lead = i;
  }
  if (lead) return *lead;
  const bool lacks_job = choice.job && attempts.empty();
  return fail({.where = lacks_job ? "--job" : "--attempt",
               .what = lacks_job ? fmt::format("there is no job '{}'", *choice.job)
                                 : fmt::format("there is no attempt {}", *choice.attempt),
               .why = names.empty() ? "the input holds no job"
                      : lacks_job   ? shorten("its jobs are: " + join(names, ", "), 400)
                                    : "the attempts that were kept are " + format_ranges(attempts)});
}

// An instance that failed by itself explains those that lost their link to it.
void decide_linked_instances(Diagnosis& all) {
  FailedInstances failed;
  for (const Decision& decision : all.decisions) {
    const Run& run = decision.situation->run;
    if (run.is_last && decision.outcome == Outcome::kFailed && decision.story.grounds <= Grounds::kTraced &&
        decision.story.kind == Kind::kFault && decision.category != Category::kUnknown)
      failed.emplace(run.job, decision.story);
  }
  for (Decision& decision : all.decisions) {
    if (!failed.empty() && !failed.contains(decision.situation->run.job)) decision = decide(decision.situation, failed);
  }
}

}  // namespace

Result<Diagnosis> diagnose(Digest digest, const Knowledge& knowledge, const Choice& choice) {
  Diagnosis all{.backdrop = std::make_unique<Backdrop>(Backdrop{.knowledge = knowledge})};
  Backdrop& backdrop = *all.backdrop;
  backdrop.collection = take_collection(digest);
  ascend_fd::settle_cleaned(digest);
  backdrop.sweeps = take_sweeps(digest);
  backdrop.probed = probed_faults(backdrop.sweeps);
  all.fabric = fabric::JobFabric::take_from(digest);
  all.sections = settle_node_facts(digest, knowledge);
  backdrop.links = find_instance_links(digest);
  settle_times(digest);
  all.runs = split_runs(digest);
  if (all.runs.empty()) all.runs.emplace_back();
  // Instances that lost a link to each other need the logs of each other's nodes.
  std::map<std::string_view, Digest> by_folder;
  if (backdrop.links.failures.empty()) by_folder = take_node_facts(digest, all.runs);
  backdrop.nodes = std::move(digest);
  const auto explain = [&](Backdrop& one) {
    one.worst_of_nodes = explain_faults(node_occurrences(one), {.knowledge = &knowledge});
  };
  for (auto& [folder, facts] : by_folder) {
    Backdrop& own = all.backdrops_of_jobs.emplace(folder, backdrop).first->second;
    append(own.nodes, std::move(facts));
    explain(own);
  }
  explain(backdrop);

  for (const Run& run : all.runs) {
    const auto own = all.backdrops_of_jobs.find(run.folder);
    const Backdrop& behind = own == all.backdrops_of_jobs.end() ? backdrop : own->second;
    const std::span<const Series> series = run.job.empty() ? backdrop.nodes.series : run.facts.series;
    all.decisions.push_back(decide(std::make_shared<const Situation>(behind, run, series, &run == &all.runs.back())));
  }
  if (!backdrop.links.failures.empty()) decide_linked_instances(all);
  return choose_lead(all, choice).map([&](std::size_t lead) {
    all.lead = lead;
    return std::move(all);
  });
}

}  // namespace faultline
