#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace faultline {

// Parses the words after the program's name, runs the command that they name, and gives the exit status.
[[nodiscard]] int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace faultline
