// From a digest to a decision on every job and attempt in it. No I/O, no vendor's strings, and no sentences.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "diagnose/decide/decide.h"
#include "diagnose/network/job_fabric.h"

namespace faultline {

// Which run to lead with, in place of the worst of the jobs' last attempts.
struct Choice {
  std::optional<std::string> job;  // by its name, or by one of its files
  std::optional<int> attempt;
};

// Its decisions point into it, and it into the knowledge that it was made with.
struct Diagnosis {
  std::unique_ptr<analysis::Backdrop> backdrop;
  std::map<std::string, analysis::Backdrop> backdrops_of_jobs;  // by folder, where that holds logs of nodes too
  std::vector<analysis::Run> runs;                              // one without facts if the input holds no job
  std::vector<analysis::Decision> decisions;                    // one for each
  std::size_t lead = 0;
  std::optional<fabric::JobFabric> fabric;
  std::vector<Section> sections;  // on the nodes' hardware
};

// Fails only if there is no such job or attempt.
[[nodiscard]] Result<Diagnosis> diagnose(Digest digest, const Knowledge& knowledge, const Choice& choice = {});

}  // namespace faultline
