#include "diagnose/situation/wait_map.h"

#include <algorithm>
#include <set>

#include "base/strings.h"

namespace faultline::analysis {
namespace {

struct Waiter {
  ProcessId id = 0;
  const Waiting* waiting = nullptr;
};

class Builder {
 public:
  Builder(const Job& job, std::span<const Claim> claims)
      : job_(job),
        claims_(claims),
        map_{.graph = WaitGraph(job.processes.size() + 1),
             .elsewhere = static_cast<Vertex>(job.processes.size()),
             .marks = std::vector<WaitMap::Marks>(job.processes.size() + 1)} {}

  WaitMap build() && {
    read_roll_calls();
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      const Process& process = job_.processes[id];
      for (const Waiting& waiting : process.waiting) {
        // One that never joined is what the others wait for, even though it waits for the root in its turn.
        if (waiting.phase == Phase::kInit && map_.marks[id].roll_call != nullptr) continue;
        by_group_[{waiting.group, waiting.phase}].push_back({id, &waiting});
      }
    }
    for (auto& [key, waiters] : by_group_) set_late_ones_aside(waiters);
    for (const auto& [key, waiters] : by_group_) {
      for (const Waiter& waiter : waiters) map_.marks[waiter.id].waits = true;
    }
    for (const Claim& claim : claims_) add_claim(claim);
    for (const auto& [key, waiters] : by_group_) add_waits(key.first, waiters);
    map_.blame = map_.graph.blame();
    return std::move(map_);
  }

 private:
  void read_roll_calls() {
    std::map<GroupId, std::pair<const Claim*, std::set<int>>> present;
    for (const Claim& claim : claims_) {
      const Charge charge = claim.fact->charge;
      if (charge == Charge::kUnreachable && claim.fact->phase == Phase::kInit)
        map_.marks[claim.writer].cut_off = &claim;
      if (charge == Charge::kAbsent) {
        for (const ProcessId subject : claim.subjects) map_.marks[subject].roll_call = &claim;
      }
      if (charge != Charge::kPresent || !claim.group) continue;
      auto& [first, ranks] = present[*claim.group];
      if (first == nullptr) first = &claim;
      for (const Peer& peer : claim.fact->subjects) ranks.insert(peer.rank.value_or(-1));
    }
    for (const auto& [group, list] : present) {
      for (const auto& [rank, id] : job_.groups[group].by_rank) {
        if (!list.second.contains(rank) && id != list.first->writer) map_.marks[id].roll_call = list.first;
      }
    }
  }

  // A rank whose timeout came a whole timeout after the others' began to wait only when they had given up.
  void set_late_ones_aside(std::vector<Waiter>& waiters) {
    const auto is_timed = [](const Waiter& w) {
      return w.waiting->end == WaitEnd::kTimedOut && w.waiting->reported && w.waiting->timeout;
    };
    Moments reports;
    for (const Waiter& waiter : waiters) {
      if (is_timed(waiter)) reports.note(job_.when(waiter.id, waiter.waiting->reported));
    }
    std::map<ProcessId, Duration> late;
    for (const auto& [id, waiting] : waiters) {
      // Collectives of unknown groups may be one after the other, while a link's two ends are set up together.
      const bool is_same_wait = waiting->group || waiting->phase == Phase::kLinkSetup;
      if (!is_timed({id, waiting}) || !is_same_wait) continue;
      const Duration delay = *lapse(reports.first_on(job_.clock_of(id)), job_.when(id, waiting->reported));
      if (delay > *waiting->timeout / 20 * 19 && delay > 5 * kSecond) late[id] = delay;
    }
    if (late.size() * 2 > waiters.size()) return;
    for (const auto& [id, delay] : late) map_.marks[id].late = delay;
    std::erase_if(waiters, [&](const Waiter& waiter) { return late.contains(waiter.id); });
  }

  void add_named_wait(ProcessId waiter, ProcessId awaited) {
    map_.graph.add_wait(waiter, awaited);
    map_.marks[awaited].is_named = true;
  }

  [[nodiscard]] bool all_gone_for_good(const Claim& claim) const {
    return std::none_of(claim.subjects.begin(), claim.subjects.end(), [&](ProcessId id) {
      const Process& process = job_.processes[id];
      return !process.accusations.empty() || process.farewell() != nullptr;
    });
  }

  void add_claim(const Claim& claim) {
    const Charge charge = claim.fact->charge;
    if (!claim.accuser || claim.fact->phase == Phase::kInit) return;
    if (map_.marks[*claim.accuser].late) return;
    const bool all_gone = std::none_of(claim.subjects.begin(), claim.subjects.end(),
                                       [&](ProcessId id) { return was_alive(job_, id, claim); });
    const bool transfer_failed = charge == Charge::kUnreachable || charge == Charge::kCopyFailed;
    // A job that is ended before any timeout may leave nothing but the heartbeat's word.
    const bool only_sign =
        charge == Charge::kLost && !job_.anyone_timed_out && job_.finish.quote == nullptr && all_gone_for_good(claim);
    if (charge != Charge::kNoConnect && !(transfer_failed && all_gone) && !only_sign) return;
    for (const ProcessId subject : claim.subjects) {
      add_named_wait(*claim.accuser, subject);
      map_.marks[*claim.accuser].waits = true;
    }
  }

