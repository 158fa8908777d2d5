// Joins a judgement with what the nodes' own logs say: the chain behind the culprit's fault, and all other findings.
#pragma once

#include <vector>

#include "diagnose/analysis/judges.h"

namespace faultline::analysis {

// Where the nodes' logs hold a deeper cause, the verdict becomes that cause's. Gives the findings.
[[nodiscard]] std::vector<Finding> explain_on_nodes(const Job& job, const Digest& node_facts,
                                                    const Knowledge& knowledge, Judgement& judgement);

// For input without a job: inconclusive, and led by the nodes' worst fault.
[[nodiscard]] std::vector<Finding> explain_without_job(const Digest& node_facts, const Knowledge& knowledge,
                                                       Verdict& verdict);

}  // namespace faultline::analysis
