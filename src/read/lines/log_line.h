// One record of a log, with its launcher prefixes and its logger's header read.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "model/who.h"

namespace faultline {

enum class Header {
  kNone,
  kCann,    // [ERROR] HCCL(148,python):2024-03-28-10:25:48.427.201 [file.cc:91][2168]
  kTorch,   // [E219 08:58:32.606667496 ProcessGroupNCCL.cpp:1785]
  kNccl,    // host:pid:tid [device]
  kKernel,  // dmesg, or syslog's "kernel:"
  kSyslog,  // any other program in syslog
  kLogger,  // any other stamp or level
};

// The views point into the block being scanned, and last for one call.
struct LogLine {
  std::string_view text;  // all of it
  std::string_view body;  // after prefixes and header, with its own indentation
  Who who;
  std::optional<Time> time;
  std::optional<int> zone;  // as in Quote
  Header header = Header::kNone;
  std::string_view level;   // "ERROR", "WARNING"...; one letter in glog's style
  std::string_view module;  // of a CANN line
  int thread = 0;           // of a CANN or NCCL line
  std::int64_t number = 0;
  bool is_near_end = false;  // among the last lines of a console log, which are all read
  bool is_known = false;     // an earlier reader has made sense of it
  bool is_own_end = false;   // it tells how its writer ended, so it shows no launcher
  // What its log has shortly before it, with no step since.
  bool follows_failure = false;  // an error that ends a process, or an exit
  bool follows_exit = false;     // a report that a process failed, or that the job was stopped
  bool follows_finish = false;
};

// Reads the first record of `text` and removes it. A physical line holds several where a progress bar or another
// process left no line end.
[[nodiscard]] LogLine take_record(std::string_view& text);

}  // namespace faultline
