// One run as a report draws it: who fared how, and who waited for whom.
#include "report/wording/words.h"

#include <algorithm>
#include <bitset>
#include <map>
#include <unordered_set>
#include <utility>

namespace faultline::wording {
namespace {

using namespace analysis;
using Fate = RunPicture::Fate;
using Happening = RunPicture::Happening;

constexpr int kDeepestRow = 5;  // it takes all that lie deeper too
constexpr std::size_t kPartiesInARow = 4;
// A row that is folded as far as can be has a party for each share of the blame and each fate, where those who only
// complained count as a sixth; the first row has one more.
using PartySet = std::bitset<(kDeepestRow + 1) * 3 * 6 + 1>;

enum class Share { kCulprit, kSource, kNone };  // a source starts the waits, though the verdict does not name it

// How much two processes must have in common to be one party, the most first.
enum class Fold { kEachCulprit, kByGroup, kByOperation, kByFate };

struct Likeness {
  Share share = Share::kNone;
  Fate fate = Fate::kQuiet;
  bool only_complained = false;  // it logged no wait, but its word on a peer counts as one
  std::optional<Phase> phase;
  WaitEnd end = WaitEnd::kTimedOut;
  std::string_view operation;
  std::optional<GroupId> group;
  std::optional<std::int64_t> sequence;
  std::optional<ProcessId> self;

  auto operator<=>(const Likeness&) const = default;
};

Fate fate_of(const Process& process) {
  if (!process.has_log && process.stop == nullptr && process.exit == nullptr) return Fate::kNoLog;
  if (process.ending == Ending::kDied && process.fault) return Fate::kFaulted;
  if (process.ending == Ending::kWaits || process.ending == Ending::kGaveUp) return Fate::kWaited;
  return process.ending == Ending::kStopped ? Fate::kStopped : Fate::kQuiet;
}

// Calls `note(happening, time)` with the process's own clock.
void visit_moments(const Process& process, const auto& note) {
  std::optional<Time> last_step;
  for (const Progress* progress : process.progress) {
    if (progress->group.empty()) last_step = std::max(last_step, progress->quote.time);
  }
  note(Happening::kLastStep, last_step);
  const Fate fate = fate_of(process);
  if (fate == Fate::kFaulted) note(Happening::kFault, process.fault->event->quote.time);
  if (fate == Fate::kWaited) {
    const Waiting& waiting = process.waiting[0];
    note(Happening::kWaitBegan, waiting.began());
    note(Happening::kWaitEnded, waiting.reported);
  }
  if (process.stop != nullptr) note(Happening::kStopped, process.stop->quote.time);
  if (process.exit != nullptr && fate != Fate::kWaited) note(Happening::kExited, process.exit->quote.time);
  std::optional<Time> last_line;
  std::optional<Time> finished;
  for (const Life* life : process.lives) {
    if (life->change == Change::kActive) last_line = std::max(last_line, life->quote.time);
    if (life->change == Change::kFinished) finished = std::max(finished, life->quote.time);
  }
  note(Happening::kFinished, finished);
  // Of the others, the last line only repeats how they ended.
  if (!finished && (fate == Fate::kQuiet || fate == Fate::kStopped)) note(Happening::kLastLine, last_line);
}

// Only events keep their neighbours, but the line of a wait or a complaint is often an event too.
std::vector<Quote> surroundings_of(const Job& job, std::span<const Quote> evidence) {
  std::multimap<std::int64_t, std::string_view> files_by_line;
  for (const Quote& quote : evidence) {
    if (quote.line > 0 && quote.before.empty() && quote.after.empty()) files_by_line.emplace(quote.line, quote.file);
  }
  std::vector<Quote> found;
  for (const Process& process : job.processes) {
    for (const Event* event : process.events) {
      const Quote& quote = event->quote;
      const auto [first, end] = files_by_line.equal_range(quote.line);
      const auto wanted = std::find_if(first, end, [&](const auto& one) { return one.second == quote.file; });
      if (wanted == end || (quote.before.empty() && quote.after.empty())) continue;
      found.push_back(quote);
      files_by_line.erase(wanted);
    }
  }
  return found;
}

class Painter {
 public:
  Painter(const Decision& decision, const Text& deed)
      : job_(decision.situation->job),
        waits_(decision.situation->waits),
        decision_(decision),
        deed_(deed),
        party_of_(job_.processes.size() + 1),
        first_complaints_(job_.processes.size()) {
    for (const Claim& claim : decision.situation->claims) {
      std::optional<Time>& first = first_complaints_[claim.writer];
      const bool is_own = claim.accuser == claim.writer && claim.fact->charge != Charge::kPresent;
      if (is_own && claim.time() && (!first || claim.time() < first)) first = claim.time();
    }
  }

