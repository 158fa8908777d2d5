// How launchers spell the end of a process.
#pragma once

#include <optional>
#include <string_view>

#include "model/job_facts.h"
#include "read/lines/log_line.h"

namespace faultline {

// On Linux, where the log was written.
inline constexpr int kAbort = 6;
inline constexpr int kKill = 9;
inline constexpr int kTerminate = 15;

// What this line says happened to `subject`, who need not be its writer.
[[nodiscard]] Life life_of(const LogLine& line, Who subject, Change change);

// An exit with the code that `text` starts with. Python gives a signal as its negative, a shell adds 128 to it, and PBS
// 256.
[[nodiscard]] Life exit_of(const LogLine& line, Who subject, std::string_view text);

// Whether users, terminals and schedulers end a job with this signal, which no crash raises.
[[nodiscard]] bool asks_to_stop(std::optional<int> signal);

// From "SIGKILL" or a shell's "Killed" or "killed", at the start of `text`.
[[nodiscard]] std::optional<int> signal_named(std::string_view text);

}  // namespace faultline
