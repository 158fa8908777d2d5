#include <algorithm>
#include <map>

#include "base/strings.h"
#include "base/unicode.h"
#include "diagnose/blame/wait_graph.h"
#include "live/detector/protocol/judge.h"
#include "live/net/wire.h"

namespace faultline::detector {
namespace {

// A spinning deadlock looks like a compiler at work, so only time tells them apart.
constexpr Duration kLongestBusyStall = 300 * kSecond;
constexpr Duration kPatiencesOfBusyStall = 10;
constexpr std::size_t kMostHostsNamed = 32;

struct Seat {
  int rank;
  const GroupState* group;
};

class Judge {
 public:
  Judge(const Team& team, const View& view, std::span<const RankState> earlier, std::span<const RankState> later,
        Duration hang_timeout)
      : team_(team), view_(view), hang_timeout_(hang_timeout), ranks_(team.ranks()), graph_(team.ranks()) {
    for (const RankState& state : later) ranks_[state.rank].state = &state;
    for (const RankState& state : earlier) {
      Rank& rank = ranks_[state.rank];
      rank.unmoved = rank.state != nullptr && rank.state->mark == state.mark;
      rank.was_busy = state.busy;
    }
  }

  std::vector<Notice> verdicts() {
    std::map<std::uint64_t, std::vector<Seat>> groups;
    bool knows_waits = false;
    for (const Rank& rank : ranks_) {
      if (rank.state == nullptr) continue;
      knows_waits = knows_waits || rank.state->peer != kNoPeer;
      for (const GroupState& group : rank.state->groups) {
        groups[group.id].push_back({rank.state->rank, &group});
        knows_waits = knows_waits || group.entered > 0;
      }
    }
    if (!knows_waits) {
      judge_steps();
      return notices_;
    }
    for (const auto& [id, seats] : groups) add_group(seats);
    if (!notices_.empty()) return notices_;
    add_peers();
    judge_graph();
    return notices_;
  }

 private:
  struct Rank {
    const RankState* state = nullptr;
    bool unmoved = false;
    bool was_busy = false;
    bool long_awaited = false;
    std::string_view awaited_in;
  };

  [[nodiscard]] const RankState& state(int rank) const { return *ranks_[rank].state; }
  [[nodiscard]] bool has_ended(int rank) const {
    if (ranks_[rank].state != nullptr) return state(rank).ended;
    return team_.host_of(rank) != kNobody && view_.record(team_.host_of(rank)).standing == Standing::kLeft;
  }
  [[nodiscard]] bool is_still(int rank) const {
    return ranks_[rank].unmoved && state(rank).instrumented && !state(rank).ended && !state(rank).stopped;
  }
  [[nodiscard]] bool waits(int rank) const { return is_still(rank) && state(rank).is_waiting(); }
  [[nodiscard]] bool waited_long(int rank) const { return state(rank).still >= hang_timeout_; }
  [[nodiscard]] bool is_overdue(int rank) const {
    return is_still(rank) && !state(rank).paused && state(rank).still >= state(rank).patience;
  }
  [[nodiscard]] bool all_overdue(const std::vector<int>& ranks) const {
    return !ranks.empty() && std::ranges::all_of(ranks, [&](int rank) { return is_overdue(rank); });
  }
  [[nodiscard]] std::vector<int> running() const {
    std::vector<int> found;
    for (int rank = 0; rank < team_.ranks(); ++rank) {
      if (!has_ended(rank)) found.push_back(rank);
    }
    return found;
  }

  // One notice for each host among `culprits`; without culprits, one that names nobody.
  void tell(State verdict, const std::vector<int>& culprits, const std::vector<int>& victims,
            std::string_view operation) {
    std::map<Position, std::vector<int>> by_host;
    for (const int rank : culprits) by_host[team_.host_of(rank)].push_back(rank);
    if (culprits.empty() || by_host.size() > kMostHostsNamed) by_host = {{kNobody, {}}};
    const std::string waiting = shorten(format_ranges(victims), kLongestRankList);
    for (auto& [host, ranks] : by_host) {
      ranks.resize(std::min(ranks.size(), kMostRanksInNotice));
      const bool by_victim = ranks.empty() || verdict == State::kExited;
      if (by_victim && victims.empty() && culprits.empty()) continue;
      const RankState& anchor = state(!by_victim        ? ranks.front()
                                      : victims.empty() ? culprits.front()
                                                        : victims.front());
      notices_.push_back(notice_of({.state = verdict,
                                    .host = host,
                                    .ranks = ranks,
                                    .duration = anchor.still,
                                    .waiting = waiting,
                                    .operation = std::string(operation),
                                    .detail = by_victim ? "" : anchor.detail},
                                   anchor));
    }
  }

