#include "diagnose/runs/series_of_run.h"

#include <algorithm>
#include <iterator>

namespace faultline {

SeriesOfRuns::SeriesOfRuns(std::span<const Series> series, std::span<const analysis::Run> runs) : series_(series) {
  if (series.empty() || std::ranges::count(runs, true, &analysis::Run::is_last) < 2) return;
  for (const analysis::Run& run : runs) {
    const auto learn = [&](const auto& facts) {
      for (const auto& fact : facts) {
        by_file_[fact.quote.file].insert(run.job);
        if (!fact.quote.node.empty()) by_node_[fact.quote.node].insert(run.job);
      }
    };
    learn(run.facts.progress);
    learn(run.facts.lives);
  }
}

std::span<const Series> SeriesOfRuns::of_job(std::string_view job) {
  if (by_file_.empty()) return series_;
  chosen_.clear();
  std::ranges::copy_if(series_, std::back_inserter(chosen_), [&](const Series& series) {
    if (const auto jobs = by_file_.find(series.quote.file); jobs != by_file_.end()) return jobs->second.contains(job);
    const auto jobs = by_node_.find(series.quote.node);
    return jobs == by_node_.end() || jobs->second.contains(job);
  });
  return chosen_;
}

}  // namespace faultline
