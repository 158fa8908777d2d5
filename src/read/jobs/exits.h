// How launchers spell the end of a process.
#pragma once

#include <optional>
#include <string_view>

#include "model/job_facts.h"
#include "read/lines/log_line.h"

namespace faultline {

// What this line says happened to `subject`, who need not be its writer.
[[nodiscard]] Life life_of(const LogLine& line, Who subject, Change change);

// An exit with the code that `text` starts with. Python gives a signal as its negative.
[[nodiscard]] Life exit_of(const LogLine& line, Who subject, std::string_view text);

// From "SIGKILL" or the shell's "Killed", at the start of `text`.
[[nodiscard]] std::optional<int> signal_named(std::string_view text);

}  // namespace faultline
