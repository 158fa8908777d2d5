// Which measurements are of which job, where the input holds several. Two jobs' ranks are never each other's peers.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "diagnose/runs/runs.h"

namespace faultline {

class SeriesOfRuns {
 public:
  // Both must outlive this object.
  SeriesOfRuns(std::span<const Series> series, std::span<const analysis::Run> runs);

  // Those from the job's files or, failing that, its nodes; and those that cannot be tied to any job.
  // Valid until the next call.
  [[nodiscard]] std::span<const Series> of_job(std::string_view job);

 private:
  using JobsByName = std::map<std::string_view, std::set<std::string_view>>;

  std::span<const Series> series_;
  JobsByName by_file_;
  JobsByName by_node_;
  std::vector<Series> chosen_;
};

}  // namespace faultline
