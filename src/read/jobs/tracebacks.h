// Follows Python tracebacks, of which several may be interleaved, to the line that names the exception.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "read/lines/log_line.h"

namespace faultline {

inline constexpr std::string_view kTracebackKeyword = "Traceback (most recent call last)";
inline constexpr std::array kTracebackSigns = std::to_array<std::string_view>(
    {kTracebackKeyword, "Exception ignored ", "Exception in thread ", "- Logging error -", "he above exception",
     "Error in training function:", "Error executing job with"});

struct TracebackPart {
  enum class Kind { kNone, kFrame, kException };
  Kind kind = Kind::kNone;
  // The rest is set for an exception.
  std::string type;
  std::string location;         // "train.py:82" of the innermost frame outside installed packages
  bool has_traceback = false;   // if not, a line that merely looks like an exception
  bool in_side_thread = false;  // the process goes on after it
  bool is_handled = false;      // the traceback starts inside the program, where something caught it
  // The lines of earlier exceptions that seemed handled, but led to this one, which nothing caught.
  std::vector<std::int64_t> led_here;
};

class Tracebacks {
 public:
  // Takes the margin of an exception group off the line's body.
  [[nodiscard]] TracebackPart read(LogLine& line);
  // The writer says that its process ends, so a traceback right after this line is why.
  void note_end(const LogLine& line);
  [[nodiscard]] bool wants_next_line() const { return !open_.empty(); }

 private:
  struct Open {
    int depth = 0;  // writers without a prefix share one entry
    int strangers = 0;
    std::string location;
    bool in_side_thread = false;
    std::int64_t last_line = 0;
    int frames = 0;
    bool is_outermost = false;
    bool is_group = false;
  };
  // Python prints the first exception of a chain first, with only the frames up to where it was caught.
  struct Chain {
    std::vector<std::int64_t> lines;
    int links = 0;  // announced, and not yet begun
  };

  TracebackPart begin(const LogLine& line, const Who& writer);
  TracebackPart close(std::map<Who, Open>::iterator entry, std::string_view type);

  std::map<Who, Open> open_;
  std::map<Who, Chain> chains_;
  std::map<Who, std::int64_t> side_thread_announced_;
  std::map<Who, std::int64_t> end_announced_;
};

}  // namespace faultline