  RunPicture paint(std::span<const Quote> evidence) && {
    share_blame();
    for (MachineId id = 0; id < job_.machines.size(); ++id) {
      Place place = job_.place_of_machine(id);
      picture_.machines.push_back({std::move(place.node), std::move(place.host)});
    }
    const std::vector<std::vector<ProcessId>> by_depth = rows();
    for (int depth = 0; depth <= kDeepestRow; ++depth) {
      for (const auto& [likeness, ids] : fold(by_depth[depth])) add_party(depth, likeness, ids);
      if (depth > 0 || !waits_.is_end(waits_.elsewhere)) continue;
      party_of_[waits_.elsewhere] = picture_.parties.size();
      picture_.parties.push_back(
          {.name = {"other ranks", "其他 rank"}, .state = {"not in this input", "不在本次输入中"}});
    }
    join_parties();
    const auto ranked = std::ranges::count_if(picture_.members, [](const auto& one) { return one.rank.has_value(); });
    if (ranked > 0) picture_.further_ranks = std::max(0, job_.world().size.value_or(0) - static_cast<int>(ranked));
    picture_.on_one_clock = std::ranges::all_of(timed_, [&](ProcessId id) {
      return id == timed_[0] || (job_.processes[id].machine && job_.clock_of(id) == job_.clock_of(timed_[0]));
    });
    picture_.surrounded = surroundings_of(job_, evidence);
    return std::move(picture_);
  }

 private:
  void share_blame() {
    shares_.assign(job_.processes.size(), Share::kNone);
    for (const ProcessId id : decision_.story.at) {
      if (id < shares_.size()) shares_[id] = Share::kSource;
    }
    std::unordered_set<int> ranks;
    for (const Place& culprit : decision_.culprits) {
      if (culprit.rank) ranks.insert(*culprit.rank);
    }
    for (ProcessId id = 0; id < shares_.size(); ++id) {
      if (job_.processes[id].rank && ranks.contains(*job_.processes[id].rank)) shares_[id] = Share::kCulprit;
    }
  }

  // By distance from the blamed; for those whose waits do not lead there, from wherever they do end.
  [[nodiscard]] std::vector<std::vector<ProcessId>> rows() const {
    std::vector<int> depths(job_.processes.size() + 1);
    std::vector<Vertex> ends = waits_.blame.ends;
    for (const std::vector<Vertex>& cycle : waits_.blame.cycles) ends.insert(ends.end(), cycle.begin(), cycle.end());
    for (const std::vector<Vertex>* roots : {&std::as_const(ends), &decision_.story.at}) {
      for (const Vertex root : *roots) depths[root] = 0;
      for (int depth = 0; const std::vector<Vertex>& wave : waits_.graph.waves(*roots)) {
        depth = std::min(depth + 1, kDeepestRow);
        for (const Vertex id : wave) depths[id] = depth;
      }
    }
    std::vector<std::vector<ProcessId>> by_depth(kDeepestRow + 1);
    for (ProcessId id = 0; id < job_.processes.size(); ++id) {
      const WaitMap::Marks& marks = waits_.marks[id];
      if (job_.processes[id].is_worker() || shares_[id] != Share::kNone || marks.waits || marks.is_named)
        by_depth[depths[id]].push_back(id);
    }
    return by_depth;
  }

