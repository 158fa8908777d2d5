// Ranks the links that are up but unwell.
#pragma once

#include <vector>

#include "fabric/health/symptom.h"
#include "model/fabric/survey.h"

namespace faultline::fabric {

struct SuspectLink {
  PortId port = kNone;            // the host's end, if the link has one
  Tense tense = Tense::kHistory;  // the worst of its symptoms'
  double score = 0;
  std::vector<Symptom> symptoms;  // the gravest first
};

struct LinkHealth {
  std::vector<SuspectLink> suspects;  // worst first: what is wrong now comes before any history
  std::vector<Bottleneck> bottlenecks;
  std::vector<CommonSign> common;
};

[[nodiscard]] LinkHealth check_links(const Survey& survey);

}  // namespace faultline::fabric
