// HCCL never logs a global rank, and a launcher names some processes by pid alone. This works the ranks out.
#include <algorithm>
#include <set>

#include "diagnose/situation/identity.h"

namespace faultline::analysis {
namespace {

// Whether the numbers of this group can be the global ones: it is as large as the job, and nothing contradicts it.
bool numbers_the_world(const Job& job, GroupId id) {
  const Group& group = job.groups[id];
  if (id != kWorld && (!job.size_is_known || group.size != job.world().size)) return false;
  return std::all_of(group.by_rank.begin(), group.by_rank.end(), [&](const auto& member) {
    const Process& process = job.processes[member.second];
    const auto holder = job.world().by_rank.find(member.first);
    if (process.rank) return process.rank == member.first;
    if (holder == job.world().by_rank.end() || holder->second == member.second) return true;
    const Process& other = job.processes[holder->second];
    return (!other.machine || !process.machine || other.machine == process.machine) && other.members.empty();
  });
}

// Communicators are made at first use, so the largest may be only one of several tensor groups.
void rank_by_largest_group(Job& job) {
  std::map<int, ProcessId> claims;
  for (GroupId group = 0; group < job.groups.size(); ++group) {
    if (!numbers_the_world(job, group)) continue;
    for (const auto& [rank, id] : job.groups[group].by_rank) {
      if (claims.try_emplace(rank, id).first->second != id &&
          job.processes[id].members.empty() == job.processes[claims[rank]].members.empty())
        return;
    }
  }
  for (GroupId group = 0; group < job.groups.size(); ++group) {
    if (!numbers_the_world(job, group)) continue;
    for (const auto& [rank, id] : job.groups[group].by_rank)
      job.processes[id].rank = job.processes[id].rank.value_or(rank);
  }
}

bool was_named_by_launcher(const Process& process) {
  return std::any_of(process.lives.begin(), process.lives.end(), [](const Life* life) {
    return !life->launcher && (life->change == Change::kToldToStop || life->change == Change::kExited);
  });
}

// The processes of one launcher, as far as they can be told from the others.
class Siblings {
 public:
  Siblings(Job& job, const std::vector<ProcessId>& ids) {
    for (const ProcessId id : ids) all_.push_back(&job.processes[id]);
  }

  // A rank is the block's first plus the process's number on its machine.
  void rank_by_offset(std::optional<int> Process::* number) {
    const std::optional<int> first = first_rank(number);
    for (Process* process : all_) {
      const bool is_worker = process->local_rank || !process->memberships.empty() || !process->waits.empty();
      if (first && is_worker && !process->rank && process->*number && *(process->*number) < kMaxRanks - *first) {
        process->rank = *first + *(process->*number);
      }
    }
  }

  // With its summary cut off, the launcher gives only a local rank, which one rank in its log may fit.
  void rank_by_fit() {
    constexpr int kUsualRanksOfAMachine = 8;
    if (first_rank(&Process::local_rank) || all_.size() > 16 * kUsualRanksOfAMachine) return;
    for (Process* process : all_) {
      if (process->rank || !process->local_rank || !process->pid) continue;
      const auto fits = [&](const Process* other) {
        return other->rank && !other->pid && *other->rank % kUsualRanksOfAMachine == process->local_rank;
      };
      if (std::count_if(all_.begin(), all_.end(), fits) == 1)
        process->rank = (*std::find_if(all_.begin(), all_.end(), fits))->rank;
    }
  }

  // The pids that the launcher stopped, against the ranks that have no pid. Both rise with the local rank.
  void rank_by_elimination(const Job& job) {
    const std::optional<int> first = first_rank(&Process::local_rank);
    std::vector<Process*> unranked;
    std::set<int> taken;
    for (Process* process : all_) {
      if (process->pid && was_named_by_launcher(*process) && !process->rank) unranked.push_back(process);
      if (process->pid && process->rank) taken.insert(*process->rank);
    }
    if (!first || unranked.empty() || taken.empty()) return;
    std::sort(unranked.begin(), unranked.end(), [](const Process* a, const Process* b) { return a->pid < b->pid; });
    const int end = *first + static_cast<int>(taken.size() + unranked.size());
    // A rank that left quietly is named by nobody, and would shift all the others.
    if (*taken.rbegin() >= end || (job.size_is_known && *job.world().size % (end - *first) != 0) || end > kMaxRanks)
      return;
    const auto named_in_full =
        std::find_if(all_.begin(), all_.end(), [](const Process* one) { return one->rank && one->local_rank; });
    for (int rank = *first; Process * process : unranked) {
      while (taken.contains(rank)) ++rank;
      process->rank = rank++;
      if (process->host.empty()) process->host = (*named_in_full)->host;
    }
  }

 private:
  [[nodiscard]] std::optional<int> first_rank(std::optional<int> Process::* number) const {
    std::set<int> firsts;
    for (const Process* process : all_) {
      if (process->rank && process->*number) firsts.insert(*process->rank - *(process->*number));
    }
    return firsts.size() == 1 && *firsts.begin() >= 0 ? std::optional(*firsts.begin()) : std::nullopt;
  }

