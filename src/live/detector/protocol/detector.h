// The whole protocol of one host, as a state machine. It has no socket, clock, thread or unseeded randomness, so the
// monitor and the simulator drive the same code. Times are the host's own; none is compared with another host's.
#pragma once

#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "live/detector/protocol/census.h"
#include "live/detector/protocol/gossip.h"
#include "live/detector/protocol/local_ranks.h"
#include "live/detector/protocol/survey.h"

namespace faultline::detector {

// Deliver every waiting datagram first, or a busy observer takes its own delay for a peer's silence.
struct Timer {};
struct Received {
  std::string_view datagram;
};
// The running ranks of this host, whenever wants_samples(), and before an exit.
struct Samples {
  std::span<const RankState> ranks;
};
// What was learnt before the team was complete. It raises no alerts about this host, which has told them already.
struct Inherit {
  News news;
};
// All ranks have ended. The detector takes a moment to say so, and is then done().
struct Leave {};
using Input = std::variant<Timer, Received, Samples, RankExit, Inherit, Leave>;

class Detector {
 public:
  // `team` must outlive it. The first timer is due at once.
  Detector(const Team& team, const Settings& settings, Time now);
  Detector(const Detector&) = delete;
  Detector& operator=(const Detector&) = delete;

  void step(Time now, const Input& input, Output& out);

  [[nodiscard]] bool wants_samples(Time now) const { return now >= next_beat_; }
  [[nodiscard]] bool done() const { return farewells_ > kFarewells; }

  [[nodiscard]] const View& view() const { return context_.view; }
  [[nodiscard]] const std::map<std::uint64_t, Notice>& notices() const { return context_.notices; }
  // Changes whenever the view or the notices do. Hosts with equal digests have equal faults and failed ranks.
  [[nodiscard]] std::uint64_t digest() const { return context_.digest(); }
  // The fatal alerts that stand, by an id that lasts as long as they do.
  [[nodiscard]] std::map<std::uint64_t, Alert> faults() const;
  // Those that crashed, stopped, hang, left early, never came, or are on a host whose loss is confirmed; ascending.
  [[nodiscard]] std::vector<int> failed_ranks() const;

 private:
  static constexpr int kFarewells = 3;

  void notice_own_delay();
  void receive(std::string_view datagram);
  void dispatch(Position from, const Message& message);
  void inherit(const News& news);
  void on_timer();
  void beat();
  void say_farewell();
  void settle();
  void on_ruling(const Ruling& ruling);
  void on_survey(const Survey::Pair& pair);
  void check_reach();
  void set_cut_off(std::optional<Alert> alert);

  Context context_;
  Watch watch_;
  Jury jury_;
  Census census_;
  Gossip gossip_;
  LocalRanks ranks_;
  Survey survey_;

  std::uint32_t start_;
  bool started_ = false;
  Time deadline_;
  Time next_beat_;
  Time next_probe_;
  Time last_heard_;
  Time view_changed_;
  std::uint64_t repaired_for_ = 0;
  std::optional<State> cut_off_;
  bool leaving_ = false;
  int farewells_ = 0;
  Time next_farewell_ = kNever;
};

}  // namespace faultline::detector