  [[nodiscard]] Likeness likeness_of(ProcessId id, Fold fold) const {
    const Process& process = job_.processes[id];
    Likeness likeness{.share = shares_[id], .fate = fate_of(process)};
    likeness.only_complained = likeness.fate == Fate::kQuiet && waits_.marks[id].waits;
    if (likeness.fate != Fate::kWaited || fold == Fold::kByFate) return likeness;
    const Waiting& waiting = process.waiting[0];
    likeness.phase = waiting.phase;
    likeness.end = waiting.end;
    likeness.operation = waiting.operation;
    if (fold == Fold::kByOperation) return likeness;
    likeness.group = waiting.group;
    likeness.sequence = waiting.sequence;
    // A ring of waits shows only if its members are apart.
    if (fold == Fold::kEachCulprit && likeness.share != Share::kNone) likeness.self = id;
    return likeness;
  }

  // As finely as fits in a row.
  [[nodiscard]] std::map<Likeness, std::vector<ProcessId>> fold(const std::vector<ProcessId>& row) const {
    std::map<Likeness, std::vector<ProcessId>> parties;
    for (const Fold how : {Fold::kEachCulprit, Fold::kByGroup, Fold::kByOperation, Fold::kByFate}) {
      parties.clear();
      for (const ProcessId id : row) {
        parties[likeness_of(id, how)].push_back(id);
        if (parties.size() > kPartiesInARow && how != Fold::kByFate) break;
      }
      if (parties.size() <= kPartiesInARow) break;
    }
    return parties;
  }

  // Says only what holds for them all.
  [[nodiscard]] Text wait_in_common(const std::vector<ProcessId>& ids) const {
    const auto agree_on = [&](auto Waiting::* field) {
      return std::ranges::all_of(ids, [&](ProcessId id) {
        return job_.processes[id].waiting[0].*field == job_.processes[ids[0]].waiting[0].*field;
      });
    };
    const Waiting& waiting = job_.processes[ids[0]].waiting[0];
    Text text = !agree_on(&Waiting::end)                ? Text{"waited", "等待"}
                : waiting.end == WaitEnd::kTimedOut     ? Text{"timed out", "超时"}
                : waiting.end == WaitEnd::kStillWaiting ? Text{"stood still", "停滞"}
                                                        : Text{"lost a peer", "失去对端"};
    if (agree_on(&Waiting::phase) && waiting.phase && waiting.phase != Phase::kExecution) {
      text = say("{} in {}", "{1}阶段{0}", text, label(*waiting.phase));
    } else if (agree_on(&Waiting::operation) && !waiting.operation.empty()) {
      const bool is_numbered = waiting.sequence && agree_on(&Waiting::sequence);
      text = say("{} in {}{}", "在 {1}{2} 中{0}", text, waiting.operation,
                 is_numbered ? fmt::format(" #{}", *waiting.sequence) : "");
    }
    std::unordered_set<std::optional<GroupId>> groups;
    for (const ProcessId id : ids) groups.insert(job_.processes[id].waiting[0].group);
    if (groups.contains(std::nullopt)) return text;
    if (groups.size() > 1) return text + say(" ({} groups)", "（{} 个通信域）", groups.size());
    return waiting.group == kWorld ? text : text + say(" ({})", "（通信域 {}）", job_.groups[*waiting.group].name);
  }

  [[nodiscard]] Text state_of(const Likeness& likeness, const std::vector<ProcessId>& ids) const {
    if (likeness.fate == Fate::kWaited) return wait_in_common(ids);
    if (likeness.fate == Fate::kNoLog) return {"no line of its own in this input", "本次输入中没有它的日志行"};
    if (likeness.share == Share::kCulprit && !deed_.empty()) return deed_;
    if (likeness.fate == Fate::kFaulted) return {"logged an error", "记录了错误"};
    if (likeness.fate == Fate::kStopped) return {"stopped from outside", "被外部终止"};
    if (likeness.only_complained) return {"could not reach a peer", "无法连通对端"};
    return {"logged no error and no wait", "没有记录错误或等待"};
  }

