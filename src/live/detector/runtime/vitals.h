// What the kernel says of a process's main thread: whether it is stopped, and whether it is doing anything.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.h"
#include "base/time.h"

namespace faultline::detector {

class Vitals {
 public:
  explicit Vitals(int pid);

  // Call once a period. What is dearer to find out is looked at only while `is_still`, that is without progress.
  void sample(Time now, bool is_still);

  // If this is a shell that waits for one program, that program, through any further shells.
  [[nodiscard]] std::optional<int> program_of_script() const;

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool alive() const { return alive_; }
  // By a signal, a debugger or a frozen cgroup.
  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] bool busy() const { return busy_; }

 private:
  void close_window(Time now, bool is_still);
  [[nodiscard]] bool is_frozen() const;

  int pid_;
  Descriptor stat_;  // keeps to this process even if its id is used again
  bool alive_ = true;
  bool stopped_ = false;
  bool frozen_ = false;
  bool busy_ = true;
  std::int64_t ticks_ = 0;
  // Since the window began.
  Time window_ = 0;
  std::int64_t window_ticks_ = 0;
  std::optional<std::int64_t> window_bytes_;
  int samples_ = 0;
  int runnable_ = 0;
};

}  // namespace faultline::detector
