// Joins a story with what the nodes' own logs say, by the rules' causes, place and time.
#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include "base/large_vector.h"
#include "diagnose/decide/story.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

void widen(std::optional<Time>& earliest, std::optional<Time> time) {
  if (time) earliest = std::min(earliest.value_or(*time), *time);
}

// When work stopped for it, on its own clock.
std::optional<Time> end_of_work(const Process& process) {
  std::optional<Time> end;
  if (process.fault && process.fault->weight > Weight::kSurvivable) end = process.fault->event->quote.time;
  if (process.exit != nullptr) widen(end, process.exit->quote.time);
  for (const Waiting& waiting : process.waiting) widen(end, waiting.began() ? waiting.began() : waiting.reported);
  return end;
}

Focus focus_of(const Situation& s, const Story& story) {
  const Job& job = s.job;
  Focus focus{.has_job = true,
              .failed = story.shows == Outcome::kFailed || story.shows == Outcome::kInconclusive,
              .culprits = story.places,
              .own_fault = story.event,
              .knowledge = &s.backdrop.knowledge};
  Moments stopped;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    const Place place = job.place_of(id);
    NodeSpan& span = focus.nodes[place.node];
    for (const Life* life : process.lives) {
      widen(span.job_began, life->quote.time);
      span.logs_end = std::max(span.logs_end, life->quote.time);
    }
    for (const Waiting& waiting : process.waiting) span.logs_end = std::max(span.logs_end, waiting.reported);
    widen(span.job_stopped, end_of_work(process));
    stopped.note(job.when(id, end_of_work(process)));
    if (const std::string_view bus = process.value_of(attribute::kBusId); !bus.empty() && place.device)
      focus.buses.push_back({place.node, *place.device, std::string(bus)});
  }
  // Work stopped at one moment on every node, though a culprit's own lines may not show it. Where its clock is not
  // aligned, its last line is all that tells.
  for (MachineId id = 0; id < job.machines.size(); ++id) {
    const Machine& machine = job.machines[id];
    if (const When first = stopped.first_on(job.clock_of(machine.processes.front())))
      focus.nodes[job.place_of_machine(id).node].job_stopped = first->reading() + machine.clock_offset.value_or(0);
  }
  // The instances of one service are taken to keep the same time.
  for (const Place& end : story.kind == Kind::kInstanceLink ? story.places : std::vector<Place>())
    focus.nodes[end.node] = {.job_stopped = story.rests_on.front()->time};
  for (auto& [node, span] : focus.nodes) {
    if (span.job_began) widen(span.job_began, span.job_stopped);
    if (span.logs_end) span.logs_end = std::max(span.logs_end, span.job_stopped);
  }
  for (const Attribute& one : s.backdrop.nodes.attributes) {
    if (one.key == "state.bus-id" && one.who.device)
      focus.buses.push_back({one.quote.node.str(), *one.who.device, one.value});
  }
  return focus;
}

std::vector<Occurrence> all_occurrences(const Situation& s) {
  const Job& job = s.job;
  std::vector<Occurrence> occurrences = node_occurrences(s.backdrop);
  // A kernel log pasted into a file of its own is of the job's machine, if the job has only one.
  for (Occurrence& one : occurrences) {
    if (one.place.node.empty() && job.machines.size() == 1) one.place.node = job.place_of_machine(0).node;
  }
  std::size_t most = occurrences.size();
  for (const Process& process : job.processes) most += process.events.size() + 1;
  reserve_large(occurrences, most);
  // Lines without a prefix may be given to several processes.
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<const Event*> seen(most, &memory);
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    const Place place = job.place_of(id);
    const auto list = [&](const Event* event) {
      if (!seen.insert(event).second) return;
      const Meaning* meaning = s.backdrop.knowledge.unfilled_meaning(event->rule, event->captures);
      occurrences.push_back({event, meaning, place, event->quote.time, true});
    };
    std::ranges::for_each(process.events, list);
    if (process.fault) list(process.fault->event);
  }
  return occurrences;
}

// The ranks on the device or node at which a fault from the node's logs lies.
std::vector<Place> struck_by(const Job& job, const Finding& root) {
  std::vector<Place> places = root.where;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Place own = job.place_of(id);
    const bool is_struck = std::ranges::any_of(root.where, [&](const Place& place) {
      return place.node == own.node &&
             ((place.pid && place.pid == own.pid) || (place.device && place.device == own.device));
    });
    if (!is_struck || !own.rank) continue;
    std::erase_if(places, [&](const Place& place) { return place.kind != PlaceKind::kRank || !place.rank; });
    if (std::ranges::find(places, own) == places.end()) places.push_back(own);
  }
  return places;
}

}  // namespace

void explain_on_nodes(const Situation& s, Story& story) {
  if (!s.has_job()) {
    story.explanation = std::make_shared<const Explanation>(s.backdrop.worst_of_nodes);
    return;
  }
  const std::vector<Occurrence> occurrences = all_occurrences(s);
  story.explanation = std::make_shared<const Explanation>(explain_faults(occurrences, focus_of(s, story)));
  const Explanation& explanation = *story.explanation;
  if (!explanation.root || occurrences[*explanation.root].in_job || explanation.tie < Tie::kCoincident ||
      story.kind == Kind::kNodeFault || !story.instance.empty())
    return;

  const Finding& root = explanation.findings.front();
  std::vector<Place> struck = struck_by(s.job, root);
  const bool narrows = story.kind == Kind::kInstanceLink ||
                       std::ranges::any_of(struck, [](const Place& place) { return place.rank.has_value(); });
  if (story.places.empty() || story.category == Category::kRemote || (story.places.size() > 1 && narrows))
    story.places = std::move(struck);
  s.backdrop.collection.name_hosts(story.places);
  const bool was_a_lead = !story.doubts.empty() && *story.doubts.begin() < kFirstMildDoubt;
  story.doubts.clear();
  if (was_a_lead || story.kind == Kind::kInstanceLink || explanation.confidence != Confidence::kHigh)
    story.doubts.insert(story.shows == Outcome::kFailed ? Doubt::kLooseTie : Doubt::kHarmUnknown);
  story.is_led_by_node = true;
  story.category = root.category;
  story.grounds = Grounds::kStated;
  story.at_most = explanation.confidence;
  ++story.sources;
}

}  // namespace faultline::analysis
