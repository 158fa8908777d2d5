// Next steps for the verdicts that no rule gives, because no single line shows them.
#pragma once

#include <vector>

#include "base/text.h"
#include "model/vocabulary.h"

namespace faultline::analysis {

// For a hang, a mismatch, a setting that differs, a broken path, a process that vanished, or missing logs.
[[nodiscard]] std::vector<Text> advice_for(Category category, const Text& who);

}  // namespace faultline::analysis
