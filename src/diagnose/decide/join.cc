#include <algorithm>

#include "diagnose/decide/story.h"

namespace faultline::analysis {
namespace {

// Each answers whether `root` takes `other` in, and if so amends `root` by what `other` adds.
using Joint = bool (*)(const Situation& s, Story& root, const Story& other);

bool is_silent_end(const Story& story) {
  return story.kind >= Kind::kRootUnreachable && story.kind <= Kind::kNeverArrived;
}
bool is_weak_fault(const Story& story) { return story.kind == Kind::kFault && story.weight <= Weight::kCrash; }
bool names_a_rank(const Story& story) {
  return std::ranges::any_of(story.places, [](const Place& p) { return p.rank.has_value(); });
}
bool names_a_node(const Story& story) { return !std::ranges::all_of(story.places, &std::string::empty, &Place::node); }
bool is_node_failure(const Situation& s) {
  return s.backdrop.collection.failure && s.backdrop.collection.failure->of_a_node;
}

std::vector<ProcessId> common_processes(const Story& a, const Story& b) {
  std::vector<ProcessId> common;
  std::ranges::set_intersection(a.at, b.at, std::back_inserter(common));
  return common;
}

// Lines without a prefix can be of any rank that writes to their log.
bool may_have_written(const Job& job, ProcessId id, const Story& story) {
  const Process& writer = job.processes[story.line.writer];
  const std::optional<MachineId> own = job.processes[id].machine;
  return story.is_at(id) || (!writer.is_worker() && (!own || !writer.machine || own == writer.machine));
}

bool fault_and_its_effect(const Situation& s, Story& root, const Story& other) {
  if (root.kind != Kind::kFault || other.kind != Kind::kFault || root.grounds > other.grounds) return false;
  return leads_to(*s.meanings.of(*root.event), *other.event) && !leads_to(*s.meanings.of(*other.event), *root.event) &&
         lapse(s.job.when(other.line), s.job.when(root.line)).value_or(0) <= kClearlyFirst;
}

// The one that the others wait for, or cannot reach, said why.
bool fault_where_the_waits_end(const Situation& s, Story& root, const Story& other) {
  const bool is_place = is_silent_end(other) || (other.category == Category::kNetwork && other.event == nullptr);
  const bool is_definite = root.grounds == Grounds::kStated;
  if (root.kind != Kind::kFault || !is_place) return false;
  std::vector<ProcessId> common = common_processes(root, other);
  if (is_definite || other.grounds == Grounds::kStated) return is_definite && !common.empty();
  if (root.weight == Weight::kVague)
    std::erase_if(common, [&](ProcessId id) { return s.job.processes[id].stop != nullptr; });
  if (common.empty() || (root.weight == Weight::kSurvivable && root.grounds != Grounds::kSuspected)) return false;
  root.blame(s.job, common);
  root.grounds = std::min(root.grounds, other.grounds);
  root.shows = Outcome::kFailed;
  return true;
}

// One says what but not who; the other singles out a rank, and says little of what.
bool what_and_who(const Situation& s, Story& root, const Story& other) {
  const bool says_what = root.kind == Kind::kFault && root.grounds <= Grounds::kTraced && root.weight > other.weight;
  const bool says_who = is_silent_end(other) || is_weak_fault(other) || other.kind == Kind::kElsewhere;
  if (!says_what || !says_who || names_a_rank(root) || root.at.size() != 1 || root.event->count > 1) return false;
  std::vector<ProcessId> who = other.at;
  std::erase(who, s.waits.elsewhere);
  if (who.size() != 1 || !s.job.processes[who[0]].rank || !may_have_written(s.job, who[0], root)) return false;
  // A rank without a line of its own can have written only where the others did.
  const auto waits_in_its_file = [&](const Process& process) {
    return !process.waiting.empty() && process.waiting[0].quotes[0]->file == root.line.quote->file;
  };
  if (s.meanings.of(*root.event)->scope == Scope::kJob ||
      (other.kind == Kind::kElsewhere && std::ranges::none_of(s.job.processes, waits_in_its_file)))
    return false;
  root.blame(s.job, who);
  if (other.kind != Kind::kFault) root.doubts.insert(Doubt::kPlaceInferred);
  return true;
}

bool is_last_word_of(const Situation& s, const Story& error, const Story& other) {
  const auto is_writer = [&](ProcessId id) { return id != s.waits.elsewhere && may_have_written(s.job, id, error); };
  return error.kind == Kind::kUnknownError && (other.at.empty() || std::ranges::any_of(other.at, is_writer));
}

// An error that no rule knows says more than the bare exit that follows it.
bool unknown_error_and_exit(const Situation& s, Story& root, const Story& other) {
  if (other.kind != Kind::kFault || other.weight != Weight::kBareExit || !is_last_word_of(s, root, other)) return false;
  root.at = other.at;
  root.places = other.places;
  root.shows = Outcome::kFailed;
  return true;
}

// And it is the best hint at why a process aborted, crashed or fell silent.
bool end_and_last_word(const Situation& s, Story& root, const Story& other) {
  const bool is_end = is_weak_fault(root) || is_silent_end(root);
  if (!is_end || root.grounds > other.grounds || root.shows != Outcome::kFailed || !is_last_word_of(s, other, root))
    return false;
  if (root.kind == Kind::kFault && s.job.precedes(other.line, root.line).value_or(false))
    root.rests_on.insert(root.rests_on.begin(), other.rests_on.front());
  return true;
}

// With one node absent, the ranks that left no line can be nowhere else. With more, they need not be on these.
bool absent_node_and_victims(const Situation& s, Story& root, const Story& other) {
  // With ranks missing, what looks like a deadlock of the rest is more likely a wait for those.
  const bool others_wait = other.kind == Kind::kElsewhere || other.kind == Kind::kWaitingInGroups;
  const bool was_lost = is_node_failure(s) && root.absence == Absence::kDown && other.places.empty();
  if (root.kind != Kind::kAbsentNode || other.shows != Outcome::kFailed || names_a_node(other) ||
      !other.not_cleared.empty() || !(others_wait || was_lost))
    return false;
  const Collection& seen = s.backdrop.collection;
  const std::string node = root.places.front().node;
  for (Place place : seen.absent.size() == 1 && !seen.any_node_was_empty ? other.places : std::vector<Place>()) {
    place.node = place.host = node;
    if (place.kind != PlaceKind::kNode) root.places.push_back(std::move(place));
  }
  // That we could not reach it adds nothing to what the logs say of where the waits lead.
  if (root.absence == Absence::kUnreachable && other.places.empty()) root.at_most = Confidence::kLow;
  root.at = other.at;
  root.grounds = std::min(root.grounds, other.grounds);
  root.shows = Outcome::kFailed;
  return true;
}

bool restart_and_victims(const Situation& s, Story& root, const Story& other) {
  if (root.kind != Kind::kRebooted || other.shows != Outcome::kFailed || names_a_node(other) ||
      (other.kind != Kind::kElsewhere && !is_node_failure(s)))
    return false;
  root.at = other.at;
  root.grounds = std::min(root.grounds, other.grounds);
  root.shows = Outcome::kFailed;
  return true;
}

bool silence_and_restart(const Situation& /*s*/, Story& root, const Story& other) {
  const auto is_there = [&](const Place& place) { return place.node == other.places.front().node; };
  const bool is_silence =
      is_silent_end(root) || root.kind == Kind::kElsewhere || root.category == Category::kProcessCrash;
  if (other.kind != Kind::kRebooted || !is_silence || root.places.empty() ||
      !std::ranges::all_of(root.places, is_there))
    return false;
  root.rests_on.insert(root.rests_on.begin(), other.rests_on.front());
  return true;
}

// Where only the scheduler tells of the failure, the nodes' worst fault is the best that there is.
bool node_fault_and_record(const Situation& s, Story& root, const Story& other) {
  if (root.kind != Kind::kNodeFault || other.kind != Kind::kSchedulersRecord || s.stood_still()) return false;
  root.grounds = other.grounds;
  root.shows = Outcome::kFailed;
  return true;
}

// The others may know a culprit by its address alone. If no node that answered has that, the one that did not has.
void place_on_absent_node(const Collection& seen, Story& story) {
  if (seen.absent.size() != 1 || seen.any_node_was_empty || story.category == Category::kRemote) return;
  const auto is_stranger = [](const Place& place) { return place.node.empty() && !place.address.empty(); };
  std::set<std::string> addresses;
  for (const Place& place : story.places) {
    if (is_stranger(place)) addresses.insert(place.address);
  }
  const auto& [node, absent] = *seen.absent.begin();
  if (addresses.size() != 1 || absent.how == Absence::kNotAsked) return;
  for (Place& place : story.places) {
    if (is_stranger(place)) place.node = place.host = node;
  }
  story.is_placed_by_absence = true;
  story.doubts.insert(Doubt::kNodeLogsMissing);
}

// A probe's fault explains a straggler that nothing else does, and bears out a fault of the network.
void join_probes(const Situation& s, Story& story) {
  const bool is_straggler = story.category == Category::kStraggler;
  const bool is_of_network = story.category == Category::kNetwork || story.category == Category::kLinkDegraded ||
                             story.category == Category::kCongestion;
  const std::optional<Time> began =
      is_straggler && !s.performance.findings.empty() ? s.performance.findings[0].began : std::nullopt;
  const auto found = std::ranges::find_if(s.backdrop.probed, [&](const Probed& probed) {
    return probed.concerns(story.places, began) &&
           (is_straggler ? probed.blames() : is_of_network || story.category == category_of(*probed.fault));
  });
  if (story.probed != nullptr || found == s.backdrop.probed.end()) return;
  story.probed = &*found;
  ++story.sources;
  if (!is_straggler) return;
  story.category = category_of(*found->fault);
  story.at_most = found->fault->confidence;
  story.doubts.insert(Doubt::kProbedAtAnotherTime);
  story.places.insert(story.places.end(), found->fault->where.begin(), found->fault->where.end());
}

}  // namespace

std::vector<Story> join(const Situation& s, Hypotheses hypotheses) {
  std::vector<Story> stories;
  for (Hypothesis& one : hypotheses) {
    s.backdrop.collection.name_hosts(one.places);
    stories.push_back({std::move(one)});
  }
  for (const Joint joint :
       {fault_and_its_effect, fault_where_the_waits_end, what_and_who, unknown_error_and_exit, end_and_last_word,
        restart_and_victims, silence_and_restart, absent_node_and_victims, node_fault_and_record}) {
    for (Story& root : stories) {
      for (Story& other : stories) {
        if (&root == &other || root.sources == 0 || other.sources == 0 || !joint(s, root, other)) continue;
        root.sources += std::exchange(other.sources, 0);
        root.rests_on.insert(root.rests_on.end(), other.rests_on.begin(), other.rests_on.end());
      }
    }
    std::erase_if(stories, [](const Story& story) { return story.sources == 0; });
  }
  for (Story& story : stories) {
    s.backdrop.collection.name_hosts(story.places);
    place_on_absent_node(s.backdrop.collection, story);
    join_probes(s, story);
    for (const std::vector<Vertex>& wave :
         story.at.empty() ? std::vector<std::vector<Vertex>>() : s.waits.graph.waves(story.at))
      story.waiters += wave.size();
  }
  return stories;
}

}  // namespace faultline::analysis
