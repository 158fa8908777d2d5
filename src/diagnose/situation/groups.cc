#include <algorithm>

#include "base/strings.h"
#include "diagnose/situation/identity.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

class GroupFinder {
 public:
  explicit GroupFinder(Job& job) : job_(job) {
    job.groups.assign(1, Group{.name = kWholeJob});
    by_key_[kWholeJob] = kWorld;
    for (const Process& process : job.processes) {
      for (const Member* member : process.members) {
        if (!member->alias.empty() && member->alias != member->group)
          id_by_name_.try_emplace(member->group, member->alias);
      }
    }
  }

  void add(ProcessId id) {
    Process& process = job_.processes[id];
    process.memberships.clear();
    own_ids_.clear();
    for (const Member* member : process.members) {
      if (!member->alias.empty()) own_ids_[member->group] = member->alias;
    }
    for (const Member* member : process.members) {
      Membership& membership = join(id, member->group, member->alias, member->rank, member->size);
      if (membership.fact == nullptr ||
          (member->stage != Stage::kLeft && member->quote.time < membership.fact->quote.time))
        membership.fact = member;
      membership.stage = std::max(membership.stage, member->stage);
      if (member->joined) membership.joined = member->joined;
      Group& group = job_.groups[membership.group];
      if (group.root_host.empty()) group.root_host = member->root_host;
      if (!member->global_ranks.empty()) group.global_ranks = &member->global_ranks;
    }
    for (const Wait* wait : process.waits) {
      if (!wait->group.empty()) join(id, wait->group, {}, wait->rank, wait->size);
    }
    for (const Progress* progress : process.progress) {
      if (!progress->group.empty()) join(id, progress->group, {}, std::nullopt, std::nullopt);
    }
  }

 private:
  // A name may be used for several communicators, so the id decides wherever one is known.
  [[nodiscard]] std::string_view key_of(std::string_view name, std::string_view alias) const {
    if (!alias.empty()) return alias;
    if (const auto own = own_ids_.find(name); own != own_ids_.end()) return own->second;
    const auto known = id_by_name_.find(name);
    return known == id_by_name_.end() ? name : known->second;
  }

  Membership& join(ProcessId id, std::string_view name, std::string_view alias, std::optional<int> rank,
                   std::optional<int> size) {
    const std::string_view key = key_of(name, alias);
    const auto [entry, is_new] = by_key_.try_emplace(key, job_.groups.size());
    if (is_new) job_.groups.push_back({.name = name});
    Group& group = job_.groups[entry->second];
    if (name != key) group.name = name;
    if (!group.size && size > 0) group.size = size;
    std::vector<Membership>& memberships = job_.processes[id].memberships;
    auto own = std::find_if(memberships.begin(), memberships.end(),
                            [&](const Membership& m) { return m.group == entry->second; });
    if (own == memberships.end()) own = memberships.insert(own, {.group = entry->second});
    if (!own->rank && rank) {
      own->rank = rank;
      group.by_rank.try_emplace(*rank, id);
    }
    return *own;
  }

  Job& job_;
  std::unordered_map<std::string_view, GroupId> by_key_;
  std::unordered_map<std::string_view, std::string_view> id_by_name_;
  std::map<std::string_view, std::string_view> own_ids_;
};

// The global rank of each member, where the members that are known lie evenly apart, as in any tensor, data or
// pipeline group.
std::optional<std::pair<int, int>> first_and_stride(const Job& job, const Group& group) {
  std::vector<std::pair<int, int>> known;
  for (const auto& [rank, id] : group.by_rank) {
    if (const std::optional<int> global = job.processes[id].rank) known.emplace_back(rank, *global);
  }
  const bool same_numbers =
      std::all_of(known.begin(), known.end(), [](const auto& one) { return one.first == one.second; });
  if (same_numbers && job.size_is_known && group.size == job.world().size) return std::pair(0, 1);
  if (known.size() < 2) return std::nullopt;
  const std::int64_t stride = (known[1].second - known[0].second) / (known[1].first - known[0].first);
  const std::int64_t first = known[0].second - stride * known[0].first;
  const bool even = stride > 0 && first >= 0 && std::all_of(known.begin(), known.end(), [&](const auto& one) {
                      return one.second == first + stride * one.first;
                    });
  if (!even || first + stride * (*group.size - 1) >= kMaxRanks) return std::nullopt;
  return std::pair(static_cast<int>(first), static_cast<int>(stride));
}

void complete(Job& job, Group& group) {
  if (!group.size || static_cast<int>(group.by_rank.size()) >= *group.size) return;
  const bool listed = group.global_ranks != nullptr && static_cast<int>(group.global_ranks->size()) == *group.size;
  const auto pattern = listed ? std::nullopt : first_and_stride(job, group);
  for (int rank = 0; rank < *group.size && (listed || pattern); ++rank) {
    const auto member =
        job.world().by_rank.find(listed ? (*group.global_ranks)[rank] : pattern->first + pattern->second * rank);
    if (member != job.world().by_rank.end()) group.by_rank.try_emplace(rank, member->second);
    if (!listed && member == job.world().by_rank.end() && rank > static_cast<int>(job.processes.size())) break;
  }
}

