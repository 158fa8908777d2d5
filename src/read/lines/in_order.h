// Lets several threads share one stream. Its pieces are taken one after another, worked on side by side, and finished
// one after another in the order of their taking, so the result is that of one thread.
#pragma once

#include <cstddef>
#include <functional>

namespace faultline {

// A piece lives in a slot from its taking until it is finished. Slots are used in turn: 0, 1, ... and 0 again.
struct Stages {
  std::size_t slots = 1;
  std::function<bool(std::size_t slot)> take;  // false at the end of the stream
  std::function<void(std::size_t slot)> work;
  std::function<void(std::size_t slot)> finish;
};

// The calling thread is one of `threads`. The others start only once the stream has proved long.
void run_in_order(const Stages& stages, int threads);

}  // namespace faultline