  std::vector<Process*> all_;
};

// Several launchers may write to one file. Each starts its workers in a row, so their pids are near that of the one
// whose rank it gave.
std::vector<std::vector<ProcessId>> part_by_launcher(const Job& job, const std::vector<ProcessId>& ids) {
  constexpr int kNearPid = 1000;
  std::map<int, int> first_rank_by_pid;
  for (const ProcessId id : ids) {
    const Process& one = job.processes[id];
    if (one.rank && one.local_rank && one.pid) first_rank_by_pid.emplace(*one.pid, *one.rank - *one.local_rank);
  }
  std::map<int, std::vector<ProcessId>> by_first_rank;
  for (const ProcessId id : ids) {
    const Process& one = job.processes[id];
    if (!one.pid) continue;
    const auto first = first_rank_by_pid.lower_bound(*one.pid - kNearPid);
    auto end = first;
    while (end != first_rank_by_pid.end() && end->first - kNearPid < *one.pid && end->second == first->second) ++end;
    const bool is_shared = end != first_rank_by_pid.end() && end->first - kNearPid < *one.pid;
    if (one.rank && one.local_rank) {
      by_first_rank[*one.rank - *one.local_rank].push_back(id);
    } else if (end != first && !is_shared) {
      by_first_rank[first->second].push_back(id);
    }
  }
  if (by_first_rank.size() < 2) return {ids};
  std::vector<std::vector<ProcessId>> sets;
  for (auto& [first, set] : by_first_rank) sets.push_back(std::move(set));
  return sets;
}

// Where every rank has lines, a pid that only its launcher names is one of them, even if nothing tells which.
void drop_second_names(Job& job) {
  const auto is_bare_pid = [](const Process& one) {
    return one.pid && !one.rank && !one.local_rank && one.memberships.empty() && one.events.empty() &&
           one.waits.empty() && one.progress.empty() && was_named_by_launcher(one) &&
           std::ranges::all_of(one.lives, [](const Life* life) { return life->change == Change::kToldToStop; });
  };
  const auto bare = std::ranges::count_if(job.processes, is_bare_pid);
  const auto without_pid =
      std::ranges::count_if(job.processes, [](const Process& one) { return one.rank && !one.pid; });
  if (bare == 0 || bare > without_pid || std::ssize(job.world().by_rank) != job.world().size) return;
  std::erase_if(job.processes, is_bare_pid);
  assign_machines(job);
  gather_groups(job);
}

// By node; for loose files by file.
std::vector<std::vector<ProcessId>> sets_of_siblings(const Job& job) {
  std::map<std::tuple<std::string_view, std::string_view, std::optional<int>>, std::vector<ProcessId>> by_area;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    by_area[{process.node, process.node.empty() ? process.file : "",
             process.node.empty() ? process.task : std::nullopt}]
        .push_back(id);
  }
  std::vector<std::vector<ProcessId>> sets;
  for (auto& [area, ids] : by_area) sets.push_back(std::move(ids));
  return sets;
}

// Under mpirun or srun without a second launcher, a task is a rank.
void rank_by_task(Job& job) {
  std::map<int, const Process*> tasks;
  for (const Process& process : job.processes) {
    if (!process.task) continue;
    // Its standard output and error may be two files.
    const Process* twin = tasks.try_emplace(*process.task, &process).first->second;
    const bool is_two = twin != &process && (twin->file == process.file || twin->node != process.node ||
                                             (twin->pid && process.pid && twin->pid != process.pid));
    const bool has_launcher =
        process.local_rank || std::any_of(process.lives.begin(), process.lives.end(), [](const Life* life) {
          return life->launcher && life->change == Change::kStarted;
        });
    if (has_launcher || is_two || (process.rank && process.rank != process.task)) return;
  }
  const bool any_launcher = std::any_of(job.processes.begin(), job.processes.end(),
                                        [](const Process& p) { return p.local_rank.has_value(); });
  for (Process& process : job.processes) {
    if (process.task && !any_launcher) process.rank = process.task;
  }
}

// With one launcher and no sign of another machine, its numbers are most likely the ranks.
void rank_by_lone_launcher(Job& job) {
  const auto tells_more = [](const Process& one) { return one.rank || one.task || !one.memberships.empty(); };
  if (job.machines.size() > 1 || std::ranges::any_of(job.processes, tells_more)) return;
  std::set<int> numbers;
  for (const Process& process : job.processes) {
    if (process.local_rank && !numbers.insert(*process.local_rank).second) return;
  }
  for (Process& process : job.processes) process.rank = process.local_rank;
  job.ranks_are_assumed = !numbers.empty();
}

void merge_equal_ranks(Job& job) {
  std::unordered_map<int, Process*> by_rank;
  bool merged = false;
  for (Process& process : job.processes) {
    if (!process.rank) continue;
    Process* first = by_rank.try_emplace(*process.rank, &process).first->second;
    if (first == &process || (!first->node.empty() && !process.node.empty() && first->node != process.node)) continue;
    merge_process(*first, process);
    merged = true;
  }
  if (merged) drop_merged(job);
  assign_machines(job);
  gather_groups(job);
}

std::size_t count_unranked(const Job& job) {
  return std::count_if(job.processes.begin(), job.processes.end(),
                       [](const Process& process) { return !process.rank; });
}

}  // namespace

void infer_ranks(Job& job) {
  const auto step = [&](const auto& infer) {
    const std::size_t unranked = count_unranked(job);
    infer();
    if (count_unranked(job) != unranked) merge_equal_ranks(job);
  };
  step([&] { rank_by_largest_group(job); });
  step([&] { rank_by_task(job); });
  step([&] {
    for (const std::vector<ProcessId>& ids : sets_of_siblings(job)) {
      Siblings siblings(job, ids);
      siblings.rank_by_fit();
      siblings.rank_by_offset(&Process::local_rank);
      siblings.rank_by_offset(&Process::logical_device);
    }
  });
  step([&] {
    for (const std::vector<ProcessId>& area : sets_of_siblings(job)) {
      for (const std::vector<ProcessId>& ids : part_by_launcher(job, area)) Siblings(job, ids).rank_by_elimination(job);
    }
  });
  step([&] { rank_by_lone_launcher(job); });
  drop_second_names(job);
}

}  // namespace faultline::analysis