// Launchers give each machine one block of consecutive ranks.
struct Block {
  MachineId machine = 0;
  int last = 0;
};

std::map<int, Block> blocks_by_first_rank(const Job& job) {
  int block_size = 0;
  const auto index_of = [](const Process& process) {
    return process.local_rank ? process.local_rank : process.logical_device;
  };
  std::map<int, Block> blocks;
  std::vector<int> with_known_start;
  for (MachineId machine = 0; machine < job.machines.size(); ++machine) {
    std::map<int, ProcessId> ranks;
    for (const ProcessId id : job.machines[machine].processes) {
      if (job.processes[id].rank) ranks.emplace(*job.processes[id].rank, id);
    }
    if (ranks.empty()) continue;
    int first = ranks.begin()->first;
    const int last = ranks.rbegin()->first;
    for (const auto& [rank, id] : ranks) {
      const std::optional<int> index = index_of(job.processes[id]);
      if (!index || *index > rank || rank - *index > first) continue;
      first = rank - *index;
      with_known_start.push_back(first);
      break;
    }
    constexpr int kMostRanksOfAMachine = 64;
    if (last - first >= kMostRanksOfAMachine) continue;
    block_size = std::max(block_size, last - first + 1);
    blocks.emplace(first, Block{machine, last});
  }
  for (const int first : with_known_start) {
    if (const auto block = blocks.find(first); block != blocks.end()) block->second.last = first + block_size - 1;
  }
  return blocks;
}

void place_on_machine(Job& job, ProcessId id, const std::map<int, Block>& blocks) {
  Process& process = job.processes[id];
  auto block = blocks.upper_bound(*process.rank);
  if (block == blocks.begin()) return;
  --block;
  if (*process.rank > block->second.last) return;
  if (!process.machine) {
    process.machine = block->second.machine;
    job.machines[*process.machine].processes.push_back(id);
  }
  if (process.physical_device || process.machine != block->second.machine) return;
  for (const ProcessId other : job.machines[*process.machine].processes) {
    const Process& sibling = job.processes[other];
    if (!sibling.rank || !sibling.physical_device || *sibling.physical_device + *process.rank < *sibling.rank) continue;
    process.physical_device = *sibling.physical_device + *process.rank - *sibling.rank;
    return;
  }
}

}  // namespace

void gather_groups(Job& job) {
  GroupFinder finder(job);
  int stated = 0;
  int least = 0;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    finder.add(id);
    const Process& process = job.processes[id];
    if (process.rank) least = std::max(least, *process.rank + 1);
    for (const Accusation* one : process.accusations) {
      for (const Peer& peer : one->subjects) {
        if (one->charge == Charge::kAbsent) least = std::max(least, peer.rank.value_or(0) + 1);
      }
    }
    for (const Wait* one : process.waits) {
      for (const Peer& peer : one->peers) least = std::max(least, peer.global_rank.value_or(-1) + 1);
    }
    for (const Attribute* one : process.attributes) {
      if (one->key == attribute::kWorldSize)
        stated = std::max(stated, std::min(to_int(one->value).value_or(0), kMaxRanks));
    }
  }
  for (const Group& group : job.groups) {
    stated = std::max(stated, group.size.value_or(0));
    if (group.global_ranks != nullptr)
      least = std::max(least, *std::max_element(group.global_ranks->begin(), group.global_ranks->end()) + 1);
  }
  job.size_is_known = stated > 0 && stated >= least;
  Group& world = job.groups[kWorld];
  if (std::max(stated, least) > 0) world.size = std::max(stated, least);
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    if (job.processes[id].rank) world.by_rank.try_emplace(*job.processes[id].rank, id);
  }
}

void add_missing_ranks(Job& job) {
  Group& world = job.groups[kWorld];
  // One stray number must not fill the memory with placeholders.
  const std::size_t most = job.size_is_known ? 1024 * (world.by_rank.size() + 16) : 16 * (world.by_rank.size() + 64);
  const bool all_workers_ranked = std::none_of(job.processes.begin(), job.processes.end(), [](const Process& process) {
    return !process.rank && !process.memberships.empty();
  });
  for (int rank = 0; all_workers_ranked && !world.by_rank.empty() && rank < world.size && world.by_rank.size() < most;
       ++rank) {
    if (world.by_rank.try_emplace(rank, job.processes.size()).second)
      job.processes.push_back({.rank = rank, .has_log = false});
  }
  const std::map<int, Block> blocks = blocks_by_first_rank(job);
  for (const auto& [rank, id] : world.by_rank) {
    if (job.processes[id].rank) place_on_machine(job, id, blocks);
  }
  for (GroupId group = kWorld + 1; group < job.groups.size(); ++group) complete(job, job.groups[group]);
}

}  // namespace faultline::analysis
