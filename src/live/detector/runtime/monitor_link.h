// A wrapper's hold on its host's monitor. It starts one if there is none, and another if that one dies.
// No failure here is the rank's concern, so none is returned.
#pragma once

#include "live/detector/runtime/local_link.h"
#include "live/detector/runtime/run_options.h"

namespace faultline::detector {

class MonitorLink {
 public:
  // `options` must outlive this object, and `slot` stay open.
  MonitorLink(const RunOptions& options, const Note& hello, int slot);

  // -1 while there is no monitor.
  [[nodiscard]] int fd() const { return link_.get(); }
  [[nodiscard]] Time deadline() const { return link_.valid() ? kNever : next_try_; }
  // Call when fd() is readable or deadline() has come. True if the monitor asks to end the rank.
  [[nodiscard]] bool advance();

  void told_to_stop();
  // Waits, for a bounded time, until the monitor has told the others.
  void report_exit(Note exit);

 private:
  void connect();
  void lose();

  const RunOptions& options_;
  Note hello_;
  int slot_;
  std::string name_;
  Descriptor link_;
  Descriptor memory_;
  bool told_to_stop_ = false;
  int losses_ = 0;
  Time next_try_ = 0;
};

}  // namespace faultline::detector
