// The command lines that start one script on many nodes, and how to read what they print.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "base/process/child.h"
#include "base/time.h"

namespace faultline::collect {

// kSlurmd is `srun --no-allocate`: for root, and it reaches busy and drained nodes too.
enum class Via { kSrun, kSlurmd, kClush, kPdsh };
constexpr auto names_of(Via) { return std::array{"srun", "slurmd", "clush", "pdsh"}; }

[[nodiscard]] constexpr bool is_by_srun(Via via) { return via == Via::kSrun || via == Via::kSlurmd; }
[[nodiscard]] constexpr std::string_view program_of(Via via) { return is_by_srun(via) ? "srun" : name_of(via); }

struct Launcher {
  Via via = Via::kSrun;
  std::string running_job;  // srun joins its allocation; without one it makes its own
  std::string partition;
  Duration time_limit = 0;  // of each node

  // `script` is for sh, on one line, and has no single quote and no '%'.
  [[nodiscard]] std::vector<std::string> command(std::span<const std::string> nodes, const std::string& script) const;
  // How many of a command's nodes work at once.
  [[nodiscard]] std::size_t width() const;
};

// Says hello, and runs the first faultline that can answer: the one at `program`, or the one on PATH.
[[nodiscard]] std::string script_to_answer(const std::string& program, const std::string& request);
// Runs the program that comes on standard input, and removes it.
[[nodiscard]] std::string script_to_answer_with_copy(const std::string& request);

// Whether a launcher's message tells of our rights or of the scheduler's choice, and not of a node in trouble.
[[nodiscard]] bool is_refusal(std::string_view message);

}  // namespace faultline::collect
