// Who exited by itself, who was stopped, and whose the lines without a prefix are.
#include <algorithm>
#include <csignal>

#include "diagnose/situation/endings.h"

namespace faultline::analysis {
namespace {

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
           meaning->scope != Scope::kJob && !(event->captures.contains(mark::kHandled) && event->steps_after > 0) &&
           !(clear_only && meaning->vague && meaning->category != Category::kProcessCrash);
  });
}

}  // namespace

void settle_exits(Job& job) {
  const Life* all_stopped = nullptr;
  for (const Process& process : job.processes) {
    const Life* stop =
        first_life(process, [](const Life& life) { return life.launcher && life.change == Change::kToldToStop; });
    if (stop != nullptr)
      (process.machine && stop->signal ? job.machines[*process.machine].launcher_stopped : all_stopped) = stop;
  }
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
    const Life* exit = first_life(
        process, [&](const Life& life) { return is_failing_exit(life) && !finished_anew_after(job, life.quote); });
    const bool is_clean_up = exit != nullptr && ((was_told && exit->signal == SIGKILL) || exit->signal == SIGTERM ||
                                                 (process.stop != nullptr && exit->signal == process.stop->signal));
    if (is_clean_up && process.stop == nullptr) process.stop = exit;
    process.exit = is_clean_up ? nullptr : exit;
    if (process.exit == nullptr) continue;
    const Life*& first = job.streams[{exit->quote.node, exit->quote.file}].first_exit;
    if (first == nullptr || exit->quote.line < first->quote.line) first = exit;
  }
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
    // Nor does a victim choose a status of its own.
    const auto chose_status = [](const Process* owner) { return is_chosen_status(*owner->exit); };
    if (!has_fault && !std::ranges::all_of(owners, chose_status)) std::erase_if(owners, chose_status);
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

}  // namespace faultline::analysis
