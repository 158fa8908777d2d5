// This process's slot, for the library's other files.
#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

#include "live/detector/runtime/slot.h"

namespace faultline::library {

using detector::Slot;

// Null unless this process is attached. The mapping is never undone.
extern std::atomic<Slot*> attached_slot;

inline Slot* slot() { return attached_slot.load(std::memory_order_acquire); }

inline std::int64_t nanoseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace faultline::library
