// The one place in which a decision becomes sentences. Text, JSON, HTML and ascend-fd's report are all made from these.
#pragma once

#include <vector>

#include "diagnose/diagnose.h"
#include "model/report.h"

namespace faultline {

// `language` is that of the few texts which sections hold as JSON.
[[nodiscard]] Report report_of(const Diagnosis& diagnosis, Language language);

[[nodiscard]] Verdict verdict_of(const analysis::Decision& decision);

}  // namespace faultline
