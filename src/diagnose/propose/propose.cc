#include "diagnose/propose/propose.h"

#include <algorithm>

namespace faultline::analysis {
namespace {

// A fault of this many ranks on most of the machines, or on many, is the job's, though some were stopped before they
// could print it.
constexpr std::size_t kStorm = 16;

}  // namespace

Hypotheses propose(const Situation& s) {
  Hypotheses all;
  for (const auto source : {propose_own_faults, propose_unknown_errors, propose_aftermath, propose_differences,
                            propose_paths, propose_stops, propose_silent_ends, propose_cycles, propose_laggards,
                            propose_missing_ends, propose_from_collection, propose_measurements, propose_endings}) {
    source(s, all);
  }
  return all;
}

void quote_wait(const Process& process, std::vector<const Quote*>& quotes) {
  constexpr std::size_t kMostLinesOfAWait = 3;
  for (const Waiting& waiting : process.waiting) {
    for (std::size_t i = 0; i < std::min(waiting.quotes.size(), kMostLinesOfAWait); ++i) {
      if (waiting.quotes[i]->file == waiting.quotes[0]->file) quotes.push_back(waiting.quotes[i]);
    }
  }
}

void Hypothesis::blame(const Job& job, std::vector<ProcessId> ids) {
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  at = ids;
  places.clear();
  // A server or launcher that repeats its workers' error is no further culprit.
  const auto is_worker = [&](ProcessId id) { return job.processes[id].is_worker(); };
  if (std::ranges::any_of(ids, is_worker)) std::erase_if(ids, std::not_fn(is_worker));
  std::map<MachineId, std::size_t> blamed_on;
  for (const ProcessId id : ids) {
    if (job.processes[id].machine) ++blamed_on[*job.processes[id].machine];
  }
  const bool all_have_logs = std::ranges::all_of(ids, [&](ProcessId id) { return job.processes[id].has_log; });
  const auto seen = std::ranges::count_if(job.processes, [](const Process& p) { return p.is_worker() && p.has_log; });
  const bool is_every_rank = std::ssize(ids) >= job.world().size.value_or(seen);
  const bool is_widespread =
      blamed_on.size() > 1 &&
      (std::ssize(ids) >= seen ||
       (event != nullptr && ids.size() >= kStorm && 2 * blamed_on.size() > std::min(job.machines.size(), kStorm)));
  if (ids.size() > 1 && all_have_logs && (is_every_rank || is_widespread)) {
    if (blamed_on.size() == 1) places.push_back(job.place_of_machine(blamed_on.begin()->first));
    return;
  }
  for (const auto& [machine, count] : blamed_on) {
    if (count > 1 && count == job.workers_on(machine).size()) places.push_back(job.place_of_machine(machine));
  }
  for (Place& place : job.places_of(ids)) {
    const bool names_something =
        place.rank || place.pid || !place.node.empty() || !place.address.empty() || place.device;
    if (names_something && (place.kind == PlaceKind::kRank || std::ranges::find(places, place) == places.end()))
      places.push_back(std::move(place));
  }
}

}  // namespace faultline::analysis
