// Which of a process's errors, if any, is a fault of its own. Victims print errors too, before and after their
// timeouts, and healthy jobs print errors that they live through.
#include <algorithm>
#include <csignal>

#include "diagnose/situation/states.h"

namespace faultline::analysis {
namespace {

// The runtime reports a timeout as a failed kernel, a moment before the collective library says what it was.
constexpr Duration kSameReport = 45 * kSecond;
// Buffered output can come after a crash, so a few steps behind an error prove little.
constexpr std::int64_t kFewSteps = 3;
constexpr std::int64_t kManySteps = 150;

Weight weight_of(const Event& event, const Meaning& meaning) {
  const bool ended_process = event.captures.contains("raised") && meaning.severity == Severity::kError;
  if (meaning.severity != Severity::kFatal && !ended_process) return Weight::kSurvivable;
  if (meaning.vague) return meaning.category == Category::kProcessCrash ? Weight::kCrash : Weight::kVague;
  return event.rule == "python.exception" ? Weight::kException : Weight::kNamed;
}

class FaultSettler {
 public:
  FaultSettler(Job& job, const Meanings& meanings) : job_(job), meanings_(meanings) {
    for (const Process& process : job.processes) {
      job_failed_ |=
          process.exit != nullptr || std::any_of(process.waiting.begin(), process.waiting.end(),
                                                 [](const Waiting& w) { return w.end != WaitEnd::kStillWaiting; });
    }
  }

  void settle(ProcessId id) {
    Process& process = job_.processes[id];
    std::vector<Fault> faults;
    for (const Event* event : process.events) {
      const Meaning* meaning = meanings_.of(*event);
      if (meaning == nullptr || event->cleared || meaning->role == Role::kHarmless || is_past(id, *event)) continue;
      if (meaning->role == Role::kSymptom) {
        note_symptom(process, *event, *meaning);
        continue;
      }
      const Fault fault{event, meaning, weight_of(*event, *meaning)};
      if (meaning->category == Category::kScheduler && fault.weight != Weight::kSurvivable) {
        if (!job_.ended_from_outside || fault.weight > job_.ended_from_outside->weight) job_.ended_from_outside = fault;
      } else if (!is_victims_line(process, fault)) {
        faults.push_back(fault);
      }
    }
    for (const Fault& fault : faults) {
      if (!process.fault || is_better(fault, *process.fault)) process.fault = fault;
    }
    if (const std::optional<Fault> exit = fault_of_exit(process);
        exit && (!process.fault || exit->weight > process.fault->weight)) {
      process.fault = exit;
    }
  }

 private:
  static bool is_earlier(const Event& a, const Event& b) { return comes_before(a.quote, b.quote).value_or(false); }

  // One that can be survived counts only as the last thing that happened. One with a category says the most.
  void note_symptom(Process& process, const Event& event, const Meaning& meaning) const {
    if (meaning.severity == Severity::kWarning || (meaning.severity == Severity::kError && event.steps_after > 0))
      return;
    const auto worth = [](const Meaning& one) {
      return std::pair(one.severity == Severity::kFatal, one.category != Category::kUnknown);
    };
    const Meaning* known = process.symptom == nullptr ? nullptr : meanings_.of(*process.symptom);
    if (known == nullptr || worth(meaning) > worth(*known) ||
        (worth(meaning) == worth(*known) && is_earlier(event, *process.symptom)))
      process.symptom = &event;
  }

  // The weightier; then the one that leads to the other; then the first, since later errors are clean-up.
  static bool is_better(const Fault& a, const Fault& b) {
    if (a.weight != b.weight) return a.weight > b.weight;
    if (leads_to(a, b) != leads_to(b, a)) return leads_to(a, b);
    if (a.event->rule == b.event->rule && a.event->quote.time.has_value() != b.event->quote.time.has_value())
      return a.event->quote.time.has_value();
    return is_earlier(*a.event, *b.event);
  }

