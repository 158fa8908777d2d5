#include "live/detector/protocol/local_ranks.h"

#include <algorithm>
#include <csignal>

#include "base/statistics.h"
#include "live/detector/protocol/gossip.h"
#include "live/detector/protocol/judge.h"

namespace faultline::detector {
namespace {

constexpr int kSamplesOfStop = 3;
constexpr std::uint64_t kStartUpSteps = 3;
constexpr Duration kLongestStartUp = 30 * kMinute;
constexpr std::uint64_t kRememberedSteps = 50;
constexpr Duration kRememberedWithoutSteps = kHour;
constexpr Duration kLongestAlarmGap = 30 * kSecond;
// Long enough to learn that a host was lost, whose closed sockets a rank may notice first.
constexpr Duration kHoldOfExit = 1500 * kMillisecond;
constexpr std::size_t kMostCrashes = 64;
constexpr std::uint64_t kCollectivesWithoutMonitor = 3;

// Without steps, waits count instead. Each moves the mark twice.
bool is_starting_up(const RankState& state) { return (state.steps > 0 ? state.steps : state.mark / 2) < kStartUpSteps; }

// The ways in which a rank ends when a peer has gone or a wait has timed out.
bool may_be_a_consequence(const RankExit& exit) {
  return exit.signal == 0 || exit.signal == SIGABRT || exit.signal == SIGPIPE || exit.signal == SIGTERM;
}

bool has_notice(const Context& context, State state) {
  return std::ranges::any_of(
      context.notices, [&](const auto& entry) { return !entry.second.withdrawn && entry.second.alert.state == state; });
}

}  // namespace

std::uint64_t unmonitored_id(const Record& record) { return record.with(Standing::kConfirmed).hash(); }

bool has_known_failure(const Context& context) {
  return std::ranges::any_of(
             context.notices,
             [](const auto& entry) { return !entry.second.withdrawn && is_fatal(entry.second.alert.state); }) ||
         std::ranges::any_of(context.view.exceptions(), [&](const auto& entry) {
           return entry.second.is_missing() && !context.notices.contains(unmonitored_id(entry.second));
         });
}

LocalRanks::Rank& LocalRanks::rank_of(int rank) {
  const Rank fresh{.state = {.rank = rank}, .first_seen = context_.now, .moved = context_.now};
  return ranks_.try_emplace(rank, fresh).first->second;
}

void LocalRanks::update(Rank& rank, const RankState& sample) {
  const Time now = context_.now;
  if (sample.mark != rank.state.mark) {
    if (!rank.state.paused) {
      while (!rank.waits.empty() && rank.waits.back().length <= now - rank.moved) rank.waits.pop_back();
      rank.waits.push_back({now - rank.moved, sample.steps, now});
    }
    rank.moved = now;
    rank.next_alarm = now;
  }
  std::erase_if(rank.waits, [&](const PastWait& wait) {
    return sample.steps > 0 ? sample.steps > wait.step + kRememberedSteps : now - wait.ended > kRememberedWithoutSteps;
  });
  rank.state = sample;
  rank.state.paused = sample.paused || (is_starting_up(sample) && now - rank.first_seen < kLongestStartUp);
  rank.state.still = now - rank.moved;
  rank.state.patience = std::max(context_.hang_timeout, rank.waits.empty() ? 0 : 3 * rank.waits.front().length);
}

bool LocalRanks::all_stopped() const {
  return std::ranges::any_of(ranks_, [](const auto& entry) { return entry.second.state.stopped; }) &&
         std::ranges::all_of(ranks_,
                             [](const auto& entry) { return entry.second.state.stopped || entry.second.state.ended; });
}

void LocalRanks::check_stop(Rank& rank, bool job_suspended) {
  if (job_suspended) rank.moved = context_.now;
  rank.stopped_samples = rank.state.stopped && !job_suspended ? rank.stopped_samples + 1 : 0;
  if (!rank.state.stopped) rank.stop_notice.reset();
  if (rank.stopped_samples < kSamplesOfStop || rank.stop_notice) return;
  Notice notice = notice_of({.state = State::kStopped, .host = context_.self, .ranks = {rank.state.rank}}, rank.state);
  // A rank without progress reports can be stopped many times at one mark.
  rank.stop_notice = notice.id = context_.random();
  notices_.push_back(std::move(notice));
}

void LocalRanks::check_progress(Rank& rank) {
  const RankState& state = rank.state;
  if (!state.instrumented || state.ended || state.stopped || (state.paused && !state.is_waiting())) return;
  if (state.still < state.patience || context_.now < rank.next_alarm) return;
  alarm_ = Alarm{};
  rank.next_alarm = context_.now + std::clamp((state.still - state.patience) / 2, kPeriod, kLongestAlarmGap);
}

Duration LocalRanks::pace() const {
  std::vector<Duration> times;
  for (const auto& [number, rank] : ranks_) {
    if (rank.state.own_times.size() == kTimedSteps && !rank.state.ended) times.push_back(median(rank.state.own_times));
  }
  return times.empty() ? 0 : std::ranges::min(times);
}

// Only a suspicion, from the few ranks that heartbeats tell of. The root compares with all ranks of the role.
void LocalRanks::check_pace() {
  const Duration own_pace = pace();
  if (own_pace == 0 || alarm_) return;
  std::vector<Duration> paces;
  for (const Watch::Neighbour& neighbour : watch_.neighbours()) {
    if (neighbour.said.pace > 0) paces.push_back(neighbour.said.pace);
  }
  const Duration usual = paces.empty() ? own_pace : std::min(own_pace, median(paces));
  for (const auto& [number, rank] : ranks_) {
    const RankState& state = rank.state;
    if (state.ended || state.still > state.patience || !is_slower(median(state.own_times), usual, state.step_time))
      continue;
    const bool known = std::ranges::any_of(context_.notices, [&](const auto& entry) {
      return !entry.second.withdrawn && entry.second.anchor == state.rank;
    });
    if (!known) alarm_ = Alarm{.only_slow = true};
  }
}

void LocalRanks::check_unmonitored() {
  std::erase_if(baselines_, [&](const auto& entry) { return !context_.view.record(entry.first).is_missing(); });
  if (context_.view.missing() == 0 || ranks_.empty()) return;
  const RankState& witness = ranks_.begin()->second.state;
  if (witness.tolerant) return;
  for (const auto& [host, record] : context_.view.exceptions()) {
    if (record.standing != Standing::kConfirmed || context_.notices.contains(unmonitored_id(record))) continue;
    std::uint64_t finished = 0;
    for (const GroupState& group : witness.groups) {
      if (group.is_known_member(context_.team.host(host).ranks.front())) finished += group.finished;
    }
    Baseline& baseline = baselines_.try_emplace(host, Baseline{context_.now, finished}).first->second;
    // Buffers let a few collectives complete without the peer.
    if (context_.now - baseline.taken < kSecond) baseline.finished = finished;
    if (finished < baseline.finished + kCollectivesWithoutMonitor) continue;
    notices_.push_back({.id = unmonitored_id(record), .alert = {.state = State::kUnmonitored, .host = host}});
  }
}

bool LocalRanks::is_outdated(const Notice& notice, const Rank& anchor) const {
  const RankState& state = anchor.state;
  switch (notice.alert.state) {
    case State::kStopped:
      return anchor.ended_cleanly || (!state.stopped && !state.ended);
    case State::kHung:
    case State::kStalled:
      return anchor.ended_cleanly || (state.mark != notice.mark && !state.failing);
    case State::kExited:
    case State::kMismatch:
    case State::kStuck:
      // Leaving the collective is not enough: a timeout does that too.
      return anchor.ended_cleanly || state.mark > notice.mark + 2;
    case State::kSlow:
      return median(state.own_times) < notice.alert.usual + (notice.alert.duration - notice.alert.usual) / 4;
    default:
      return false;
  }
}

void LocalRanks::withdraw_outdated() {
  for (const auto& [id, notice] : context_.notices) {
    const auto anchor = ranks_.find(notice.anchor);
    if (notice.withdrawn || anchor == ranks_.end() || !is_outdated(notice, anchor->second)) continue;
    Notice& withdrawal = notices_.emplace_back(notice);
    withdrawal.withdrawn = true;
    withdrawal.alert.detail.clear();
  }
}

void LocalRanks::judge_exit(Rank& rank, const RankExit& exit) {
  if (exit.clean || exit.told_to_stop || rank.crash_told) return;
  if (!rank.state.tolerant) {
    const auto crashes = std::ranges::count_if(
        context_.notices, [](const auto& entry) { return entry.second.alert.state == State::kCrashed; });
    const bool explained =
        has_known_failure(context_) || (rank.state.is_waiting() && has_notice(context_, State::kStalled));
    if ((explained && may_be_a_consequence(exit)) || std::cmp_greater_equal(crashes, kMostCrashes)) return;
  }
  rank.crash_told = true;
  notices_.push_back(notice_of({.state = State::kCrashed,
                                .host = context_.self,
                                .ranks = {exit.rank},
                                .status = exit.status,
                                .signal = exit.signal,
                                .detail = rank.state.failing ? rank.state.detail : ""},
                               {.rank = exit.rank}));
}

void LocalRanks::on_exit(const RankExit& exit) {
  Rank& rank = rank_of(exit.rank);
  rank.state.ended = true;
  rank.state.stopped = false;
  rank.ended_cleanly = exit.clean && !exit.told_to_stop;
  const bool died_waiting = !exit.clean && !exit.told_to_stop && !rank.crash_told && rank.state.is_waiting();
  if (died_waiting && may_be_a_consequence(exit) && !has_known_failure(context_)) {
    rank.held_exit = exit;
    rank.held_until = context_.now + kHoldOfExit;
  } else {
    judge_exit(rank, exit);
  }
  withdraw_outdated();
}

bool LocalRanks::holds_an_exit() const {
  return std::ranges::any_of(ranks_, [](const auto& entry) { return entry.second.held_exit.has_value(); });
}

void LocalRanks::on_samples(std::span<const RankState> samples) {
  for (const RankState& sample : samples) update(rank_of(sample.rank), sample);
  const bool job_suspended = all_stopped() && std::ranges::all_of(watch_.neighbours(), [](const auto& neighbour) {
                               return neighbour.said.suspended;
                             });
  for (auto& [number, rank] : ranks_) {
    check_stop(rank, job_suspended);
    check_progress(rank);
    if (rank.state.failing && !rank.state.ended) judge_exit(rank, {.rank = number});
    if (rank.held_exit && (context_.now >= rank.held_until || has_known_failure(context_))) {
      judge_exit(rank, *std::exchange(rank.held_exit, std::nullopt));
    }
  }
  check_pace();
  check_unmonitored();
  withdraw_outdated();
}

void LocalRanks::woke(Duration late) {
  for (auto& [number, rank] : ranks_) {
    rank.moved = std::min(rank.moved + late, context_.now);
    rank.stopped_samples = 0;
  }
}

std::string LocalRanks::encoded() const {
  std::string bytes;
  for (const auto& [number, rank] : ranks_) {
    if (context_.team.host_of(number) != context_.self) continue;
    RankState state = rank.state;
    if (state.is_waiting()) state.detail.clear();
    encode(state, bytes);
  }
  return bytes;
}

}  // namespace faultline::detector
