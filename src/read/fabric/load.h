// From the user's paths to a survey of the fabric.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/fabric/survey.h"

namespace faultline::fabric {

// Why a file of another kind is skipped.
[[nodiscard]] Text not_a_dump();

// Reads every fabric dump among `paths` (files, folders, archives, "-") and lists the rest in `coverage` as skipped.
[[nodiscard]] Result<std::vector<Dump>> load_dumps(std::span<const std::string> paths, Coverage& coverage);

// Sorts the dumps into snapshots and joins them. Those without a time are taken to be in order, oldest first.
[[nodiscard]] Survey join_dumps(std::vector<Dump> dumps, Coverage coverage = {});

// Both of these, with any dumps that came from elsewhere as the newest. Fails if none told of a cable or a counter.
[[nodiscard]] Result<Survey> load_survey(std::span<const std::string> paths, std::vector<Dump> more = {});

}  // namespace faultline::fabric
