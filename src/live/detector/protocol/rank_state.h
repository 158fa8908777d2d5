// One rank at one moment, as its monitor sees it and as a survey carries it to the root.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.h"

namespace faultline::detector {

inline constexpr int kNoPeer = -2;
inline constexpr int kAnyPeer = -1;
inline constexpr std::size_t kTimedSteps = 10;

struct GroupState {
  std::uint64_t id = 0;  // the same on all members; 0 is the whole job
  int size = 0;
  int first = 0;
  int stride = 0;  // the members are first, first + stride and so on; 0 if they follow no such rule
  std::uint64_t entered = 0;
  std::uint64_t finished = 0;
  std::string operation;  // the last one entered; may be empty

  [[nodiscard]] bool is_inside() const { return entered > finished; }
  [[nodiscard]] bool is_known_member(int rank) const {
    return stride > 0 && rank >= first && (rank - first) % stride == 0 && (rank - first) / stride < size;
  }
  bool operator==(const GroupState&) const = default;
};

struct RankState {
  int rank = 0;
  // From the kernel.
  bool stopped = false;
  bool busy = false;  // its main thread computes, or moves data
  // From the rank's slot.
  bool instrumented = false;
  bool tolerant = false;  // it asks who has failed, and so means to go on without them
  bool paused = false;
  bool ended = false;
  bool failing = false;    // it has said that it is about to die; `detail` says why
  std::uint64_t mark = 0;  // grows with every report of progress
  std::uint64_t steps = 0;
  std::uint64_t role = 0;
  int peer = kNoPeer;  // whom it waits for outside any group
  bool sending = false;
  std::vector<GroupState> groups;
  std::vector<Duration> own_times;  // of the last kTimedSteps steps, without their waits
  Duration step_time = 0;
  std::string detail;
  // From the monitor's memory.
  Duration still = 0;     // since `mark` last moved
  Duration patience = 0;  // how long it may be still

  [[nodiscard]] bool is_waiting() const {
    for (const GroupState& group : groups) {
      if (group.is_inside()) return true;
    }
    return peer != kNoPeer;
  }
  bool operator==(const RankState&) const = default;
};

struct RankExit {
  int rank = 0;
  bool clean = false;
  bool told_to_stop = false;
  int status = 0;  // both are 0 for an unclean end that nobody saw
  int signal = 0;
};

}  // namespace faultline::detector
