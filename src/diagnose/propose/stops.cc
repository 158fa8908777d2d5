// A job that was ended from outside, and the silence before that. A time limit is also how a silent hang ends.
#include <algorithm>

#include "diagnose/propose/propose.h"
#include "diagnose/runs/clock_steps.h"

namespace faultline::analysis {
namespace {

constexpr Duration kShortestSilence = kMinute;
constexpr int kPausesInASilence = 10;

// From the job's last stamped line to the stop. A scheduler needs its machines' clocks to agree, so its stamp compares
// with theirs, but for the zone.
std::optional<Duration> silence_before(const Job& job, Time stop, const Quote*& last) {
  if (job.latest_step == nullptr || !job.latest_step->quote.time) return std::nullopt;
  last = &job.latest_step->quote;
  const auto note = [&](const Quote& quote) {
    // Launchers answer the stop at once, and a stamp may lack its fraction.
    if (quote.time > last->time && *quote.time < stop - 2 * kSecond) last = &quote;
  };
  for (const Process& process : job.processes) {
    for (const Progress* progress : process.progress) note(progress->quote);
    for (const Life* life : process.lives) {
      if (life->change == Change::kActive) note(life->quote);
    }
  }
  return stop - *last->time;
}

}  // namespace

void propose_stops(const Situation& s, Hypotheses& out) {
  const Job& job = s.job;
  if (!job.ended_from_outside) return;
  const auto& [event, meaning, weight] = *job.ended_from_outside;
  Hypothesis stop{.kind = Kind::kStoppedFromOutside,
                  .grounds = weight >= Weight::kCrash ? Grounds::kStated : Grounds::kTraced,
                  .category = meaning->category,
                  .rests_on = {&event->quote},
                  .event = event,
                  .line = job.stop_line};
  if (stop.grounds != Grounds::kStated) stop.doubts.insert(Doubt::kWhoStoppedIt);
  if (!meaning->confirmed) stop.doubts.insert(Doubt::kRuleUnconfirmed);
  if (const auto node = event->captures.find(mark::kNode); node != event->captures.end()) {
    stop.places = {job.place_of_host(node->second)};
    return out.push_back(std::move(stop));
  }
  if (s.stood_still()) {
    out.push_back({.kind = Kind::kAllStuck,
                   .grounds = Grounds::kAftermath,
                   .category = Category::kHang,
                   .rests_on = stop.rests_on,
                   .doubts = {Doubt::kNobodyStandsOut}});
  }

  const Quote* last = nullptr;
  const std::optional<Duration> silence =
      event->quote.time ? silence_before(job, *event->quote.time, last) : std::nullopt;
  const std::optional<Duration> pause = silence ? job.latest_step->longest_pause : std::nullopt;
  const Duration usual = std::max(kShortestSilence, kPausesInASilence * pause.value_or(0));
  const bool may_be_a_zone = silence >= kZoneStep && *silence % kZoneStep <= 2 * pause.value_or(0) + 5 * kSecond;
  if (job.latest_step != nullptr) stop.rests_on.push_back(&job.latest_step->quote);
  // The scheduler takes minutes to notice a lost node, in which the job is silent too.
  if (meaning->scope == Scope::kNode) {
    stop.doubts.insert(Doubt::kWhichNode);
  } else if (pause && silence > usual && !may_be_a_zone && !s.stood_still()) {
    stop.kind = Kind::kSilentUntilStopped;
    stop.category = Category::kHang;
    stop.delay = *silence;
    stop.rests_on.insert(stop.rests_on.begin(), last);
    stop.doubts = {Doubt::kMayBeBuffered};
  } else if (!silence || *silence < 0 || *silence > usual) {
    stop.doubts.insert(Doubt::kMayHaveHung);
  }
  out.push_back(std::move(stop));
}

}  // namespace faultline::analysis