  void tell_idlers(const std::vector<int>& idlers, const std::vector<int>& victims) {
    if (std::ranges::none_of(idlers, [&](int rank) { return is_overdue(rank); })) return;
    std::map<State, std::vector<int>> verdicts;
    for (const int rank : idlers) {
      const RankState& idler = state(rank);
      const bool may_be_working = (idler.busy || ranks_[rank].was_busy) &&
                                  idler.still < std::max(kPatiencesOfBusyStall * idler.patience, kLongestBusyStall);
      verdicts[may_be_working ? State::kStalled : State::kHung].push_back(rank);
    }
    for (const auto& [verdict, ranks] : verdicts) tell(verdict, ranks, victims, ranks_[ranks.front()].awaited_in);
  }

  // With step counters alone, those who are ahead are taken to wait for those who are behind.
  void judge_steps() {
    const std::vector<int> all = running();
    const auto can_tell = [&](int rank) { return is_still(rank) && !state(rank).paused && waited_long(rank); };
    if (all.size() < 2 || !std::ranges::all_of(all, can_tell)) return;
    const int last = std::ranges::min(all, {}, [&](int rank) { return state(rank).steps; });
    std::vector<int> behind;
    std::vector<int> ahead;
    for (const int rank : all) (state(rank).steps == state(last).steps ? behind : ahead).push_back(rank);
    // If most are behind, they may well be waiting too, in a step that a few got through.
    if (behind.size() <= ahead.size()) {
      tell_idlers(behind, ahead);
    } else if (all_overdue(all)) {
      tell(State::kStalled, {}, all, {});
    }
  }

  // Members that entered different operations at one sequence number. The largest party is taken to be right.
  void compare_operations(const std::vector<Seat>& inside) {
    std::map<std::string_view, std::vector<int>> parties;
    for (const auto& [rank, group] : inside) {
      if (group->entered == group->finished + 1 && !group->operation.empty() && waited_long(rank)) {
        parties[group->operation].push_back(rank);
      }
    }
    if (parties.size() < 2) return;
    const auto& [usual, most] =
        *std::ranges::max_element(parties, {}, [](const auto& party) { return party.second.size(); });
    std::vector<int> odd;
    bool is_tie = false;
    for (const auto& [operation, ranks] : parties) {
      if (operation == usual) continue;
      odd.insert(odd.end(), ranks.begin(), ranks.end());
      is_tie = is_tie || ranks.size() == most.size();
    }
    if (is_tie) odd.insert(odd.end(), most.begin(), most.end());
    std::ranges::sort(odd);
    tell(State::kMismatch, odd, is_tie ? std::vector<int>() : most, usual);
  }

  void add_wait(Vertex waiter, int awaited, bool is_long, std::string_view operation) {
    graph_.add_wait(waiter, awaited);
    if (!is_long) return;
    ranks_[awaited].long_awaited = true;
    ranks_[awaited].awaited_in = operation;
  }

  void add_collective(std::uint64_t sequence, const std::vector<Seat>& inside, const std::vector<Seat>& seats) {
    compare_operations(inside);
    const GroupState& group = *inside.front().group;
    const Vertex vertex = graph_.add_group();
    std::vector<int> waiters;
    for (const Seat& seat : inside) {
      graph_.add_wait(seat.rank, vertex);
      waiters.push_back(seat.rank);
    }
    std::vector<int> absent;
    for (const Seat& seat : seats) {
      if (seat.group->entered < sequence) absent.push_back(seat.rank);
    }
    // How far the ranks of a departed host got is not known, so they count only when nobody else is absent.
    const bool all_seen = std::cmp_equal(seats.size(), group.size);
    if (absent.empty() && !all_seen) {
      for (int rank = group.first; rank < team_.ranks() && group.is_known_member(rank);
           rank += std::min(group.stride, team_.ranks())) {
        if (ranks_[rank].state == nullptr) absent.push_back(rank);
      }
    }
    const bool is_long = std::ranges::any_of(waiters, [&](int rank) { return waited_long(rank); });
    for (const int rank : absent) add_wait(vertex, rank, is_long, group.operation);
    if (absent.empty() && all_seen && all_overdue(waiters) && stuck_.empty()) {
      stuck_ = waiters;
      stuck_in_ = group.operation;
    }
  }

