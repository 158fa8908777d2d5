#include "diagnose/diagnose.h"

#include <iterator>

#include "diagnose/causes/versions.h"
#include "diagnose/collection_facts.h"
#include "diagnose/network/job_fabric.h"
#include "diagnose/network/join.h"
#include "diagnose/nodes/instance_links.h"
#include "diagnose/nodes/settle.h"
#include "diagnose/performance/add_to_report.h"
#include "diagnose/series_of_run.h"
#include "read/ascend_fd/cleaned.h"
#include "read/probe/saved_sweep_format.h"

namespace faultline {
namespace {

template <typename T>
void add_all(std::vector<T>& to, std::vector<T> more) {
  to.insert(to.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

Result<Report> judge_facts(Digest digest, const Knowledge& knowledge, const AnalysisOptions& options,
                           Language language) {
  ascend_fd::settle_cleaned(digest);
  const std::vector<ProbeSweep> sweeps = take_sweeps(digest);
  const std::optional<fabric::JobFabric> fabric = fabric::JobFabric::take_from(digest);
  if (fabric && fabric->is_alone()) {
    Report report = fabric->own_report(language);
    probe::join_sweeps(sweeps, report);
    return report;
  }
  std::vector<Section> sections = settle_node_facts(digest, knowledge);
  const InstanceLinks links(digest);
  std::optional<SeriesOfRuns> series;
  const auto add_performance = [&](std::span<const analysis::Run> runs, const analysis::Run* run, Report& of_run) {
    if (!series) series.emplace(digest.series, runs);
    add_to_report(
        analyse_performance(series->of_job(run == nullptr ? "" : std::string_view(run->job)), digest.attributes),
        of_run);
  };
  Result<Report> report = analyse(digest, knowledge, options, add_performance);
  if (!report) return report;
  links.revise(*report, digest, knowledge);

  Versions versions = compare_versions(digest.attributes);
  if (versions.section) sections.push_back(*std::move(versions.section));
  add_all(report->findings, std::move(versions.findings));
  add_all(report->sections, std::move(sections));
  if (fabric) fabric->add_to(*report, language);
  probe::join_sweeps(sweeps, *report);
  return report;
}

}  // namespace

Result<Report> diagnose(Digest digest, const Knowledge& knowledge, const AnalysisOptions& options, Language language) {
  const CollectionFacts collection(digest);
  Result<Report> report = judge_facts(std::move(digest), knowledge, options, language);
  if (report) collection.revise(*report);
  return report;
}

}  // namespace faultline
