// What speaks for a run in which nothing failed: its finish, measurements, or only the place at which its logs stop.
#include <algorithm>

#include "diagnose/propose/propose.h"

namespace faultline::analysis {
namespace {

// Every member closed its groups, which a process that is stuck or killed cannot.
const Quote* orderly_end(const Job& job) {
  const Quote* last = nullptr;
  for (const Process& process : job.processes) {
    if (process.members.empty()) continue;
    if (process.farewell() == nullptr) return nullptr;
    last = &process.farewell()->quote;
  }
  return last;
}

Hypothesis finished(const Situation& s, const Quote& finish) {
  constexpr std::int64_t kUsualClosingLines = 150;
  const Job& job = s.job;
  Hypothesis found{.kind = Kind::kFinished, .shows = Outcome::kHealthy, .rests_on = {&finish}};
  if (!job.finish_is_stated || job.lines_after(finish) > kUsualClosingLines)
    found.doubts.insert(Doubt::kFinishInferred);
  for (const Process& process : job.processes) {
    if (!process.has_log && job.machines.size() > 1) found.doubts.insert(Doubt::kSomeLogsMissing);
    for (const Event* event : process.events) {
      const Meaning* meaning = s.meanings.of(*event);
      if (meaning == nullptr || (meaning->role == Role::kCause && meaning->severity == Severity::kFatal))
        found.doubts.insert(Doubt::kErrorsRemain);
    }
  }
  if (!s.backdrop.collection.absent.empty()) found.doubts.insert(Doubt::kSomeLogsMissing);
  return found;
}

Hypothesis logs_stop(const Job& job) {
  Hypothesis found{.kind = Kind::kLogsStop, .shows = Outcome::kInconclusive, .doubts = {Doubt::kNoFinish}};
  if (job.latest_step != nullptr) {
    const Quote* last = job.stream_of(job.latest_step->quote).last_line;
    found.rests_on = {last != nullptr ? last : &job.latest_step->quote, &job.latest_step->quote};
    return found;
  }
  for (const auto& [file, stream] : job.streams) {
    if (stream.last_line != nullptr && found.rests_on.size() < 3) found.rests_on.push_back(stream.last_line);
  }
  if (found.rests_on.empty()) found.kind = Kind::kNothing;
  found.doubts = {Doubt::kTooLittle};
  return found;
}

}  // namespace

void propose_endings(const Situation& s, Hypotheses& out) {
  const Job& job = s.job;
  const Quote* finish = job.finish.quote != nullptr ? job.finish.quote : orderly_end(job);
  out.push_back(finish != nullptr ? finished(s, *finish) : logs_stop(job));
  // Beside a job that got somewhere, a node's fault counts only if it can be tied to the job.
  const Explanation& of_nodes = s.backdrop.worst_of_nodes;
  if (!of_nodes.root || finish != nullptr || job.latest_step != nullptr) return;
  out.push_back({.kind = Kind::kNodeFault,
                 .grounds = Grounds::kStated,
                 .shows = Outcome::kInconclusive,
                 .category = of_nodes.findings.front().category,
                 .places = of_nodes.findings.front().where,
                 .doubts = {Doubt::kHarmUnknown},
                 .at_most = of_nodes.confidence});
}

void propose_measurements(const Situation& s, Hypotheses& out) {
  const std::optional<Verdict>& measured = s.performance.verdict;
  const auto is_harmless = [](const Finding& finding) { return finding.role == Role::kHarmless; };
  // Steady steps in a console log do not show how it ended.
  const bool is_all_there_is = !s.has_job() && std::ranges::all_of(s.backdrop.worst_of_nodes.findings, is_harmless);
  if (measured && (measured->outcome == Outcome::kDegraded || is_all_there_is)) {
    Hypothesis found{.kind = Kind::kMeasured,
                     .grounds = Grounds::kStated,
                     .shows = measured->outcome,
                     .category = measured->category,
                     .places = measured->culprits,
                     .at_most = measured->confidence};
    for (const Quote& quote : measured->evidence) found.rests_on.push_back(&quote);
    out.push_back(std::move(found));
  }

  // A sweep ran at another time than any job, so it leads only where there is none.
  if (s.has_job() || s.backdrop.worst_of_nodes.root) return;
  Hypothesis found{.kind = Kind::kProbed, .grounds = Grounds::kTraced, .shows = Outcome::kDegraded};
  for (const Probed& probed : s.backdrop.probed) {
    if (probed.cleared) continue;
    if (found.probed == nullptr) found.probed = &probed;
    for (const Place& place : probed.fault->where) {
      if (probed.blames() && std::ranges::count(found.places, place) == 0) found.places.push_back(place);
    }
  }
  if (found.probed == nullptr) return;
  found.category = category_of(*found.probed->fault);
  found.at_most = found.probed->fault->confidence;
  out.push_back(std::move(found));
}

}  // namespace faultline::analysis
