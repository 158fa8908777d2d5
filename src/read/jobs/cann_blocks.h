// The blocks of text in which CANN and torch_npu report an error in a service log. They name their process on a
// line of their own, give the error's true time, and end in fixed advice that mentions every possible cause.
#pragma once

#include <cstdint>
#include <string_view>

#include "read/lines/line_scanner.h"
#include "read/lines/log_line.h"

namespace faultline {

// `text` up to the fixed advice, in which nothing may be matched.
[[nodiscard]] std::string_view without_fixed_advice(std::string_view text);

class CannBlocks {
 public:
  // Adds to `line` the process and time that it, or the block around it, names.
  void attribute(LogLine& line, const Candidate& candidate);

 private:
  Who speaker_;
  std::int64_t last_line_ = -1000;
};

}  // namespace faultline
