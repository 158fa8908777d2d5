// The memory that a rank shares with its monitor. It holds plain atomics and no lock, since either side may stop at
// any instruction. The file goes on past the Slot with text: the rank's stack, or its last words.
// This header is all that the C library knows of the detector.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace faultline::detector {

inline constexpr const char* kSlotVariable = "FAULTLINE_SLOT";       // the path of the file
inline constexpr std::uint64_t kSlotMagic = 0x31'74'6f'6c'73'6c'66;  // "flslot1"; changes with the layout
inline constexpr int kSlotGroups = 128;
inline constexpr int kSlotSteps = 16;
inline constexpr int kSlotRanks = 1 << 20;
inline constexpr std::int32_t kSlotAwaitsNobody = 0;
inline constexpr std::int32_t kSlotAwaitsAnybody = 1;
inline constexpr std::int32_t kSlotAwaitsRankZero = 2;

// Up to 24 bytes, padded with zeros.
using SlotText = std::array<std::atomic<std::uint64_t>, 3>;

struct Slot {
  struct Group {
    std::atomic<std::int32_t> size;  // 0 while it is free, and -1 while it is being filled
    std::atomic<std::int32_t> first;
    std::atomic<std::int32_t> stride;
    std::atomic<std::uint64_t> id;
    std::atomic<std::uint64_t> entered;
    std::atomic<std::uint64_t> finished;
    SlotText operation;
  };
  struct Step {
    std::atomic<std::int64_t> total;  // nanoseconds, like all times here
    std::atomic<std::int64_t> own;
  };

  // Set before the rank starts.
  std::uint64_t magic;
  std::int32_t rank;
  std::int32_t size;

  // Written by the rank.
  std::atomic<std::int32_t> pid;
  std::atomic<std::int32_t> stack_thread;  // appends a stack to the file when it gets SIGURG
  std::atomic<bool> tolerant;
  std::atomic<bool> failing;
  std::atomic<bool> finished;
  std::atomic<bool> sending;
  std::atomic<std::int32_t> awaited;
  std::atomic<std::uint64_t> mark;
  std::atomic<std::uint64_t> steps;
  std::atomic<std::uint64_t> role;
  std::atomic<std::int64_t> paused_until;  // on CLOCK_MONOTONIC; 0 outside a pause
  SlotText pause;
  std::array<Step, kSlotSteps> times;  // step n, counted from 0, is at n % kSlotSteps
  std::atomic<std::int32_t> groups_used;
  std::array<Group, kSlotGroups> groups;

  // Written by the monitor.
  std::atomic<bool> failure_heard;
  std::atomic<std::uint32_t> failed_version;  // odd during a change; also a futex
  std::array<std::atomic<std::uint64_t>, kSlotRanks / 64> failed;
};

static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

}  // namespace faultline::detector
