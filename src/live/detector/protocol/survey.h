// Gathers the states of all ranks at the root. Each host fetches its children's bytes, a chunk at a time, and offers
// them with its own. A child that does not answer is left out, so its ranks are simply unknown.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "live/detector/protocol/context.h"

namespace faultline::detector {

class Survey {
 public:
  // `own_states` gives this host's ranks, encoded.
  Survey(Context& context, std::function<std::string()> own_states)
      : context_(context), own_states_(std::move(own_states)) {}

  // Asks the root for a survey. Alarms climb the tree, which thins them out.
  void raise(const Alarm& alarm);
  void on_fetch(Position from, const Fetch& fetch);
  void on_chunk(Position from, const Chunk& chunk);

  // Two gatherings, a second or more apart.
  struct Pair {
    std::vector<RankState> earlier;
    std::vector<RankState> later;
  };
  [[nodiscard]] std::optional<Pair> advance();
  [[nodiscard]] Time deadline() const;

 private:
  struct Download {
    std::string bytes;
    Time heard = 0;
  };
  struct Round {
    std::uint64_t id = 0;
    Position parent = kNobody;
    Time expires = 0;
    Time next_retry = 0;
    std::string bytes;
    std::map<Position, Download> children;  // those that are not done
  };

  void begin(std::uint64_t id, Position parent);
  void fetch_from_children();
  void offer(std::uint64_t offset);
  [[nodiscard]] std::optional<Pair> conclude();

  Context& context_;
  std::function<std::string()> own_states_;
  std::optional<Round> round_;
  Time next_alarm_ = kLongAgo;
  Time next_slow_alarm_ = kLongAgo;
  // At the root.
  bool wanted_ = false;
  Time next_round_ = kLongAgo;
  std::optional<std::vector<RankState>> earlier_;
};

}  // namespace faultline::detector
