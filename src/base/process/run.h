// Runs tools to their end and keeps what they print, within limits of time and size.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/process/child.h"
#include "base/time.h"

namespace faultline {

// The program's standard input is empty.
struct Invocation {
  std::vector<std::string> command;
  Environment environment;
  Duration time_limit = 30 * kSecond;   // it is then killed, with its descendants
  std::size_t output_limit = 4U << 20;  // of each stream; the rest is read and dropped
};

struct Output {
  Exit exit;
  std::string out;
  std::string err;
  bool timed_out = false;  // or was stopped by the caller; what it had printed is kept
  bool cut = false;        // a stream passed the limit

  [[nodiscard]] bool succeeded() const { return exit.status == 0 && !timed_out; }
};

// An error only if the program could not be started.
[[nodiscard]] Result<Output> run_program(const Invocation& invocation);

struct FanOut {
  std::size_t at_once = 16;                      // each takes two descriptors
  std::function<void(std::size_t index)> ended;  // called as each one ends
  std::function<bool()> stop;  // asked ten times a second; true kills those that run, and starts no more
};

// Runs them all from the calling thread. The results are in the order of `invocations`.
[[nodiscard]] std::vector<Result<Output>> run_programs(std::span<const Invocation> invocations,
                                                       const FanOut& fan_out = {});

}  // namespace faultline
