// Decides whether a host is silent to others as well. A challenge is this host's own pings; a trial asks other hosts
// to challenge too and counts their votes, so that one slow or cut-off observer convicts nobody.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "live/detector/protocol/context.h"

namespace faultline::detector {

struct Ruling {
  enum class Kind : std::uint8_t { kSilent, kHeardByOthers, kNobodyAnswers };
  Kind kind;
  Record accused;  // as it stood when the trial began
};

class Jury {
 public:
  explicit Jury(Context& context) : context_(context) {}

  // Does nothing if that host is on trial already, or too many are. The trial ends without a ruling if the host is
  // heard here, or its record changes.
  void open_trial(Position subject);
  void heard(Position host);
  void on_ask(Position from, const Ask& ask);
  void on_vote(Position from, const Vote& vote);
  // After a stall of our own, in which answers may have been dropped.
  void abandon();

  [[nodiscard]] std::vector<Ruling> advance();
  [[nodiscard]] Time deadline() const;

 private:
  struct Challenge {
    Time next = 0;
    int pings = 0;
    std::map<Position, std::uint64_t> askers;  // and their trials
  };
  struct Trial {
    Record accused;
    std::uint64_t id = 0;
    Time next_round = 0;
    int rounds = 0;
    bool asked_everybody = false;
    bool silent_here = false;
    bool heard_elsewhere = false;
    std::map<Position, Time> silent;
  };

  Challenge& challenge(Position subject);
  void answer(Position subject, const Challenge& challenge, bool heard);
  void advance_challenges();
  void begin_round(Trial& trial);
  [[nodiscard]] std::optional<Ruling::Kind> rule(const Trial& trial) const;

  Context& context_;
  std::map<Position, Challenge> challenges_;
  std::map<Position, Trial> trials_;
};

}  // namespace faultline::detector
