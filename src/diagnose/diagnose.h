// From a digest to the report of `diagnose`: the analysis of failures, joined with every other kind of finding.
#pragma once

#include "diagnose/analysis/analyse.h"

namespace faultline {

// `language` is that of any sentences in the sections' JSON data; all else holds both.
[[nodiscard]] Result<Report> diagnose(Digest digest, const Knowledge& knowledge, const AnalysisOptions& options = {},
                                      Language language = Language::kEnglish);

}  // namespace faultline
