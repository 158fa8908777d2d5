#include "diagnose/situation/job.h"

#include <algorithm>

namespace faultline::analysis {

const Member* Process::farewell() const {
  const auto found =
      std::find_if(members.rbegin(), members.rend(), [](const Member* one) { return one->stage == Stage::kLeft; });
  return found == members.rend() ? nullptr : *found;
}

const Attribute* Process::attribute(std::string_view key) const {
  const auto found =
      std::find_if(attributes.begin(), attributes.end(), [&](const Attribute* one) { return one->key == key; });
  return found == attributes.end() ? nullptr : *found;
}

std::string_view Process::value_of(std::string_view key) const {
  const Attribute* found = attribute(key);
  return found == nullptr ? std::string_view() : found->value;
}

const Membership* Process::membership(GroupId group) const {
  const auto found =
      std::find_if(memberships.begin(), memberships.end(), [&](const Membership& one) { return one.group == group; });
  return found == memberships.end() ? nullptr : &*found;
}

Place Job::place_of_machine(MachineId id) const {
  const Machine& machine = machines[id];
  return {.kind = PlaceKind::kNode,
          .node = std::string(machine.node.empty() ? machine.host : machine.node),
          .host = std::string(machine.host)};
}

Place Job::place_of(ProcessId id) const {
  const Process& process = processes[id];
  Place place = process.machine ? place_of_machine(*process.machine) : Place{};
  place.address = process.address;
  place.device = process.physical_device ? process.physical_device : process.logical_device;
  if (process.is_nameless()) return place;
  place.rank = process.rank;
  place.pid = process.pid;
  place.kind = process.has_log || process.rank ? PlaceKind::kRank
               : place.device                  ? PlaceKind::kDevice
                                               : PlaceKind::kNode;
  return place;
}

std::vector<Place> Job::places_of(const std::vector<ProcessId>& ids) const {
  std::vector<Place> places;
  for (const ProcessId id : ids) places.push_back(place_of(id));
  std::stable_sort(places.begin(), places.end(), [](const Place& a, const Place& b) { return a.rank < b.rank; });
  return places;
}

std::vector<ProcessId> Job::workers_on(MachineId id) const {
  std::vector<ProcessId> workers = machines[id].processes;
  std::erase_if(workers, [&](ProcessId one) { return !processes[one].is_worker(); });
  return workers;
}

Time Job::aligned(ProcessId id, Time time) const {
  const std::optional<MachineId> machine = processes[id].machine;
  return time - (machine ? machines[*machine].clock_offset.value_or(0) : 0);
}

bool Job::share_a_clock(ProcessId a, ProcessId b) const {
  const std::optional<MachineId> one = processes[a].machine;
  const std::optional<MachineId> other = processes[b].machine;
  return one == other || (one && other && machines[*one].clock_offset && machines[*other].clock_offset);
}

}  // namespace faultline::analysis