  // Whoever is not waiting: what a rank waits for when the members of its group cannot be told.
  Vertex anyone() {
    if (anyone_) return *anyone_;
    anyone_ = map_.graph.add_group();
    bool somebody = false;
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      if (map_.marks[id].waits || !job_.processes[id].is_worker()) continue;
      map_.graph.add_wait(*anyone_, id);
      somebody = true;
    }
    const auto workers =
        std::count_if(job_.processes.begin(), job_.processes.end(), [](const Process& p) { return p.is_worker(); });
    if (!somebody && (!job_.size_is_known || workers < job_.world().size))
      map_.graph.add_wait(*anyone_, map_.elsewhere);
    return *anyone_;
  }

  void add_waits(std::optional<GroupId> group, const std::vector<Waiter>& waiters) {
    std::vector<Waiter> in_collective;
    for (const Waiter& waiter : waiters) {
      const Waiting& waiting = *waiter.waiting;
      for (const ProcessId peer : waiting.peers) add_named_wait(waiter.id, peer);
      // A named peer is only a neighbour in the collective, which needs all its members. A link needs just two.
      const bool needs_all = group && waiting.phase != Phase::kLinkSetup && !is_point_to_point(waiting);
      if (group && (waiting.peers.empty() || needs_all)) {
        in_collective.push_back(waiter);
      } else if (waiting.peers.empty()) {
        map_.graph.add_wait(waiter.id, anyone());
      }
    }
    if (!in_collective.empty()) add_collective(*group, in_collective, waiters);
  }

  [[nodiscard]] std::optional<std::int64_t> finished_in(ProcessId id, GroupId group) const {
    for (const Progress* progress : job_.processes[id].progress) {
      if (progress->group == job_.groups[group].name) return progress->finished;
    }
    return std::nullopt;
  }

  // One vertex for each sequence number that is waited at. It waits for the members that have not got that far.
  void add_collective(GroupId id, const std::vector<Waiter>& waiters, const std::vector<Waiter>& all_inside) {
    const Group& group = job_.groups[id];
    std::map<std::int64_t, Vertex> by_sequence;
    for (const Waiter& waiter : waiters) {
      if (waiter.waiting->sequence) by_sequence.emplace(*waiter.waiting->sequence, 0);
    }
    if (by_sequence.empty()) by_sequence.emplace(0, 0);
    std::optional<Vertex> earlier;
    for (auto& [sequence, vertex] : by_sequence) {
      vertex = map_.graph.add_group();
      if (earlier) map_.graph.add_wait(vertex, *earlier);
      earlier = vertex;
    }
    const Vertex first = by_sequence.begin()->second;
    std::set<ProcessId> inside;
    for (const Waiter& waiter : all_inside) inside.insert(waiter.id);
    const bool has_roll_call = std::any_of(group.by_rank.begin(), group.by_rank.end(), [&](const auto& member) {
      return map_.marks[member.second].roll_call != nullptr;
    });

    bool anyone_absent = false;
    for (const auto& [rank, member] : group.by_rank) {
      if (inside.contains(member) || (has_roll_call && map_.marks[member].roll_call == nullptr)) continue;
      anyone_absent = true;
      const std::optional<std::int64_t> finished =
          waiters[0].waiting->sequence ? finished_in(member, id) : std::nullopt;
      const auto needed_by = finished ? by_sequence.upper_bound(*finished) : by_sequence.begin();
      if (needed_by != by_sequence.end()) map_.graph.add_wait(needed_by->second, member);
    }
    const bool all_known = group.size && (id != kWorld || job_.size_is_known) &&
                           std::max(group.by_rank.size(), inside.size()) >= static_cast<std::size_t>(*group.size);
    // A collective that some members have left behind lacked nobody, so unknown members hold up only the last.
    if (!all_known && !(anyone_absent && (id == kWorld || has_roll_call))) map_.graph.add_wait(*earlier, anyone());

    for (const Waiter& waiter : waiters) {
      const auto own = waiter.waiting->sequence ? by_sequence.find(*waiter.waiting->sequence) : by_sequence.begin();
      // With every member inside they all wait for each other, and only a comparison can set one apart.
      if (all_known && !anyone_absent) {
        map_.graph.add_wait(waiter.id, first);
        map_.graph.add_wait(first, waiter.id);
        continue;
      }
      map_.graph.add_wait(waiter.id, own->second);
      if (const auto next = std::next(own); next != by_sequence.end() && waiter.waiting->sequence)
        map_.graph.add_wait(next->second, waiter.id);
    }
  }

  const Job& job_;
  std::span<const Claim> claims_;
  WaitMap map_;
  std::map<std::pair<std::optional<GroupId>, std::optional<Phase>>, std::vector<Waiter>> by_group_;
  std::optional<Vertex> anyone_;
};

}  // namespace

bool WaitMap::is_end(Vertex vertex) const { return std::binary_search(blame.ends.begin(), blame.ends.end(), vertex); }

bool is_point_to_point(const Waiting& waiting) {
  return contains(waiting.operation, "send") || contains(waiting.operation, "recv");
}

bool was_alive(const Job& job, ProcessId subject, const Claim& claim) {
  const Process& process = job.processes[subject];
  if (process.fault && process.fault->is_definite()) return false;
  // A machine whose process has died refuses a connection; one that cannot be reached does not even do that.
  if (claim.fact->charge == Charge::kUnreachable && claim.fact->phase == Phase::kLinkSetup) return true;
  if (!process.has_log) return false;
  if (!process.waiting.empty() || !process.accusations.empty() || process.stop != nullptr || process.fault) return true;
  // Silence counts only if the job went on long enough for it to have timed out like the others.
  return claim.fact->charge == Charge::kUnreachable && !job.anyone_timed_out;
}

WaitMap map_waits(const Job& job, std::span<const Claim> claims) { return Builder(job, claims).build(); }

}  // namespace faultline::analysis
