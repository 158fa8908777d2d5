#include "diagnose/situation/peers.h"

#include <algorithm>

#include "base/strings.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

// "group_name_1" is not in "AllReduce_group_name_17", but is in "AllReduce_group_name_1RingExecutor".
bool tag_holds(std::string_view tag, std::string_view name) {
  const std::size_t at = name.empty() ? std::string_view::npos : tag.find(name);
  return at != std::string_view::npos && (at + name.size() == tag.size() || !is_digit(tag[at + name.size()]));
}

}  // namespace

PeerFinder::PeerFinder(Job& job) : job_(job) {
  const auto know_host = [&](std::string_view name, MachineId machine) {
    if (name.empty()) return;
    std::vector<MachineId>& machines = machines_by_host_[name];
    if (machines.size() < 2 && (machines.empty() || machines[0] != machine)) machines.push_back(machine);
  };
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    if (const std::string_view address = process.value_of(attribute::kDeviceAddress); !address.empty())
      by_device_address_.emplace(address, id);
    if (!process.machine) continue;
    if (const std::string_view address = process.value_of(attribute::kLocalAddress); !address.empty()) {
      by_local_address_.emplace(std::pair(*process.machine, address), id);
    }
    know_host(process.value_of(attribute::kHostAddress), *process.machine);
    know_host(process.host, *process.machine);
    // A communicator's id holds the address of its first rank's machine.
    for (const Membership& membership : process.memberships) {
      if (membership.rank != 0) continue;
      const Group& group = job.groups[membership.group];
      know_host(group.root_host.empty() && contains(group.name, "%") ? before(group.name, "%") : group.root_host,
                *process.machine);
    }
  }
}

std::optional<GroupId> PeerFinder::group_of(ProcessId writer, std::string_view name, std::string_view tag,
                                            std::optional<Phase> phase, std::optional<int> own_rank) const {
  if (name == kWholeJob) return kWorld;
  const std::vector<Membership>& own = job_.processes[writer].memberships;
  for (const Membership& membership : own) {
    const std::string_view known = job_.groups[membership.group].name;
    const std::string_view alias = membership.fact == nullptr ? std::string_view() : membership.fact->alias;
    if (name.empty() ? tag_holds(tag, known) || tag_holds(tag, alias) : name == known || name == alias)
      return membership.group;
  }
  if (!name.empty() || (phase == Phase::kExecution && tag.empty())) return std::nullopt;
  const Membership* best = nullptr;
  int fitting = 0;
  for (const Membership& membership : own) {
    const bool unfinished = membership.stage == Stage::kEntered || membership.stage == Stage::kFailed;
    if (membership.fact == nullptr || (phase == Phase::kInit) != unfinished ||
        (own_rank && membership.rank != own_rank))
      continue;
    best = &membership;
    ++fitting;
  }
  return fitting == 1 || (best != nullptr && phase == Phase::kInit) ? std::optional(best->group) : std::nullopt;
}

std::vector<ProcessId> PeerFinder::on_machine(MachineId machine, std::optional<int> device) const {
  std::vector<ProcessId> workers = job_.workers_on(machine);
  if (!device) return workers;
  for (const auto number : {&Process::physical_device, &Process::logical_device, &Process::local_rank}) {
    const auto found = std::find_if(workers.begin(), workers.end(), [&](ProcessId id) {
      const Process& process = job_.processes[id];
      return process.*number == device && (number == &Process::physical_device || !process.physical_device);
    });
    if (found != workers.end()) return {*found};
  }
  return {};
}

ProcessId PeerFinder::stranger(const Peer& peer) {
  const std::string_view address = peer.host.empty() ? peer.address : peer.host;
  const auto [entry, is_new] =
      strangers_.try_emplace({address, peer.device ? peer.device : peer.global_rank}, job_.processes.size());
  if (is_new)
    job_.processes.push_back(
        {.rank = peer.global_rank, .physical_device = peer.device, .address = address, .has_log = false});
  return entry->second;
}

std::vector<ProcessId> PeerFinder::find(ProcessId writer, const Peer& peer, std::optional<GroupId> group) {
  const auto member_of = [&](GroupId in, int rank) -> std::vector<ProcessId> {
    const auto found = job_.groups[in].by_rank.find(rank);
    return found == job_.groups[in].by_rank.end() ? std::vector<ProcessId>() : std::vector{found->second};
  };
  if (peer.global_rank) {
    std::vector<ProcessId> found = member_of(kWorld, *peer.global_rank);
    if (!found.empty() || (!peer.device && job_.size_is_known)) return found;
    if (!peer.device) return {stranger(peer)};
  }
  const std::optional<MachineId> own = job_.processes[writer].machine;
  if (const auto found = by_device_address_.find(peer.address); found != by_device_address_.end())
    return {found->second};
  if (const auto found = by_local_address_.find({own.value_or(0), peer.address});
      own && found != by_local_address_.end())
    return {found->second};
  if (peer.rank && group) {
    if (job_.groups[*group].size && peer.rank >= job_.groups[*group].size) return {};
    if (std::vector<ProcessId> found = member_of(*group, *peer.rank); !found.empty()) return found;
  }

  const auto hosts = machines_by_host_.find(peer.host);
  std::optional<MachineId> machine;
  if (hosts != machines_by_host_.end() && hosts->second.size() == 1) machine = hosts->second[0];
  if (peer.host.empty() && peer.address.empty() && peer.device) machine = own;
  if (machine && (peer.device || !peer.rank)) {
    if (std::vector<ProcessId> found = on_machine(*machine, peer.device); !found.empty()) return found;
  }
  // In a job of which only service logs are at hand, one communicator as large as the job is the usual case.
  if (peer.rank && !group && job_.processes[writer].members.empty()) {
    if (std::vector<ProcessId> found = member_of(kWorld, *peer.rank); !found.empty()) return found;
  }
  if (!machine && peer.device && job_.machines.size() <= 1 && !peer.host.empty() &&
      std::any_of(job_.groups.begin(), job_.groups.end(), [&](const Group& one) {
        return one.name.starts_with(peer.host + "%") && one.size == job_.world().size;
      })) {
    // The root's machine holds the first ranks, in the order of its devices.
    if (std::vector<ProcessId> found = member_of(kWorld, *peer.device); !found.empty()) return found;
  }
  if (peer.host.empty() && peer.address.empty()) return {};
  return {stranger(peer)};
}

}  // namespace faultline::analysis
