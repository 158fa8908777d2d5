// The arguments by which `collect` and `diagnose` are limited to a job or a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "live/collect/find/request.h"

namespace faultline {

[[nodiscard]] Option since_option();

struct ScopedRequest {
  collect::Request request;
  std::optional<collect::SlurmJob> job;
};

// From --slurm-job, --since and --timeout. `logs` are globs that the user named.
[[nodiscard]] Result<ScopedRequest> request_from(const Arguments& arguments, const std::vector<std::string>& logs);

}  // namespace faultline
