#include "diagnose/decide/decide.h"

#include <algorithm>

#include "diagnose/decide/score.h"

namespace faultline::analysis {
namespace {

// Each costs a pass over all the job's events.
constexpr std::size_t kMostFollowedToNodes = 3;

// Only positive evidence makes a run healthy, and any failure that stands outweighs it.
Outcome outcome_of(std::span<const Story> stories) {
  for (const Outcome outcome : {Outcome::kFailed, Outcome::kDegraded, Outcome::kHealthy}) {
    if (std::ranges::count(stories, outcome, &Story::shows) > 0) return outcome;
  }
  return Outcome::kInconclusive;
}

bool can_explain(const Story& story, Outcome outcome) {
  if (outcome == Outcome::kFailed && story.shows == Outcome::kInconclusive) return story.kind < Kind::kNodeFault;
  // With no sign of a failure, these are no lead.
  const bool needs_failure =
      story.kind == Kind::kFault || story.kind == Kind::kAbsentNode || story.kind == Kind::kRebooted;
  return story.shows == outcome && !(outcome == Outcome::kInconclusive && needs_failure);
}

// The best first. Not by sorting: which came first is known of some pairs only, so the order need not be transitive.
void rank(const Situation& s, std::vector<Story>& stories) {
  for (auto next = stories.begin(); next != stories.end(); ++next) {
    const auto best =
        std::min_element(next, stories.end(), [&](const Story& a, const Story& b) { return beats(s, a, b); });
    std::rotate(next, best, best + 1);
  }
}

std::vector<Story> stories_standing(const Situation& s, const FailedInstances& failed) {
  Hypotheses hypotheses = propose(s);
  propose_instance_links(s, failed, hypotheses);
  std::vector<Story> stories = join(s, std::move(hypotheses));
  std::vector<Story> standing;
  std::ranges::copy_if(stories, std::back_inserter(standing),
                       [&](const Story& one) { return !is_vetoed(s, one, stories); });
  const Outcome outcome = outcome_of(standing);
  std::erase_if(standing, [&](const Story& story) { return !can_explain(story, outcome); });
  for (Story& story : standing) story.shows = outcome;
  rank(s, standing);
  const Grounds best = standing.front().grounds;
  const std::size_t most = s.backdrop.worst_of_nodes.root ? std::min(standing.size(), kMostFollowedToNodes) : 1;
  for (std::size_t i = 0; i < most && standing[i].grounds == best; ++i) explain_on_nodes(s, standing[i]);
  rank(s, standing);
  if (!standing.front().explanation) explain_on_nodes(s, standing.front());
  return standing;
}

std::optional<Phase> commonest_phase(const Job& job, const std::vector<ProcessId>& ids) {
  std::map<Phase, int> counts;
  for (const ProcessId id : ids) {
    if (const std::optional<Phase> phase = job.processes[id].waiting[0].phase) ++counts[*phase];
  }
  const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return most == counts.end() ? std::nullopt : std::optional(most->first);
}

void follow_the_waits(const Situation& s, Decision& decision) {
  const Job& job = s.job;
  const Story& story = decision.story;
  std::vector<ProcessId> waiting;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    if (story.is_at(id) || (process.waiting.empty() && process.stop == nullptr)) continue;
    (process.waiting.empty() ? decision.stopped : waiting).push_back(id);
    if (process.is_worker() && !std::ranges::binary_search(story.not_cleared, id)) decision.victims.push_back(id);
  }
  decision.waves = s.waits.graph.waves(story.at);
  std::vector<bool> is_reached(job.processes.size());
  for (std::vector<ProcessId>& wave : decision.waves) {
    std::erase_if(wave, [&](ProcessId id) { return id == s.waits.elsewhere || job.processes[id].waiting.empty(); });
    for (const ProcessId id : wave) is_reached[id] = true;
  }
  if (!decision.phase && !decision.waves.empty()) decision.phase = commonest_phase(job, decision.waves[0]);
  if (!decision.phase) decision.phase = commonest_phase(job, waiting);
  for (const Claim& claim : s.claims) {
    if (!decision.phase && std::ranges::any_of(claim.subjects, [&](ProcessId id) { return story.is_at(id); }))
      decision.phase = claim.fact->phase;
  }
  std::erase_if(waiting, [&](ProcessId id) { return is_reached[id]; });
  decision.waves.push_back(std::move(waiting));
}

}  // namespace

Decision decide(std::shared_ptr<const Situation> situation, const FailedInstances& failed) {
  const Situation& s = *situation;
  std::vector<Story> stories = stories_standing(s, failed);
  Decision decision{.situation = std::move(situation), .story = std::move(stories.front())};
  const Story& story = decision.story;
  decision.outcome = story.shows;
  // An error that no rule knows accuses nobody unless the job is seen to have failed.
  if (story.kind != Kind::kUnknownError || decision.outcome == Outcome::kFailed || story.is_led_by_node) {
    decision.category = story.category;
    decision.phase = story.phase;
    decision.culprits = story.places;
  }
  if (decision.outcome == Outcome::kFailed) follow_the_waits(s, decision);

  std::set<Doubt> doubts = doubts_about(s, story);
  const auto rival =
      std::find_if(stories.begin() + 1, stories.end(), [&](const Story& one) { return is_near_rival(s, story, one); });
  if (rival != stories.end()) {
    decision.rival = std::move(*rival);
    doubts.insert(Doubt::kRival);
  }
  if (!doubts.empty()) decision.doubt = *doubts.begin();
  const Confidence earned = !decision.doubt                     ? Confidence::kHigh
                            : *decision.doubt < kFirstMildDoubt ? Confidence::kLow
                                                                : Confidence::kMedium;
  decision.confidence = std::min(earned, story.at_most);
  return decision;
}

}  // namespace faultline::analysis
