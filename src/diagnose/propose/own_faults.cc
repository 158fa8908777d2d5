// Errors that processes logged themselves and did not survive: those that a rule knows, those that none does, and
// those that only follow from a fault.
#include <algorithm>
#include <map>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {
namespace {

// Faults further apart than this are not one blow that struck several ranks.
constexpr Duration kSameBlow = 5 * kMinute;
// An error this near the end of its log, or before its writer's exit or wait, may be the reason. A stack can lie
// between.
constexpr std::int64_t kJustBefore = 12;
constexpr std::int64_t kClosingLines = 2;
constexpr std::int64_t kLongestMessage = 120;
constexpr std::int64_t kLongestLastWords = 400;

bool has(const Event& event, const char* mark) { return event.captures.contains(mark); }

// Also what a rule or the launcher says of whose fault it is.
Hypothesis from_event(const Situation& s, Kind kind, ProcessId writer, const Event& event,
                      const std::vector<ProcessId>& alike) {
  const Job& job = s.job;
  Hypothesis found{.kind = kind, .rests_on = {&event.quote}, .event = &event, .line = {writer, &event.quote}};
  const Meaning* meaning = s.meanings.of(event);
  found.category = meaning != nullptr ? meaning->category : Category::kUnknown;
  if (meaning != nullptr) found.phase = meaning->phase;
  found.blame(job, alike);
  // Lines without a prefix are folded into one event, however many ranks wrote them. A setting is no one rank's.
  const bool is_everybodys =
      !event.who.rank && !event.who.pid && !event.who.task &&
      (has(event, mark::kRaised) ? job.world().size > 1 && event.count >= job.world().size
                                 : found.category == Category::kConfig && event.count > std::max<int>(alike.size(), 1));
  if (is_everybodys || has(event, mark::kEveryRank) || (meaning != nullptr && meaning->scope == Scope::kJob))
    std::erase_if(found.places, [&](const Place& place) { return place.kind == PlaceKind::kRank || !is_everybodys; });
  if (const auto node = event.captures.find(mark::kNode); node != event.captures.end())
    found.places = {job.place_of_host(node->second)};
  return found;
}

class OwnFaults {
 public:
  explicit OwnFaults(const Situation& s) : s_(s), job_(s.job) {
    for (const Process& process : job_.processes) {
      if (process.stop == nullptr && process.fault && has(*process.fault->event, mark::kRaised))
        raised_unprompted_.insert(process.fault->event->captures);
      if (process.symptom != nullptr) symptoms_.emplace(process.symptom->rule, process.symptom);
    }
  }

  void propose(Hypotheses& out) const {
    std::map<std::pair<Grounds, Category>, std::vector<ProcessId>> by_kind;
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      const std::optional<Fault>& fault = job_.processes[id].fault;
      if (const auto grounds = fault ? grounds_of(id) : std::nullopt)
        by_kind[{*grounds, fault->meaning->category}].push_back(id);
    }
    for (const auto& [kind, ids] : by_kind) out.push_back(shared_by(ids, kind.first));
  }

 private:
  [[nodiscard]] const Fault& fault_of(ProcessId id) const { return *job_.processes[id].fault; }
  [[nodiscard]] Line line_of(ProcessId id) const { return {id, &fault_of(id).event->quote}; }

  // The launcher's signal can make a sibling crash; it cannot give it the culprit's own message.
  [[nodiscard]] bool may_be_of_its_stop(ProcessId id) const {
    return job_.processes[id].stop != nullptr && !raised_unprompted_.contains(fault_of(id).event->captures);
  }

  // Of an exception that was caught, and that no exit follows: how far its log goes on. Many programs catch one only to
  // log it and end, so a few lines mean little.
  [[nodiscard]] std::int64_t lines_since_caught(ProcessId id) const {
    const Event& event = *fault_of(id).event;
    const bool is_open = has(event, mark::kHandled) && job_.processes[id].exit == nullptr;
    return is_open ? job_.lines_after(last_quote(event)).value_or(0) : 0;
  }

