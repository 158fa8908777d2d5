// Where a Slurm job logs, as far as that can be told without running its script.
#pragma once

#include <string_view>

#include "live/collect/find/places.h"
#include "live/collect/find/slurm.h"
#include "live/collect/find/users.h"

namespace faultline::collect {

// The job's output, and what its script sets.
[[nodiscard]] Places places_of_job(const SlurmJob& job);
[[nodiscard]] Places places_in_script(std::string_view script, const SlurmJob& job, const Account& user);

}  // namespace faultline::collect
