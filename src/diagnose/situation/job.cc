#include "diagnose/situation/job.h"

#include <algorithm>

#include "base/hosts.h"

namespace faultline::analysis {

const Member* Process::farewell() const {
  const auto found =
      std::find_if(members.rbegin(), members.rend(), [](const Member* one) { return one->stage == Stage::kLeft; });
  return found == members.rend() ? nullptr : *found;
}

const Waiting* Process::failed_wait() const {
  const auto found = std::ranges::find_if(waiting, &Waiting::gave_up);
  return found == waiting.end() ? nullptr : &*found;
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

Place Job::place_of_host(const std::string& name) const {
  const auto found = std::ranges::find_if(machines, [&](const Machine& machine) {
    return host_key(machine.host) == host_key(name) || host_key(machine.node) == host_key(name);
  });
  Place place = found == machines.end() ? Place{.node = name} : place_of_machine(found - machines.begin());
  if (place.host.empty()) place.host = name;
  return place;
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

Stream Job::stream_of(const Quote& quote) const {
  const auto found = streams.find({quote.node, quote.file});
  return found == streams.end() ? Stream() : found->second;
}

std::optional<std::int64_t> Job::lines_after(const Quote& quote) const {
  const Quote* last = stream_of(quote).last_line;
  return last == nullptr ? std::nullopt : std::optional(last->line - quote.line);
}

ClockId Job::clock_of(ProcessId id) const {
  constexpr ClockId kAligned = 0;
  constexpr ClockId kOfNoKnownMachine = 1;
  const std::optional<MachineId> machine = processes[id].machine;
  if (machines.size() <= 1 || (machine && machines[*machine].clock_offset)) return kAligned;
  return machine ? kOfNoKnownMachine + 1 + *machine : kOfNoKnownMachine;
}

When Job::when(ProcessId id, std::optional<Time> time) const {
  if (!time) return std::nullopt;
  const std::optional<MachineId> machine = processes[id].machine;
  return Moment(clock_of(id), *time - (machine ? machines[*machine].clock_offset.value_or(0) : 0));
}

std::optional<bool> Job::precedes(const Line& a, const Line& b) const {
  const Quote& one = *a.quote;
  const Quote& other = *b.quote;
  if (one.file == other.file && one.node == other.node && one.line > 0 && other.line > 0) return one.line < other.line;
  const std::optional<Duration> apart = lapse(when(a), when(b));
  return apart ? std::optional(*apart > 0) : std::nullopt;
}

}  // namespace faultline::analysis
