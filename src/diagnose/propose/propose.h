// Every source of evidence says what it sees, and none sees another's answer. A new source is a file here and a word
// in propose().
#pragma once

#include <map>
#include <string>

#include "diagnose/propose/hypothesis.h"

namespace faultline::analysis {

[[nodiscard]] Hypotheses propose(const Situation& s);

// The causes of the inference instances that failed by themselves, by their jobs' names.
using FailedInstances = std::map<std::string, Hypothesis, std::less<>>;
void propose_instance_links(const Situation& s, const FailedInstances& failed, Hypotheses& out);

void propose_own_faults(const Situation& s, Hypotheses& out);
void propose_unknown_errors(const Situation& s, Hypotheses& out);
void propose_aftermath(const Situation& s, Hypotheses& out);
void propose_differences(const Situation& s, Hypotheses& out);
void propose_paths(const Situation& s, Hypotheses& out);
void propose_stops(const Situation& s, Hypotheses& out);
void propose_silent_ends(const Situation& s, Hypotheses& out);
void propose_cycles(const Situation& s, Hypotheses& out);
void propose_laggards(const Situation& s, Hypotheses& out);
void propose_missing_ends(const Situation& s, Hypotheses& out);
void propose_from_collection(const Situation& s, Hypotheses& out);
void propose_measurements(const Situation& s, Hypotheses& out);
void propose_endings(const Situation& s, Hypotheses& out);

}  // namespace faultline::analysis
