// Local timing: heartbeats to the torus neighbours, and how long each of them may be silent.
#pragma once

#include <vector>

#include "live/detector/protocol/context.h"

namespace faultline::detector {

// The largest value of the last half minute at least, and of the last minute at most.
class RecentPeak {
 public:
  void add(Time now, Duration value);
  [[nodiscard]] Duration at(Time now) const;

 private:
  Time began_ = kLongAgo;
  Duration current_ = 0;
  Duration previous_ = 0;
};

class Watch {
 public:
  struct Neighbour {
    Position host = 0;
    Time due = 0;  // when its silence becomes suspicious
    bool ever_heard = false;
    Time last_beat = kLongAgo;
    RecentPeak delay;
    Heartbeat said;
    int disagreements = 0;  // heartbeats in a row with another digest
    int mixed_votes = 0;    // trials in a row in which others heard it and we did not
  };

  explicit Watch(Context& context);

  // After a change of the view. A neighbour that repair brings is due at once.
  void repair();
  void beat(const Heartbeat& heartbeat);
  void heard(Position host);
  // Whether the sender's view has now differed from ours for so long that a flood must have been lost.
  [[nodiscard]] bool on_heartbeat(Position from, const Heartbeat& heartbeat);
  // We woke `late` after our deadline, which is no fault of the neighbours.
  void woke(Duration late);

  // The neighbours that are due. Each is due again after a while, unless it is heard.
  [[nodiscard]] std::vector<Position> take_suspects();
  [[nodiscard]] Time deadline() const;

  [[nodiscard]] Neighbour* find(Position host);
  [[nodiscard]] const std::vector<Neighbour>& neighbours() const { return neighbours_; }

 private:
  [[nodiscard]] Duration allowance(const Neighbour& neighbour) const;

  Context& context_;
  Time everybody_started_;
  std::vector<Neighbour> neighbours_;
  RecentPeak own_delay_;
};

}  // namespace faultline::detector
