// The options and the delivery that all commands with a report share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/output/output.h"
#include "cli/command.h"
#include "model/report.h"

namespace faultline {

[[nodiscard]] Option language_option();
// `own`, followed by --format, -o, --lang and --exit-code.
[[nodiscard]] std::vector<Option> with_report_options(std::vector<Option> own);

// From --lang, else from the locale.
[[nodiscard]] Language language_of(const Arguments& arguments);

// Whether colour and moving text suit the stream: it is a terminal, and NO_COLOR is not set.
[[nodiscard]] bool wants_colour(int fd);

// To standard output. A full disk is an error; a reader that left, as `head` does, is not.
[[nodiscard]] Result<void> print(std::string_view text);

// The first thing that a command does: refuses output files that would cost the user one, as check_outputs() does.
// `outputs` has options' names in place of paths.
[[nodiscard]] Result<void> check_output_options(const Arguments& arguments, std::vector<PlannedOutput> outputs,
                                                bool may_fail = false);

// Writes the report as the options ask, and gives the exit status. With `fault_found` unset, a failed or degraded
// outcome, or any culprit, counts as a fault.
[[nodiscard]] Result<int> deliver(const Report& report, const Arguments& arguments,
                                  std::optional<bool> fault_found = std::nullopt);

// What deliver() would exit with.
[[nodiscard]] int exit_status(const Report& report, const Arguments& arguments,
                              std::optional<bool> fault_found = std::nullopt);

}  // namespace faultline