  [[nodiscard]] std::optional<Grounds> grounds_of(ProcessId id) const {
    const Process& process = job_.processes[id];
    const Fault& fault = fault_of(id);
    if (fault.weight == Weight::kSurvivable) {
      // It counts if it is known to lead to something that this job then printed.
      const auto follows = [&](const auto& symptom) { return leads_to(*fault.meaning, *symptom.second); };
      if (std::ranges::any_of(symptoms_, follows)) return Grounds::kSuspected;
      const bool may_stop_a_job = fault.meaning->severity == Severity::kError && !fault.meaning->vague;
      return may_stop_a_job && !symptoms_.empty() ? std::optional(Grounds::kAftermath) : std::nullopt;
    }
    if (lines_since_caught(id) > kJustBefore) return Grounds::kSuspected;
    if (fault.is_definite()) return Grounds::kStated;
    if (fault.weight == Weight::kBareExit || may_be_of_its_stop(id)) return Grounds::kAftermath;
    const bool is_source = s_.waits.is_end(id) || (s_.waits.blame.victims.empty() && !s_.waits.marks[id].waits &&
                                                   (process.rank || has(*fault.event, mark::kRaised)));
    return is_source ? Grounds::kTraced : Grounds::kSuspected;
  }

  // Which of like faults to quote.
  [[nodiscard]] bool is_ahead(ProcessId a, ProcessId b) const {
    const auto standing = [&](ProcessId id) {
      const Process& process = job_.processes[id];
      const Weight weight = fault_of(id).weight;
      return std::tuple(process.waiting.empty(), process.stop == nullptr || weight == Weight::kNamed, weight,
                        s_.waits.is_end(id), process.rank.has_value());
    };
    const Duration lead = lapse(job_.when(line_of(a)), job_.when(line_of(b))).value_or(0);
    if (std::abs(lead) > kClearlyFirst) return lead > 0;
    const bool is_cause = leads_to(*fault_of(a).meaning, *fault_of(b).event);
    if (is_cause != leads_to(*fault_of(b).meaning, *fault_of(a).event)) return is_cause;
    if (standing(a) != standing(b)) return standing(a) > standing(b);
    return line_of(a).quote->file == line_of(b).quote->file && line_of(a).quote->line < line_of(b).quote->line;
  }

  [[nodiscard]] Hypothesis shared_by(std::vector<ProcessId> ids, Grounds grounds) const {
    const ProcessId first = *std::ranges::min_element(ids, [&](ProcessId a, ProcessId b) { return is_ahead(a, b); });
    const Process& process = job_.processes[first];
    const Fault& fault = fault_of(first);
    std::erase_if(ids, [&](ProcessId id) {
      const bool is_clean_up =
          may_be_of_its_stop(id) && process.stop == nullptr && fault_of(id).weight <= Weight::kCrash;
      return is_clean_up || lapse(job_.when(line_of(first)), job_.when(line_of(id))) > kSameBlow;
    });
    Hypothesis found = from_event(s_, Kind::kFault, first, *fault.event, ids);
    found.grounds = grounds;
    found.weight = fault.weight;
    if (fault.weight == Weight::kSurvivable || lines_since_caught(first) > kLongestMessage)
      found.shows = Outcome::kInconclusive;
    if (!found.phase && std::ranges::count(process.memberships, Stage::kFailed, &Membership::stage) > 0)
      found.phase = Phase::kInit;
    quote_related(process, found);
    for (std::size_t i = 0; i < std::min<std::size_t>(ids.size(), 3); ++i)
      found.rests_on.push_back(line_of(ids[i]).quote);
    note_doubts(first, found);
    return found;
  }

