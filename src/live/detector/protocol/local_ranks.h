// What a monitor can tell about its own ranks without asking anybody: crashed, stopped, resumed, and worth a survey.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "live/detector/protocol/watch.h"

namespace faultline::detector {

class LocalRanks {
 public:
  LocalRanks(Context& context, const Watch& watch) : context_(context), watch_(watch) {}

  void on_samples(std::span<const RankState> samples);
  void on_exit(const RankExit& exit);
  // We were not running for `late`, and so presumably neither were the ranks.
  void woke(Duration late);

  [[nodiscard]] std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }
  [[nodiscard]] std::optional<Alarm> take_alarm() { return std::exchange(alarm_, std::nullopt); }
  // Whether an exit is still waiting to be judged.
  [[nodiscard]] bool holds_an_exit() const;

  [[nodiscard]] std::string encoded() const;
  [[nodiscard]] Duration pace() const;
  [[nodiscard]] bool all_stopped() const;

 private:
  struct PastWait {
    Duration length;
    std::uint64_t step;
    Time ended;
  };
  struct Rank {
    RankState state;
    Time first_seen = 0;
    Time moved = 0;
    Time next_alarm = 0;
    std::deque<PastWait> waits;  // longest first
    int stopped_samples = 0;
    std::optional<std::uint64_t> stop_notice;
    bool ended_cleanly = false;
    bool crash_told = false;
    std::optional<RankExit> held_exit;
    Time held_until = 0;
  };
  struct Baseline {
    Time taken;
    std::uint64_t finished;
  };

  Rank& rank_of(int rank);
  void update(Rank& rank, const RankState& sample);
  void check_stop(Rank& rank, bool job_suspended);
  void check_progress(Rank& rank);
  void check_pace();
  void check_unmonitored();
  void judge_exit(Rank& rank, const RankExit& exit);
  void withdraw_outdated();
  [[nodiscard]] bool is_outdated(const Notice& notice, const Rank& anchor) const;

  Context& context_;
  const Watch& watch_;
  std::map<int, Rank> ranks_;
  std::map<Position, Baseline> baselines_;
  std::vector<Notice> notices_;
  std::optional<Alarm> alarm_;
};

// The id of the notice that says that this incarnation's ranks work on without their monitor.
[[nodiscard]] std::uint64_t unmonitored_id(const Record& record);
// Whether a fault is known that would make other ranks fail or wait in turn.
[[nodiscard]] bool has_known_failure(const Context& context);

}  // namespace faultline::detector
