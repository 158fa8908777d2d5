#include "diagnose/situation/states.h"

#include <algorithm>
#include <csignal>

namespace faultline::analysis {
namespace {

// Other ranks may print a last step or two after one has failed.
constexpr Duration kWentOnWorking = 45 * kSecond;

bool is_failing_exit(const Life& life) { return life.change == Change::kExited && (life.status > 0 || life.signal); }

const Life* first_life(const Process& process, const auto& fits) {
  const auto found =
      std::find_if(process.lives.begin(), process.lives.end(), [&](const Life* life) { return fits(*life); });
  return found == process.lives.end() ? nullptr : *found;
}

bool has_cause(const Process& process, const Meanings& meanings, bool clear_only) {
  return std::any_of(process.events.begin(), process.events.end(), [&](const Event* event) {
    const Meaning* meaning = meanings.of(*event);
    return meaning != nullptr && meaning->role == Role::kCause && meaning->severity != Severity::kWarning &&
           meaning->scope != Scope::kJob &&
           !(clear_only && meaning->vague && meaning->category != Category::kProcessCrash);
  });
}

void note_progress(Job& job, ProcessId id, const Quote*& full_count) {
  const Process& process = job.processes[id];
  std::optional<MachineId> machine = process.machine;
  const auto note_time = [&](const Quote& quote) {
    if (!quote.time) return;
    std::optional<Time>& own = machine ? job.machines[*machine].worked_until : job.worked_until;
    own = std::max(own, quote.time);
    if (machine && job.machines[*machine].clock_offset)
      job.worked_until = std::max(job.worked_until, std::optional(job.aligned(id, *quote.time)));
  };
  const Progress* latest = nullptr;
  for (const Progress* progress : process.progress) {
    if (!progress->group.empty()) continue;
    note_time(progress->quote);
    if (latest == nullptr || comes_before(latest->quote, progress->quote).value_or(latest->step < progress->step))
      latest = progress;
  }
  if (latest != nullptr && (job.latest_step == nullptr || latest->step > job.latest_step->step))
    job.latest_step = latest;
  if (latest != nullptr && latest->steps > 0 && latest->step == latest->steps) full_count = &latest->quote;
  for (const Life* life : process.lives) {
    if (life->change == Change::kRecovered && life->quote.time)
      job.recovered_at = std::max(job.recovered_at, std::optional(job.aligned(id, *life->quote.time)));
  }
  if (const Life* finish = first_life(process, [](const Life& life) { return life.change == Change::kFinished; })) {
    note_time(finish->quote);
    job.finish = &finish->quote;
  }
}

// A count that reaches its total may be of an epoch, a download or an evaluation.
bool is_the_last_word(const Job& job, const Quote& full_count, const Meanings& meanings) {
  const auto may_follow = [&](const Quote& other) { return !comes_before(other, full_count).value_or(false); };
  return std::none_of(job.processes.begin(), job.processes.end(), [&](const Process& process) {
    const auto is_later_wait = [&](const Wait* wait) {
      return wait->end != WaitEnd::kStillWaiting && may_follow(wait->quote);
    };
    const auto is_later_trouble = [&](const Event* event) {
      const Meaning* meaning = meanings.of(*event);
      return meaning != nullptr && meaning->role != Role::kHarmless && meaning->severity == Severity::kFatal &&
             may_follow(event->last ? *event->last : event->quote);
    };
    return std::any_of(process.waits.begin(), process.waits.end(), is_later_wait) ||
           std::any_of(process.events.begin(), process.events.end(), is_later_trouble);
  });
}

std::vector<Claim> claims_of(Job& job, PeerFinder& peers) {
  std::vector<Claim> claims;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    // A copy, since finding a peer may add a process.
    for (const Accusation* fact : std::vector(job.processes[id].accusations)) {
      Quote moment{
          .file = fact->quote.file, .line = fact->quote.line, .time = fact->when ? fact->when : fact->quote.time};
      if (was_outlived(job, id, moment)) continue;
      Claim claim{.fact = fact, .writer = id, .accuser = id};
      claim.group = peers.group_of(id, fact->group, fact->tag, fact->phase, std::nullopt);
      if (fact->accuser) {
        const std::vector<ProcessId> found = peers.find(id, *fact->accuser, claim.group);
        claim.accuser = found.size() == 1 ? std::optional(found[0]) : std::nullopt;
      }
      for (const Peer& subject : fact->subjects) {
        const std::vector<ProcessId> found = peers.find(id, subject, claim.group);
        claim.subjects.insert(claim.subjects.end(), found.begin(), found.end());
      }
      claims.push_back(std::move(claim));
    }
  }
  return claims;
}

}  // namespace

const Meaning* Meanings::of(const Event& event) const {
  const Meaning* meaning = knowledge_.unfilled_meaning(event.rule, event.captures);
  return meaning != nullptr && !meaning->imported ? meaning : nullptr;
}

Meaning Meanings::filled(const Event& event) const {
  return knowledge_.meaning(event.rule, event.captures).value_or(Meaning{});
}

std::optional<bool> comes_before(const Quote& a, const Quote& b) {
  const bool same_file = a.file == b.file && a.line > 0 && b.line > 0;
  // Within a file the times still outrank the order, since an error can be printed long after it happened.
  if (a.time && b.time && (!same_file || std::abs(*a.time - *b.time) > 30 * kSecond)) return *a.time < *b.time;
  return same_file ? std::optional(a.line < b.line) : std::nullopt;
}

