// Follows Python tracebacks, of which several may be interleaved, to the line that names the exception.
#pragma once

#include <map>
#include <string>

#include "read/lines/log_line.h"

namespace faultline {

inline constexpr std::string_view kTracebackKeyword = "Traceback (most recent call last)";

struct TracebackPart {
  enum class Kind { kNone, kFrame, kException };
  Kind kind = Kind::kNone;
  // The rest is set for an exception.
  std::string type;
  std::string location;         // "train.py:82" of the innermost frame outside installed packages
  bool has_traceback = false;   // if not, a line that merely looks like an exception
  bool in_side_thread = false;  // the process goes on after it
};

class Tracebacks {
 public:
  [[nodiscard]] TracebackPart read(const LogLine& line);
  [[nodiscard]] bool wants_next_line() const { return !open_.empty(); }

 private:
  struct Open {
    int depth = 0;  // writers without a prefix share one entry
    int strangers = 0;
    std::string location;
    bool in_side_thread = false;
    std::int64_t last_line = 0;
  };

  TracebackPart close(std::map<Who, Open>::iterator entry, std::string_view type);

  std::map<Who, Open> open_;
  std::map<Who, std::int64_t> side_thread_announced_;
};

}  // namespace faultline
