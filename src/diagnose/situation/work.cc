// How far the job got, and whether it finished.
#include <algorithm>

#include "diagnose/runs/clock_steps.h"
#include "diagnose/situation/endings.h"

namespace faultline::analysis {
namespace {

// Other ranks may print a last step or two after one has failed.
constexpr Duration kWentOnWorking = 45 * kSecond;
// The ranks of a job start within this time of each other, whatever their clocks say.
constexpr Duration kStartingTogether = 30 * kMinute;
// Summaries, uploads and epilogues follow a finish.
constexpr std::int64_t kMostClosingLines = 1000;

bool is_full(const Progress& progress) { return progress.steps > 0 && progress.step == progress.steps; }

// A bar is drawn once more after a message, a summary repeats the last step, and an evaluation may run to its end.
bool goes_on_after(const Stream& stream, const Quote& finish) {
  constexpr std::int64_t kRedrawnWithin = 2;
  const Progress* later = stream.last_step;
  return later != nullptr && later->quote.line > finish.line + kRedrawnWithin &&
         (!stream.all_steps || stream.all_steps != later->step);
}

bool is_last_word(const Job& job, const Line& finish, std::span<const Event* const> noise) {
  const Quote& quote = *finish.quote;
  if (goes_on_after(job.stream_of(quote), quote)) return false;
  if (lapse(job.when(finish), job.worked.last_on(job.clock_of(finish.writer))) > kWentOnWorking) return false;
  std::int64_t lines = job.lines_after(quote).value_or(0);
  for (const Event* event : noise) lines -= event->quote.line > quote.line ? event->count : 0;
  // What finishes near the start of a log is a part of the job, even if its later work is not recognised.
  return lines <= std::min(3 * quote.line, kMostClosingLines);
}

// Gives its latest step.
const Progress* note_steps(Job& job, ProcessId id) {
  const Progress* latest = nullptr;
  for (const Progress* progress : job.processes[id].progress) {
    if (!progress->group.empty()) continue;
    const Quote& quote = progress->quote;
    job.worked.note(job.when(id, quote.time));
    Stream& stream = job.streams[{quote.node, quote.file}];
    if (stream.last_step == nullptr || stream.last_step->quote.line < quote.line) stream.last_step = progress;
    if (progress->steps) stream.all_steps = progress->steps;
    if (latest == nullptr || job.precedes({id, &latest->quote}, {id, &quote}).value_or(latest->step < progress->step))
      latest = progress;
  }
  return latest;
}

}  // namespace

void settle_work(Job& job, std::span<const Tail> tails, const Meanings& meanings) {
  for (const Tail& tail : tails) job.streams[{tail.quote.node, tail.quote.file}].last_line = &tail.quote;
  std::vector<Line> full_counts;
  std::vector<Line> finishes;
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Event*>> noise;
  const auto worth = [](const Progress& step) { return std::pair(step.quote.time.has_value(), step.step); };
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    if (const Progress* latest = note_steps(job, id)) {
      if (job.latest_step == nullptr || worth(*latest) > worth(*job.latest_step)) job.latest_step = latest;
      if (is_full(*latest) && !latest->is_bar) full_counts.push_back({id, &latest->quote});
    }
    for (const Event* event : job.processes[id].events) {
      const Meaning* meaning = event->count > 1 ? meanings.of(*event) : nullptr;
      if (meaning != nullptr && meaning->role == Role::kHarmless)
        noise[{event->quote.node, event->quote.file}].push_back(event);
    }
    for (const Life* life : job.processes[id].lives) {
      const When when = job.when(id, life->quote.time);
      if (life->change == Change::kStarted) job.began.note(when);
      if (life->change == Change::kRecovered) job.recovered.note(when);
      if (life->change == Change::kFinished) finishes.push_back({id, &life->quote});
    }
  }
  for (const std::vector<Line>* candidates : {&full_counts, &finishes}) {
    for (const Line& line : *candidates) {
      if (!is_last_word(job, line, noise[{line.quote->node, line.quote->file}])) continue;
      job.finish = line;
      job.finish_is_stated = candidates == &finishes;
    }
  }
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const ClockId clock = job.clock_of(id);
    job.longest_work =
        std::max(job.longest_work, lapse(job.began.first_on(clock), job.worked.last_on(clock)).value_or(0));
  }
}

bool finished_anew_after(const Job& job, const Quote& quote) {
  const Quote* finish = job.finish.quote;
  const Progress* step = job.stream_of(quote).last_step;
  return finish != nullptr && step != nullptr && job.stream_of(*finish).last_step == step &&
         quote.line < step->quote.line && quote.line < finish->line;
}

bool was_outlived(const Job& job, const Line& line) {
  const When when = job.when(line);
  const ClockId clock = job.clock_of(line.writer);
  // Where clocks do not compare, the time since each machine's own start still does.
  const std::optional<Duration> age = lapse(job.began.last_on(clock), when);
  // A line just below the last step, and whole zones before it, is another logger's.
  const Progress* step = job.latest_step;
  const Duration ahead = lapse(when, job.worked.last_on(clock)).value_or(0) + kZoneStep / 6;
  if (step != nullptr && job.stream_of(*line.quote).last_step == step && step->quote.line < line.quote->line &&
      ahead > kZoneStep && ahead % kZoneStep <= kZoneStep / 6)
    return false;
  return finished_anew_after(job, *line.quote) || lapse(when, job.recovered.last_on(clock)) > -1 ||
         lapse(when, job.worked.last_on(clock)) > kWentOnWorking ||
         (age && std::max<Duration>(*age, 0) + kStartingTogether < job.longest_work);
}

}  // namespace faultline::analysis