bool was_outlived(const Job& job, ProcessId id, const Quote& quote) {
  const Process& process = job.processes[id];
  if (!quote.time) return false;
  if (job.recovered_at >= job.aligned(id, *quote.time)) return true;
  const Machine* machine = process.machine ? &job.machines[*process.machine] : nullptr;
  if (machine != nullptr && machine->worked_until > *quote.time + kWentOnWorking) return true;
  return (machine == nullptr || machine->clock_offset) &&
         job.worked_until > job.aligned(id, *quote.time) + kWentOnWorking;
}

// Older releases print a traceback with no rank before it; the launcher then says who it was that failed.
void attach_nameless_lines(Job& job, const Meanings& meanings) {
  const auto area_of = [](const Process& process) {
    return std::pair(process.node, process.node.empty() ? process.file : "");
  };
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Process*>> unexplained;
  for (Process& process : job.processes) {
    if (process.exit != nullptr && !process.is_nameless() && process.waits.empty() &&
        !has_cause(process, meanings, false)) {
      unexplained[{process.node, process.node.empty() ? std::string_view(process.exit->quote.file) : ""}].push_back(
          &process);
    }
  }
  for (Process& lines : job.processes) {
    const bool is_unowned =
        lines.has_log && !lines.rank && !lines.pid && !lines.local_rank && lines.memberships.empty();
    const auto found = unexplained.find(area_of(lines));
    if (!is_unowned || found == unexplained.end()) continue;
    std::vector<Process*> owners = found->second;
    std::erase_if(owners,
                  [&](const Process* owner) { return owner == &lines || (lines.task && owner->task != lines.task); });
    // Nobody prints a traceback on SIGKILL or SIGSEGV, so those are not its writers if there are others.
    const auto died_at_once = [](const Process* owner) {
      return owner->exit->signal && owner->exit->signal != SIGABRT;
    };
    if (!lines.waits.empty() || !std::all_of(owners.begin(), owners.end(), died_at_once))
      std::erase_if(owners, died_at_once);
    const bool has_fault = has_cause(lines, meanings, !lines.waits.empty());
    if (owners.empty() || (!has_fault && lines.waits.empty() && lines.accusations.empty())) continue;
    const auto commonest = std::max_element(lines.events.begin(), lines.events.end(),
                                            [](const Event* a, const Event* b) { return a->count < b->count; });
    if (has_fault && owners.size() > 1 &&
        (!lines.waits.empty() || (*commonest)->count < static_cast<std::int64_t>(owners.size()))) {
      // Which of them wrote what cannot be told.
      for (Process* owner : owners) owner->exit_is_explained = true;
      continue;
    }
    for (Process* owner : owners) {
      owner->events.insert(owner->events.begin(), lines.events.begin(), lines.events.end());
      if (!has_fault) owner->waits = lines.waits;
      owner->accusations.insert(owner->accusations.end(), lines.accusations.begin(), lines.accusations.end());
    }
    lines.events.clear();
    lines.accusations.clear();
    if (!has_fault) lines.waits.clear();
  }
}

void settle_lives(Job& job, const Meanings& meanings) {
  const Quote* full_count = nullptr;
  const Life* all_stopped = nullptr;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    note_progress(job, id, full_count);
    const Process& process = job.processes[id];
    const Life* stop =
        first_life(process, [](const Life& life) { return life.launcher && life.change == Change::kToldToStop; });
    if (stop != nullptr)
      (process.machine && stop->signal ? job.machines[*process.machine].launcher_stopped : all_stopped) = stop;
  }
  if (job.finish == nullptr && full_count != nullptr && is_the_last_word(job, *full_count, meanings))
    job.finish = full_count;
  // Where Slurm's tasks are launchers, their exit status only repeats that of a rank.
  const bool tasks_are_launchers = std::any_of(job.processes.begin(), job.processes.end(),
                                               [](const Process& one) { return one.local_rank.has_value(); });
  for (Process& process : job.processes) {
    std::erase_if(process.lives, [&](const Life* life) {
      const Who& who = life->who;
      const bool is_of_task = who.task && !who.pid && !who.rank && !who.local_rank && !life->launcher;
      return tasks_are_launchers && is_of_task &&
             (life->change == Change::kToldToStop || (life->change == Change::kExited && !life->signal));
    });
    process.stop =
        first_life(process, [](const Life& life) { return !life.launcher && life.change == Change::kToldToStop; });
    process.had_to_be_killed =
        first_life(process, [](const Life& life) { return life.change == Change::kHadToBeKilled; }) != nullptr;
    const bool was_told = process.stop != nullptr || all_stopped != nullptr ||
                          (process.machine && job.machines[*process.machine].launcher_stopped != nullptr);
    const Life* exit = first_life(process, is_failing_exit);
    const bool is_clean_up = exit != nullptr && ((was_told && exit->signal == SIGKILL) || exit->signal == SIGTERM ||
                                                 (process.stop != nullptr && exit->signal == process.stop->signal));
    if (is_clean_up && process.stop == nullptr) process.stop = exit;
    process.exit = is_clean_up ? nullptr : exit;
  }
}

std::vector<Claim> settle_states(Job& job, const Meanings& meanings) {
  settle_lives(job, meanings);
  attach_nameless_lines(job, meanings);
  PeerFinder peers(job);
  settle_waits(job, peers);
  std::vector<Claim> claims = claims_of(job, peers);
  settle_faults(job, meanings);
  return claims;
}

}  // namespace faultline::analysis
