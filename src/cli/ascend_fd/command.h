// ascend-fd's command line. It follows Python's argparse, and its scripts look for "Error: " on standard output.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ascend_fd/home.h"
#include "base/text.h"
#include "cli/command.h"

namespace faultline {

// The exit status if the program's name, or its first word, asks for that command line; otherwise nothing.
[[nodiscard]] std::optional<int> run_as_ascend_fd(std::string_view program, std::vector<std::string> words);

[[nodiscard]] Command ascend_fd_command();

namespace ascend_fd {

// Whatever the locale, since the report's keys depend on it.
[[nodiscard]] Language language_in(const Arguments& arguments);
[[nodiscard]] Home home_in(const Arguments& arguments);

// A subcommand's body, which may go on after an error by adding it to the remarks.
using Body = Result<void> (*)(const Arguments&, Remarks&);
// Runs it, and prints its remarks and its error as ascend-fd does.
[[nodiscard]] std::function<Result<int>(const Arguments&)> reporting(Body body);

// `entity`, `blacklist` and `config`.
[[nodiscard]] std::vector<Command> settings_commands();

}  // namespace ascend_fd
}  // namespace faultline
