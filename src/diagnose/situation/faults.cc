// Which of a process's errors still stand. Healthy jobs print errors that they live through, and victims print errors
// too, before and after their timeouts.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "diagnose/situation/endings.h"

namespace faultline::analysis {
namespace {

// The runtime reports a timeout as a failed kernel, a moment before the collective library says what it was.
constexpr Duration kSameReport = 45 * kSecond;
// When a wait began is worked out from its timeout, which is not always the one that was in force.
constexpr Duration kWellBefore = 5 * kMinute;
constexpr Duration kLongBefore = 30 * kMinute;
// Buffered output can come after a crash, so a few steps behind an error prove little.
constexpr std::int64_t kFewSteps = 3;
constexpr std::int64_t kManySteps = 150;
constexpr std::int64_t kManyLines = 30;

Weight weight_of(const Event& event, const Meaning& meaning) {
  const bool ended_process = event.captures.contains(mark::kRaised) && meaning.severity == Severity::kError;
  if (meaning.severity != Severity::kFatal && !ended_process) return Weight::kSurvivable;
  if (meaning.vague) return meaning.category == Category::kProcessCrash ? Weight::kCrash : Weight::kVague;
  return event.rule == "python.exception" ? Weight::kException : Weight::kNamed;
}

bool was_handled(const Event& event) { return event.captures.contains(mark::kHandled); }

class FaultSettler {
 public:
  FaultSettler(Job& job, const Meanings& meanings) : job_(job), meanings_(meanings) {
    for (ProcessId id = 0; id < job.processes.size(); ++id) {
      const Waiting* wait = job.processes[id].failed_wait();
      job_failed_ |= job.processes[id].exit != nullptr || wait != nullptr;
      if (wait != nullptr) waits_began_.note(job.when(id, wait->began()));
    }
    for (ProcessId id = 0; id < job.processes.size(); ++id) {
      for (const Event* event : job.processes[id].events) note_stop_from_outside(id, *event);
    }
  }

  void settle(ProcessId id) {
    Process& process = job_.processes[id];
    const auto consider = [&](const Fault& fault) {
      if (!process.fault || is_better(id, fault, *process.fault)) process.fault = fault;
    };
    for (const Event* event : process.events) {
      const Meaning* meaning = meanings_.of(*event);
      const bool is_fault = meaning != nullptr ? meaning->role != Role::kHarmless : event->rule.empty();
      if (!is_fault || event->cleared || was_survived(id, *event, meaning)) continue;
      if (meaning == nullptr) {
        note_unknown(id, *event);
      } else if (meaning->role == Role::kSymptom) {
        note_symptom(id, *event, *meaning);
      } else if (const Fault fault{event, meaning, weight_of(*event, *meaning)};
                 !is_from_outside(fault) && !follows_its_wait(id, fault) && !follows_the_stop(id, fault)) {
        consider(fault);
      }
    }
    const std::optional<Fault> exit = fault_of_exit(process);
    const bool says_more = exit && (!process.fault || exit->weight > process.fault->weight ||
                                    (exit->is_definite() && was_handled(*process.fault->event)));
    if (says_more && !follows_the_stop(id, *exit)) process.fault = exit;
  }

 private:
  static bool is_from_outside(const Fault& fault) {
    return fault.meaning->category == Category::kScheduler && fault.weight != Weight::kSurvivable;
  }

  [[nodiscard]] bool is_earlier(ProcessId id, const Quote& a, const Quote& b) const {
    return job_.precedes({id, &a}, {id, &b}).value_or(false);
  }

  void note_stop_from_outside(ProcessId id, const Event& event) {
    const Meaning* meaning = meanings_.of(event);
    if (meaning == nullptr || meaning->role != Role::kCause || event.cleared) return;
    const Fault fault{&event, meaning, weight_of(event, *meaning)};
    const auto worth = [](const Fault& one) {
      return std::tuple(one.weight, one.event->captures.contains(mark::kNode), one.event->quote.time.has_value());
    };
    if (!is_from_outside(fault) || was_survived(id, event, meaning)) return;
    if (job_.ended_from_outside && worth(fault) <= worth(*job_.ended_from_outside)) return;
    job_.ended_from_outside = fault;
    job_.stop_line = {id, &event.quote};
  }

  // The first that says that the process ends; failing that, the last.
  void note_unknown(ProcessId id, const Event& event) const {
    const Event*& known = job_.processes[id].unknown_error;
    const auto is_fatal = [](const Event& one) { return one.captures.contains(mark::kFatal); };
    if (known == nullptr || is_fatal(event) > is_fatal(*known) ||
        (!is_fatal(*known) && is_earlier(id, last_quote(*known), last_quote(event))))
      known = &event;
  }

