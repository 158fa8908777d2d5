// Global counting. The root confirms a loss when a second trial has found the host silent and a majority of the
// roster, counted over the tree, holds the same view. Of two sides of a partition at most one can count that many.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "live/detector/protocol/jury.h"

namespace faultline::detector {

class Census {
 public:
  Census(Context& context, Jury& jury) : context_(context), jury_(jury) {}

  void on_roll_call(Position from, const RollCall& call);
  void on_tally(Position from, const Tally& tally);
  // A trial found this lost host silent once more.
  void second(const Record& lost) { seconded_[lost.host] = {lost, context_.now}; }

  // The records that are confirmed now.
  [[nodiscard]] std::vector<Record> advance();
  [[nodiscard]] Time deadline() const { return next_; }

 private:
  struct Round {
    RollCall call;
    Position parent = kNobody;
    Time expires = 0;
    std::map<Position, Tally> children;
  };
  struct Second {
    Record record;
    Time when = 0;
  };

  void begin(const RollCall& call, Position parent);
  void call_children();
  void report();
  [[nodiscard]] Tally tally() const;
  [[nodiscard]] std::vector<Position> to_confirm() const;

  Context& context_;
  Jury& jury_;
  std::optional<Round> round_;
  std::map<Position, Second> seconded_;
  Time next_ = kNever;
  std::uint64_t examined_digest_ = 0;
};

}  // namespace faultline::detector
