// How shells, containers, launchers and schedulers say that a process ended.
#pragma once

#include <span>
#include <string_view>

#include "knowledge/matcher.h"

namespace faultline {

enum class ExitOf {
  kCommand,    // all that was run: it may only repeat the end of a process inside
  kFirst,      // the process that ended first
  kAny,        // a process, which the launcher itself may have ended with SIGTERM
  kAnyKilled,  // the same, with SIGKILL too
  kWriter,     // the process that wrote the line, which also says why
};

struct ExitWording {
  std::string_view keyword;  // with none, it is tried on a log's last lines only
  ExitOf subject;
  // Captures `host`, `task`, `rank`, `local` and `pid`, and `status` or `signal`.
  Pattern pattern;
  // A line with the keyword starts a message that is this many lines long at most. They are joined by blanks.
  int lines;
  std::string_view sample;
  std::string_view meaning;  // of the sample, as the test words it
};

// The first that fits a line counts.
[[nodiscard]] std::span<const ExitWording> exit_wordings();

}  // namespace faultline