  void add_group(const std::vector<Seat>& seats) {
    std::map<std::uint64_t, std::vector<Seat>> by_sequence;
    for (const Seat& seat : seats) {
      if (seat.group->is_inside() && waits(seat.rank)) by_sequence[seat.group->finished + 1].push_back(seat);
    }
    for (const auto& [sequence, inside] : by_sequence) add_collective(sequence, inside, seats);
  }

  void add_peers() {
    std::vector<int> for_anybody;
    for (int rank = 0; rank < team_.ranks(); ++rank) {
      if (!waits(rank) || state(rank).peer == kNoPeer) continue;
      const int peer = state(rank).peer;
      if (peer == kAnyPeer) {
        for_anybody.push_back(rank);
      } else if (!waits(peer) || state(peer).peer != rank || state(peer).sending == state(rank).sending) {
        add_wait(rank, peer, waited_long(rank), state(rank).sending ? "send" : "recv");
      } else if (stuck_.empty() && all_overdue({rank, peer})) {
        stuck_ = {rank, peer};
        stuck_in_ = "send";
      }
    }
    // Whom these wait for is known only when the whole job stands still: for those who could still act.
    const std::vector<int> all = running();
    if (for_anybody.empty() || !std::ranges::all_of(all, [&](int rank) { return is_still(rank); })) return;
    const bool is_long = std::ranges::any_of(for_anybody, [&](int rank) { return waited_long(rank); });
    const Vertex anybody = graph_.add_group();
    for (const int rank : for_anybody) graph_.add_wait(rank, anybody);
    bool all_wait = true;
    for (const int rank : all) {
      if (waits(rank)) continue;
      add_wait(anybody, rank, is_long, ranks_[rank].awaited_in);
      all_wait = false;
    }
    if (all_wait && stuck_.empty() && all_overdue(all)) stuck_ = all;
  }

  void judge_graph() {
    const Blame blame = graph_.blame();
    const std::vector<int> victims(blame.victims.begin(), blame.victims.end());
    std::vector<int> idlers;
    std::vector<int> exited;
    for (const Vertex end : blame.ends) {
      const int rank = static_cast<int>(end);
      if (!ranks_[rank].long_awaited) continue;
      if (has_ended(rank)) {
        exited.push_back(rank);
      } else if (is_still(rank) && !waits(rank) && !state(rank).paused) {
        idlers.push_back(rank);
      }
    }
    tell_idlers(idlers, victims);
    if (!exited.empty() && std::ranges::any_of(victims, [&](int rank) { return is_overdue(rank); })) {
      tell(State::kExited, exited, victims, ranks_[exited.front()].awaited_in);
    }
    for (const std::vector<Vertex>& cycle : blame.cycles) {
      const std::vector<int> ranks(cycle.begin(), cycle.end());
      if (all_overdue(ranks) && notices_.size() < kMostHostsNamed) tell(State::kMismatch, ranks, victims, {});
    }
    if (notices_.empty() && !stuck_.empty()) tell(State::kStuck, {}, stuck_, stuck_in_);
  }

  const Team& team_;
  const View& view_;
  Duration hang_timeout_;
  std::vector<Rank> ranks_;
  WaitGraph graph_;
  std::vector<int> stuck_;  // in a collective that lacks nobody
  std::string_view stuck_in_;
  std::vector<Notice> notices_;
};

}  // namespace

Notice notice_of(Alert alert, const RankState& anchor) {
  const std::uint64_t subject = net::mix(net::mix(alert.host) ^ anchor.rank);
  return {.id = net::mix(net::mix(subject ^ anchor.mark) ^ static_cast<std::uint64_t>(alert.state)),
          .anchor = anchor.rank,
          .mark = anchor.mark,
          .alert = std::move(alert)};
}

std::vector<Notice> judge_waits(const Team& team, const View& view, std::span<const RankState> earlier,
                                std::span<const RankState> later, Duration hang_timeout) {
  return Judge(team, view, earlier, later, hang_timeout).verdicts();
}

}  // namespace faultline::detector
