#include "ascend_fd/diag_report.h"

#include <algorithm>
#include <random>
#include <set>

#include "ascend_fd/sections.h"
#include "base/strings.h"
#include "read/nodes/serving.h"
#include "report/wording/wording.h"

namespace faultline::ascend_fd {
namespace {

// An instance's name comes from its logs.
std::string instance_file_name(std::string_view job) {
  constexpr std::size_t kLongestName = 100;
  consume(job, "job ");
  std::string name(job.substr(0, kLongestName));
  std::ranges::replace_if(name, [](char c) { return !is_word(c) && c != '-' && c != '.'; }, '_');
  return fmt::format("diag_report_{}.json", name);
}

// A report keeps only the findings of its leading job.
std::vector<Finding> findings_of_instance(const analysis::Decision& decision) {
  std::vector<Finding> findings = decision.story.explanation->findings;
  std::set<std::string_view> nodes;
  for (const analysis::Machine& machine : decision.situation->job.machines) nodes.insert(machine.node);
  std::erase_if(findings, [&](const Finding& finding) {
    return std::ranges::none_of(finding.where, [&](const Place& place) { return nodes.contains(place.node); });
  });
  return findings;
}

}  // namespace

Result<Diagnosis> diag(Digest digest, const Knowledge& knowledge, const Json::Object& entities,
                       const DiagOptions& options) {
  const bool is_serving = shows_serving(digest);
  const bool has_plog = std::ranges::any_of(digest.lives, is_in_plog, &Life::quote);
  const Result<faultline::Diagnosis> diagnosed = diagnose(std::move(digest), knowledge);
  if (!diagnosed) return fail(diagnosed.error());
  Diagnosis diagnosis{.report = report_of(*diagnosed, options.language)};
  const Report& report = diagnosis.report;
  const auto add_file = [&](std::string name, const analysis::Decision& decision, const Verdict& verdict,
                            std::span<const Finding> findings) {
    const analysis::Situation& s = *decision.situation;
    const Judged judged{verdict,       findings, s.backdrop.nodes, s.has_job() ? &s : nullptr,
                        s.run.attempt, has_plog, options.language};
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

  add_file("diag_report.json", diagnosed->decisions[diagnosed->lead], report.verdict, report.findings);
  for (std::size_t i = 0; i < report.jobs.size() && is_serving && options.root_cluster; ++i) {
    const analysis::Decision& decision = diagnosed->decisions[i];
    if (decision.situation->run.is_last && report.jobs[i].name.starts_with("job "))
      add_file(instance_file_name(report.jobs[i].name), decision, report.jobs[i].verdict,
               findings_of_instance(decision));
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
