// From facts to a report on every job and attempt in them. No I/O, and no vendor's words.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/error.h"
#include "diagnose/runs/runs.h"
#include "knowledge/knowledge.h"
#include "model/digest.h"
#include "model/report.h"

namespace faultline {

struct AnalysisOptions {
  std::optional<int> attempt;  // to judge in place of each job's last
};

// Adds what other evidence says to the report on one of `runs`, before the worst is chosen. `run` is null if there are
// none. Measurements are of a job's last attempt, so it is called for no other.
using AddEvidence = std::function<void(std::span<const analysis::Run> runs, const analysis::Run* run, Report& report)>;

// Takes the facts of jobs out of `digest`, and leaves the rest. Fails only if no job has the attempt asked for.
[[nodiscard]] Result<Report> analyse(Digest& digest, const Knowledge& knowledge, const AnalysisOptions& options,
                                     const AddEvidence& add_evidence);

}  // namespace faultline