  // One that can be survived counts only as the last thing that happened. One with a category says the most.
  void note_symptom(ProcessId id, const Event& event, const Meaning& meaning) const {
    const bool went_on = event.steps_after > 0 || (was_handled(event) && job_.lines_after(last_quote(event)) > 0);
    if (meaning.severity == Severity::kWarning || (meaning.severity == Severity::kError && went_on)) return;
    const auto worth = [](const Meaning& one) {
      return std::pair(one.severity == Severity::kFatal, one.category != Category::kUnknown);
    };
    const Event*& symptom = job_.processes[id].symptom;
    const Meaning* known = symptom == nullptr ? nullptr : meanings_.of(*symptom);
    if (known == nullptr || worth(meaning) > worth(*known) ||
        (worth(meaning) == worth(*known) && is_earlier(id, event.quote, symptom->quote)))
      symptom = &event;
  }

  // One that nothing caught; then the weightier; then the one that leads to the other; then the first, since later
  // errors are clean-up.
  [[nodiscard]] bool is_better(ProcessId id, const Fault& a, const Fault& b) const {
    const auto worth = [](const Fault& one) {
      return std::pair(one.weight > Weight::kSurvivable && !was_handled(*one.event), one.weight);
    };
    const bool is_cause = leads_to(*a.meaning, *b.event);
    if (worth(a) != worth(b)) return worth(a) > worth(b);
    if (is_cause != leads_to(*b.meaning, *a.event)) return is_cause;
    if (a.event->rule == b.event->rule && a.event->quote.time.has_value() != b.event->quote.time.has_value())
      return a.event->quote.time.has_value();
    return is_earlier(id, a.event->quote, b.event->quote);
  }

  // By the process's own lines: it withdrew the error, joined a group, or began to wait long after.
  [[nodiscard]] bool worked_on(ProcessId id, const Event& event) const {
    const Process& process = job_.processes[id];
    const Quote& last = last_quote(event);
    const auto withdraws = [&](const Event* other) {
      return other->cleared && other->rule == event.rule && is_earlier(id, last, last_quote(*other));
    };
    const auto joined_after = [&](const Member* member) {
      return member->stage == Stage::kJoined && is_earlier(id, last, member->quote);
    };
    const Waiting* wait = process.is_nameless() ? nullptr : process.failed_wait();
    return std::ranges::any_of(process.events, withdraws) || std::ranges::any_of(process.members, joined_after) ||
           (wait != nullptr && last.time && wait->began() > *last.time + kWellBefore) ||
           (wait != nullptr && wait->end == WaitEnd::kTimedOut && was_handled(event) &&
            wait->quotes[0]->file == last.file && last.line < wait->quotes[0]->line);
  }

  // A traceback has no stamp, but one that was caught follows the line with which it was logged.
  static Quote dated(const Process& process, const Event& event) {
    constexpr std::int64_t kLongestTraceback = 80;
    const Quote& last = last_quote(event);
    Quote moment{.node = last.node, .file = last.file, .line = last.line, .time = last.time};
    if (last.time || !was_handled(event)) return moment;
    for (const Event* other : process.events) {
      const Quote& line = last_quote(*other);
      if (line.file == last.file && line.line < last.line && last.line - line.line < kLongestTraceback)
        moment.time = std::max(moment.time, line.time);
    }
    return moment;
  }

  // With work that is not known as steps, while nobody died or waited yet.
  [[nodiscard]] bool log_went_on(const Line& line, const Event& event) const {
    const Quote& last = *line.quote;
    const Quote* end = job_.stream_of(last).last_line;
    if (end == nullptr || !last.time || end->line <= last.line + kManyLines || event.captures.contains(mark::kRaised) ||
        event.captures.contains(mark::kFatal))
      return false;
    return job_failed_ ? lapse(job_.when(line), waits_began_.first_on(job_.clock_of(line.writer))) > kLongBefore
                       : end->time > *last.time + kMinute;
  }

  [[nodiscard]] bool was_survived(ProcessId id, const Event& event, const Meaning* meaning) const {
    const Process& process = job_.processes[id];
    const Quote last = dated(process, event);
    if (event.steps_after >= (was_handled(event) ? 1 : kManySteps) || was_outlived(job_, {id, &last}) ||
        worked_on(id, event))
      return true;
    const auto is_later_failure = [&](const Event* other) {
      return !other->rule.empty() && other->quote.file == last.file &&
             other->steps_after + kFewSteps <= event.steps_after;
    };
    if (event.steps_after >= kFewSteps && (!job_failed_ || std::ranges::any_of(process.events, is_later_failure)))
      return true;
    if (log_went_on({id, &last}, event)) return true;
    if (job_failed_) return false;
    if (job_.finish.quote != nullptr) return is_excused_by_finish({id, &last}, event, meaning);
    const Member* farewell = process.farewell();
    return farewell != nullptr && last.time && farewell->quote.time > *last.time + kWellBefore;
  }

