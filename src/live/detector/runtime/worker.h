// Does chores in order on a thread of its own, so that a full pipe or a hung file server never silences the monitor.
#pragma once

#include <functional>
#include <memory>

#include "base/time.h"

namespace faultline::detector {

class Worker {
 public:
  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Does not wait: a chore must own all that it uses.
  ~Worker();

  // Drops the chore if thousands are waiting already.
  void post(std::function<void()> chore);
  // Waits for all chores, or for `limit`.
  void drain(Duration limit);

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
};

}  // namespace faultline::detector
