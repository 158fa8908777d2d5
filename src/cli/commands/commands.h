#pragma once

#include <vector>

#include "cli/command.h"

namespace faultline {

// Every command, in the order of the help.
[[nodiscard]] std::vector<Command> all_commands();

}  // namespace faultline
