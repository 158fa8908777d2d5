// The options of the commands that a launcher starts on every node.
#pragma once

#include <string_view>
#include <vector>

#include "base/output/output.h"
#include "cli/command.h"
#include "live/net/launch.h"

namespace faultline {

// `own`, followed by --node, --seed, --job, --secret-file and --meet-timeout.
[[nodiscard]] std::vector<Option> with_launch_options(std::vector<Option> own);

// From those options and the environment.
[[nodiscard]] Result<net::Launch> launch_of(const Arguments& arguments, std::string_view purpose);
[[nodiscard]] Result<Duration> patience_of(const Arguments& arguments);

// As check_output_options(), with the seed's file. A file that merely cannot be written does not stop a job.
[[nodiscard]] Result<void> check_launch_outputs(const Arguments& arguments, std::vector<PlannedOutput> outputs);

}  // namespace faultline