  [[nodiscard]] Text name_of_party(const std::vector<ProcessId>& ids) const {
    if (ids.size() == 1) return describe(job_.place_of(ids[0]));
    const std::size_t unranked = std::ranges::count_if(ids, [&](ProcessId id) { return !job_.processes[id].rank; });
    if (unranked == 0) return name_all(job_, ids);
    if (unranked == ids.size()) return describe(job_.places_of(ids));
    return say("{} and {} of unknown rank", "{} 及 {} 个 rank 未知的进程", name_all(job_, ids), unranked);
  }

  // An address stands for a machine that is known by nothing else.
  std::optional<std::uint32_t> machine_of(const Process& process) {
    if (process.machine || process.address.empty()) return process.machine;
    const auto [found, is_new] = by_address_.try_emplace(process.address, picture_.machines.size());
    if (is_new) picture_.machines.push_back({.node = std::string(process.address)});
    return found->second;
  }

  void add_party(int depth, const Likeness& likeness, const std::vector<ProcessId>& ids) {
    RunPicture::Party party{.name = name_of_party(ids), .state = state_of(likeness, ids), .depth = depth};
    std::map<Happening, RunPicture::Moment> moments;
    for (const ProcessId id : ids) {
      const Process& process = job_.processes[id];
      party_of_[id] = picture_.parties.size();
      party.members.push_back(picture_.members.size());
      picture_.members.push_back({.machine = machine_of(process),
                                  .rank = process.rank,
                                  .device = process.physical_device ? process.physical_device : process.logical_device,
                                  .pid = process.pid,
                                  .fate = likeness.only_complained ? Fate::kWaited : likeness.fate});
      const auto note = [&](Happening what, std::optional<Time> own_time) {
        if (!own_time) return;
        const Time time = job_.when(id, own_time)->reading();
        RunPicture::Moment& moment = moments.try_emplace(what, RunPicture::Moment{what, time, time}).first->second;
        moment.first = std::min(moment.first, time);
        moment.last = std::max(moment.last, time);
        if (timed_.empty() || timed_.back() != id) timed_.push_back(id);
      };
      visit_moments(process, note);
      note(Happening::kComplaint, first_complaints_[id]);
    }
    for (const auto& [what, moment] : moments) party.moments.push_back(moment);
    picture_.parties.push_back(std::move(party));
  }

  // A wait for a collective becomes a wait for the parties that it lacks.
  void join_parties() {
    const WaitGraph& graph = waits_.graph;
    const std::size_t members = party_of_.size();
    std::vector<PartySet> lacked(graph.size() - members);
    const auto parties_awaited_by = [&](Vertex waiter) {
      PartySet parties;
      for (const Vertex awaited : graph.awaited_by(waiter)) {
        if (awaited >= members) {
          parties |= lacked[awaited - members];
        } else if (party_of_[awaited]) {
          parties.set(*party_of_[awaited]);
        }
      }
      return parties;
    };
    // A collective waits for earlier ones, which come before it, and for one group that may come later.
    for (int pass = 0; pass < 2; ++pass) {
      for (Vertex group = members; group < graph.size(); ++group) lacked[group - members] = parties_awaited_by(group);
    }
    std::vector<PartySet> awaited(picture_.parties.size());
    for (Vertex id = 0; id < members; ++id) {
      if (party_of_[id]) awaited[*party_of_[id]] |= parties_awaited_by(id);
    }
    for (std::uint32_t from = 0; from < awaited.size(); ++from) {
      RunPicture::Party& party = picture_.parties[from];
      for (std::uint32_t to = 0; to < awaited.size(); ++to) {
        if (awaited[from][to] && (to != from || party.members.size() > 1)) party.awaited.push_back(to);
      }
    }
  }

  const Job& job_;
  const WaitMap& waits_;
  const Decision& decision_;
  const Text& deed_;
  std::vector<Share> shares_;
  std::vector<std::optional<std::uint32_t>> party_of_;  // by vertex
  std::vector<std::optional<Time>> first_complaints_;   // by process
  std::map<std::string_view, std::uint32_t> by_address_;
  std::vector<ProcessId> timed_;
  RunPicture picture_;
};

}  // namespace

RunPicture picture_of(const Decision& decision, const Text& deed, std::span<const Quote> evidence) {
  return Painter(decision, deed).paint(evidence);
}

}  // namespace faultline::wording