  // The process's other lines of the same trouble, such as the one with the vendor's code.
  void quote_related(const Process& process, Hypothesis& found) const {
    constexpr std::size_t kMostRelated = 3;
    for (const Event* event : process.events) {
      const Meaning* meaning = s_.meanings.of(*event);
      if (meaning != nullptr && meaning->role == Role::kCause && meaning->severity == Severity::kFatal &&
          event != found.event && event->steps_after <= found.event->steps_after &&
          found.rests_on.size() <= kMostRelated)
        found.rests_on.push_back(&event->quote);
    }
    if (process.exit != nullptr) found.rests_on.push_back(&process.exit->quote);
  }

  void note_doubts(ProcessId id, Hypothesis& found) const {
    const Process& process = job_.processes[id];
    const Fault& fault = fault_of(id);
    const Waiting* wait = process.failed_wait();
    if (fault.weight < Weight::kVague) found.doubts.insert(Doubt::kOnlyWhere);
    if (fault.weight <= Weight::kCrash) found.doubts.insert(Doubt::kNoReasonGiven);
    if (fault.weight == Weight::kException && !has(*fault.event, mark::kInCode))
      found.doubts.insert(Doubt::kMayBeEnvironment);
    if (lines_since_caught(id) > (s_.waits.is_end(id) ? kClosingLines : 0)) found.doubts.insert(Doubt::kWasHandled);
    if (wait != nullptr && wait->end == WaitEnd::kPeerGone && fault.meaning->category == Category::kKernel)
      found.doubts.insert(Doubt::kMayBeLostPeer);
    if (!fault.meaning->confirmed) found.doubts.insert(Doubt::kRuleUnconfirmed);
  }

  const Situation& s_;
  const Job& job_;
  std::map<std::string_view, const Event*> symptoms_;
  std::set<Captures> raised_unprompted_;
};

// Whether it came where a cause would: as the process's last word, or just before it began to wait.
bool fits(const Situation& s, ProcessId id, const Event& error) {
  const Job& job = s.job;
  const Process& process = job.processes[id];
  const Quote& quote = last_quote(error);
  const std::int64_t reach = has(error, mark::kFatal) ? kLongestLastWords : kJustBefore;
  const auto is_just_before = [&](const Quote& later) {
    return later.file == quote.file && later.line > quote.line && later.line - quote.line <= reach;
  };
  if (error.steps_after > 0) return false;
  if (const Waiting* wait = process.failed_wait()) {
    // The lines around a timeout's report are part of it.
    if (wait->end == WaitEnd::kTimedOut || error.source == Source::kCann) {
      return quote.time && wait->began() && std::abs(*quote.time - *wait->began()) < kMinute &&
             wait->reported > *quote.time + kMinute;
    }
    return std::ranges::all_of(process.waits, [&](const Wait* one) { return is_just_before(one->quote); });
  }
  const Life* exit = process.exit == nullptr && process.is_nameless() ? job.stream_of(quote).first_exit : process.exit;
  if (exit != nullptr && is_just_before(exit->quote)) return true;
  // Where ranks wait, an error of one that they do not wait for explains nothing.
  if (!s.waits.blame.victims.empty() && !s.waits.is_end(id) && !has(error, mark::kFatal)) return false;
  const auto is_told_later = [&](const Event* event) { return !event->rule.empty() && is_just_before(event->quote); };
  return job.lines_after(quote).value_or(error.source == Source::kCann ? 0 : reach + 1) <= reach ||
         (process.stop == nullptr && std::ranges::any_of(process.events, is_told_later));
}

}  // namespace

void propose_own_faults(const Situation& s, Hypotheses& out) { OwnFaults(s).propose(out); }