  [[nodiscard]] bool is_past(ProcessId id, const Event& event) const {
    const Process& process = job_.processes[id];
    const Quote& last = event.last ? *event.last : event.quote;
    const auto comes_later = [&](const Quote& other) { return comes_before(last, other).value_or(false); };
    const bool withdrawn = std::any_of(process.events.begin(), process.events.end(), [&](const Event* other) {
      return other->cleared && other->rule == event.rule && comes_later(other->last ? *other->last : other->quote);
    });
    if (withdrawn || event.steps_after >= kManySteps || was_outlived(job_, id, last)) return true;
    const bool failed_again = std::any_of(process.events.begin(), process.events.end(), [&](const Event* other) {
      return !other->rule.empty() && other->quote.file == last.file &&
             other->steps_after + kFewSteps <= event.steps_after;
    });
    if (event.steps_after >= kFewSteps && (failed_again || !job_failed_)) return true;
    if (job_failed_) return false;
    const bool after_finish = job_.finish != nullptr && comes_before(*job_.finish, last).value_or(false);
    const Meaning* meaning = meanings_.of(event);
    // A checkpoint that cannot be written after the last step is still a failure.
    if (job_.finish != nullptr) return !after_finish || meaning->role != Role::kCause || meaning->vague;
    const Member* farewell = process.farewell();
    return farewell != nullptr && last.time && farewell->quote.time > *last.time + 5 * kMinute;
  }

  // Whether this is only how its wait for others showed itself.
  static bool is_victims_line(const Process& process, const Fault& fault) {
    const bool saw_others_fail = std::any_of(
        process.accusations.begin(), process.accusations.end(),
        [](const Accusation* one) { return one->charge == Charge::kUnreachable || one->charge == Charge::kDifferent; });
    if (saw_others_fail && fault.weight == Weight::kVague) return true;
    const auto held_up = std::find_if(process.waiting.begin(), process.waiting.end(),
                                      [](const Waiting& one) { return one.end != WaitEnd::kStillWaiting; });
    if (held_up == process.waiting.end() || fault.weight == Weight::kSurvivable) return false;
    if (fault.weight == Weight::kNamed && fault.meaning->category == Category::kDeviceHardware) return false;
    // Such lines are of many processes, so their order means nothing.
    if (process.is_nameless()) return !fault.is_definite();
    const Quote& own = fault.event->quote;
    if (own.time && held_up->reported && *own.time < *held_up->reported - kSameReport) return false;
    if (fault.weight == Weight::kVague ||
        (fault.meaning->category == Category::kKernel && held_up->end == WaitEnd::kTimedOut))
      return true;
    const bool after_wait = std::any_of(held_up->quotes.begin(), held_up->quotes.end(), [&](const Quote* quote) {
      return comes_before(*quote, own).value_or(false) &&
             (quote->file == own.file || *own.time > *quote->time + kSecond || held_up->end == WaitEnd::kTimedOut);
    });
    // A setting, or memory for a connection, fails in the middle of the very call that then reports its peers gone.
    const bool in_failed_call =
        fault.weight == Weight::kNamed && held_up->end == WaitEnd::kPeerGone && fault.meaning->phase;
    return after_wait && !in_failed_call;
  }

  std::optional<Fault> fault_of_exit(const Process& process) {
    const Life* exit = process.exit;
    const bool held_up = std::any_of(process.waiting.begin(), process.waiting.end(),
                                     [](const Waiting& one) { return one.end != WaitEnd::kStillWaiting; });
    if (exit == nullptr || (held_up && !process.is_nameless())) return std::nullopt;
    // An abort is how a watchdog ends a victim, so it shows no more than an exit status does.
    const bool crashed = exit->signal && exit->signal != SIGABRT;
    const bool has_told_why =
        process.symptom != nullptr && meanings_.of(*process.symptom)->category != Category::kUnknown;
    if (!crashed && (process.exit_is_explained || held_up || has_told_why)) return std::nullopt;
    Event& event = job_.inferred_events.emplace_back(Event{.who = exit->who, .quote = exit->quote});
    event.rule = !crashed ? "process.exited" : exit->signal == SIGKILL ? "process.killed" : "process.crashed";
    event.captures["key"] = crashed        ? std::to_string(*exit->signal)
                            : exit->signal ? "SIGABRT"
                                           : fmt::format("status {}", *exit->status);
    const Meaning* meaning = meanings_.of(event);
    if (meaning == nullptr) return std::nullopt;
    return Fault{&event, meaning, crashed ? Weight::kCrash : Weight::kBareExit};
  }

  Job& job_;
  const Meanings& meanings_;
  bool job_failed_ = false;
};

}  // namespace

bool leads_to(const Fault& cause, const Fault& effect) {
  const Event& event = *effect.event;
  const auto code = event.captures.find("code");
  return std::any_of(cause.meaning->causes.begin(), cause.meaning->causes.end(), [&](const std::string& id) {
    return id == event.rule || (code != event.captures.end() && id == event.rule + ':' + code->second);
  });
}

void settle_faults(Job& job, const Meanings& meanings) {
  FaultSettler settler(job, meanings);
  for (ProcessId id = 0; id < job.processes.size(); ++id) settler.settle(id);
}

}  // namespace faultline::analysis
