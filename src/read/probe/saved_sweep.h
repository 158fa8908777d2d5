// The part of a probe report's JSON that `diagnose` reads back.
#pragma once

#include <string_view>

#include "base/error.h"
#include "base/json.h"
#include "model/probe_facts.h"

namespace faultline::probe {

inline constexpr int kSavedSweepVersion = 1;

// The start of the report's "probe" object.
[[nodiscard]] Json to_json(const ProbeSweep& sweep);

// From a whole report. The quote has its time and its text, but no file.
[[nodiscard]] Result<ProbeSweep> parse_saved_sweep(std::string_view report);

}  // namespace faultline::probe