  [[nodiscard]] bool is_excused_by_finish(const Line& line, const Event& event, const Meaning* meaning) const {
    const bool is_cause = meaning != nullptr && meaning->role == Role::kCause && meaning->severity == Severity::kFatal;
    const bool is_uncaught = event.captures.contains(mark::kRaised) && !was_handled(event);
    // A batch script prints its closing line whatever became of the program.
    const bool ends_process = event.captures.contains(mark::kFatal) ||
                              (is_cause && (is_uncaught || meaning->category == Category::kProcessCrash));
    if (ends_process && event.steps_after == 0 && job_.lines_after(*line.quote)) return false;
    // A checkpoint that cannot be written after the last step is still a failure.
    const bool is_after = job_.precedes(job_.finish, line).value_or(!job_.finish_is_stated && !was_handled(event));
    const bool is_grave = job_.finish_is_stated ? is_cause && (!meaning->vague || is_uncaught)
                                                : meaning != nullptr && meaning->severity == Severity::kFatal;
    return !is_after || !is_grave;
  }

  // A process that is being stopped fails in all sorts of ways.
  [[nodiscard]] bool follows_the_stop(ProcessId id, const Fault& fault) const {
    return job_.ended_from_outside && job_.ended_from_outside->is_definite() && fault.weight < Weight::kNamed &&
           job_.precedes(job_.stop_line, {id, &fault.event->quote}).value_or(false);
  }

  // Whether this is only how its wait for others showed itself.
  [[nodiscard]] bool follows_its_wait(ProcessId id, const Fault& fault) const {
    const Process& process = job_.processes[id];
    const bool saw_others_fail = std::ranges::any_of(process.accusations, [](const Accusation* one) {
      return one->charge == Charge::kUnreachable || one->charge == Charge::kDifferent;
    });
    if (saw_others_fail && fault.weight == Weight::kVague) return true;
    const Waiting* wait = process.failed_wait();
    if (wait == nullptr || fault.weight == Weight::kSurvivable) return false;
    if (fault.weight == Weight::kNamed && fault.meaning->category == Category::kDeviceHardware) return false;
    const Quote& own = fault.event->quote;
    // Such lines are of many processes, so a later one may still be the first to fail.
    if (process.is_nameless()) {
      const auto is_later = [&](const Wait* one) { return is_earlier(id, own, one->quote); };
      return !fault.is_definite() &&
             !(fault.event->captures.contains(mark::kRaised) && std::ranges::all_of(process.waits, is_later));
    }
    if (own.time && wait->reported && *own.time < *wait->reported - kSameReport) return false;
    const bool timed_out = wait->end == WaitEnd::kTimedOut;
    if (fault.weight == Weight::kVague || (fault.meaning->category == Category::kKernel && timed_out)) return true;
    const bool after_wait = std::ranges::any_of(wait->quotes, [&](const Quote* quote) {
      return is_earlier(id, *quote, own) &&
             (quote->file == own.file || *own.time > *quote->time + kSecond || timed_out);
    });
    // A setting, or memory for a connection, fails in the middle of the very call that then reports its peers gone.
    const bool in_failed_call = fault.weight == Weight::kNamed && !timed_out && fault.meaning->phase;
    return after_wait && !in_failed_call;
  }

  std::optional<Fault> fault_of_exit(const Process& process) {
    const Life* exit = process.exit;
    const bool held_up = process.failed_wait() != nullptr;
    if (exit == nullptr || (held_up && !process.is_nameless())) return std::nullopt;
    // An abort is how a watchdog ends a victim, so it shows no more than an exit status does.
    const bool crashed = exit->signal && exit->signal != SIGABRT;
    const bool has_told_why =
        process.symptom != nullptr && meanings_.of(*process.symptom)->category != Category::kUnknown;
    if (!crashed && (process.exit_is_explained || held_up || has_told_why)) return std::nullopt;
    Event& event = job_.inferred_events.emplace_back(Event{.who = exit->who, .quote = exit->quote});
    event.rule = is_chosen_status(*exit)   ? "process.gave-up"
                 : !exit->signal           ? "process.exited"
                 : !crashed                ? "process.aborted"
                 : exit->signal == SIGKILL ? "process.killed"
                                           : "process.crashed";
    event.captures["key"] = exit->signal ? std::to_string(*exit->signal) : fmt::format("status {}", *exit->status);
    const Meaning* meaning = meanings_.of(event);
    if (meaning == nullptr) return std::nullopt;
    return Fault{&event, meaning, crashed ? Weight::kCrash : Weight::kBareExit};
  }

  Job& job_;
  const Meanings& meanings_;
  Moments waits_began_;
  bool job_failed_ = false;
};

}  // namespace

bool leads_to(const Meaning& cause, const Event& effect) {
  const auto code = effect.captures.find("code");
  return std::ranges::any_of(cause.causes, [&](const std::string& id) {
    return id == effect.rule || (code != effect.captures.end() && id == effect.rule + ':' + code->second);
  });
}

void settle_faults(Job& job, const Meanings& meanings) {
  FaultSettler settler(job, meanings);
  for (ProcessId id = 0; id < job.processes.size(); ++id) settler.settle(id);
}

}  // namespace faultline::analysis