void propose_unknown_errors(const Situation& s, Hypotheses& out) {
  std::map<std::string_view, std::vector<ProcessId>> by_shape;
  for (ProcessId id = 0; id < s.job.processes.size(); ++id) {
    const Event* error = s.job.processes[id].unknown_error;
    const Life* stop = s.job.processes[id].stop;
    if (error == nullptr || !fits(s, id, *error)) continue;
    if (stop != nullptr && !(has(*error, mark::kFatal) && s.job.ended_from_outside &&
                             s.job.precedes({id, &error->quote}, s.job.stop_line).value_or(false)))
      continue;
    const auto shape = error->captures.find("template");
    by_shape[shape == error->captures.end() ? std::string_view() : shape->second].push_back(id);
  }
  // What few ranks print says the most.
  const auto worth = [&](const auto& entry) {
    const ProcessId id = entry.second[0];
    const Event& error = *s.job.processes[id].unknown_error;
    return std::tuple(has(error, mark::kFatal), s.waits.is_end(id), s.job.processes[id].exit != nullptr,
                      -std::ssize(entry.second), -error.quote.line);
  };
  if (by_shape.empty()) return;
  const std::vector<ProcessId>& ids = std::ranges::max_element(by_shape, {}, worth)->second;
  Hypothesis found = from_event(s, Kind::kUnknownError, ids[0], *s.job.processes[ids[0]].unknown_error, ids);
  found.grounds = Grounds::kSuspected;
  found.doubts = {Doubt::kNoRuleKnowsIt};
  // The line that announces the end often follows those that say why.
  for (const Event* event : s.job.processes[ids[0]].events) {
    const std::int64_t distance = last_quote(*found.event).line - last_quote(*event).line;
    if (event->rule.empty() && event->quote.file == found.event->quote.file && distance > 0 &&
        distance <= kJustBefore && found.rests_on.size() < 4)
      found.rests_on.push_back(&event->quote);
  }
  if (!has(*found.event, mark::kFatal)) found.shows = Outcome::kInconclusive;
  out.push_back(std::move(found));
}

void propose_aftermath(const Situation& s, Hypotheses& out) {
  const std::vector<Process>& processes = s.job.processes;
  const auto category_of = [&](ProcessId id) { return s.meanings.of(*processes[id].symptom)->category; };
  std::vector<ProcessId> ids;
  bool hung_up = false;
  for (ProcessId id = 0; id < processes.size(); ++id) {
    if (processes[id].symptom == nullptr) continue;
    ids.push_back(id);
    // Ranks that hung up on each other over a difference that they do not spell out.
    hung_up |= !s.job.anyone_timed_out && !processes[id].waiting.empty() &&
               processes[id].waiting[0].phase == Phase::kLinkSetup &&
               (category_of(id) == Category::kConfig || category_of(id) == Category::kCollectiveMismatch);
  }
  if (ids.empty()) return;
  // One with a category says more than a bare "it failed".
  const ProcessId first =
      *std::ranges::max_element(ids, {}, [&](ProcessId id) { return category_of(id) != Category::kUnknown; });
  const Event& symptom = *processes[first].symptom;
  // Most symptoms tell of a fault elsewhere, but a mistake in a call or a setting is the writer's own, and so is a
  // crash where nobody waited.
  const bool is_own = category_of(first) == Category::kUserCode || category_of(first) == Category::kConfig ||
                      (category_of(first) == Category::kProcessCrash && processes[first].exit != nullptr &&
                       s.waits.blame.victims.empty());
  std::vector<ProcessId> writers = ids;
  std::erase_if(writers, [&](ProcessId id) {
    return !is_own || s.meanings.of(*processes[id].symptom) != s.meanings.of(symptom);
  });
  Hypothesis found = from_event(s, hung_up ? Kind::kHungUpOnEachOther : Kind::kAftermath, first, symptom, writers);
  if (has(symptom, mark::kNode)) std::tie(found.grounds, found.weight) = std::pair(Grounds::kSuspected, Weight::kVague);
  if (hung_up) found.grounds = Grounds::kTraced;
  found.doubts = {Doubt::kOnlyAftermath};
  for (std::size_t i = 0; i < std::min<std::size_t>(ids.size(), 5); ++i)
    found.rests_on.push_back(&processes[ids[i]].symptom->quote);
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
