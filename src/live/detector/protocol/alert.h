// What the detector concludes. The names of the states are those of events.jsonl.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/time.h"
#include "live/detector/protocol/team.h"

namespace faultline::detector {

enum class State : std::uint8_t {
  kCrashed,
  kStopped,
  kHung,
  kStalled,  // like kHung, but the rank is still working, or nothing sets a rank apart
  kExited,   // it ended without an error while others wait for it
  kMismatch,
  kStuck,
  kSlow,
  kResumed,  // withdraws any of the above that can pass
  kAbsent,
  kLost,  // provisional
  kConfirmed,
  kUnmonitored,  // the host is silent, but its ranks still take part
  kReturned,
  kFlapping,
  kBadPath,
  kIsolated,
  kPartitioned,
  kStarted,  // no alert: in an events file it divides one run from those before it
};
constexpr auto names_of(State) {
  return std::array{"crashed",  "stopped",  "hung",     "stalled",     "exited",    "mismatch",    "stuck",
                    "slow",     "resumed",  "absent",   "lost",        "confirmed", "unmonitored", "returned",
                    "flapping", "bad-path", "isolated", "partitioned", "started"};
}

// Whether the job cannot go on as it is.
[[nodiscard]] constexpr bool is_fatal(State state) {
  return state == State::kCrashed || state == State::kStopped || state == State::kHung || state == State::kExited ||
         state == State::kMismatch || state == State::kStuck || state == State::kConfirmed;
}

// These keep a notice within one datagram.
inline constexpr std::size_t kMostRanksInNotice = 32;
inline constexpr std::size_t kLongestDetail = 700;
inline constexpr std::size_t kLongestRankList = 80;
inline constexpr std::size_t kLongestOperation = 24;

struct Alert {
  State state = State::kCrashed;
  Position host = kNobody;
  std::vector<int> ranks;   // those that it is about, never their victims
  Position peer = kNobody;  // the other end of a path
  int status = 0;           // of a crash; both are 0 if they are not known
  int signal = 0;
  Duration duration = 0;  // how long nothing has moved; for kSlow, the rank's own time in a step
  Duration usual = 0;     // for kSlow, that of its peers
  std::string waiting;    // the victims, as "0-2,4-7"; for kPartitioned, the ranks within reach
  std::string operation;  // that they wait in
  std::string detail;     // the rank's stack, or its last words

  bool operator==(const Alert&) const = default;
};

// An alert that is told to every host. Two hosts that reach the same conclusion give it the same id.
struct Notice {
  std::uint64_t id = 0;
  bool withdrawn = false;
  int anchor = -1;         // the rank whose progress withdraws it
  std::uint64_t mark = 0;  // that rank's progress when it was raised
  Alert alert;

  bool operator==(const Notice&) const = default;
};

}  // namespace faultline::detector
