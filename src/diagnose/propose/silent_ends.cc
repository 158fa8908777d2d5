// What became of a rank that the others wait for and that logged no fault: late, cut off, gone, or stuck.
#include <algorithm>
#include <set>

#include "diagnose/propose/suspects.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

class SilentEnds {
 public:
  SilentEnds(const Situation& s, Suspects suspects) : s_(s), job_(s.job), found_(std::move(suspects)) {}

  Hypothesis propose() && {
    if (found_.by_hints && found_.ids.size() > 1) {
      return {.kind = Kind::kOneOfTheSilent,
              .grounds = Grounds::kUnplaced,
              .category = Category::kHang,
              .at = found_.ids,
              .rests_on = {&job_.processes[found_.ids[0]].stop->quote},
              .doubts = {Doubt::kAllStoppedAtOnce}};
    }
    story_.blame(job_, found_.ids);
    if (!explain_absence() && !explain_disappearance()) explain_hang();
    note_doubts();
    return std::move(story_);
  }

 private:
  [[nodiscard]] bool all(const auto& test) const { return std::all_of(found_.ids.begin(), found_.ids.end(), test); }

  void conclude(Kind kind, Category category) {
    story_.kind = kind;
    story_.category = category;
  }

  // How much later than a rank that did join this one entered the group.
  [[nodiscard]] std::optional<Duration> entry_delay(ProcessId id, GroupId group) const {
    const Membership* own = job_.processes[id].membership(group);
    if (own == nullptr || own->fact == nullptr || !own->fact->quote.time) return std::nullopt;
    for (const auto& [rank, other] : job_.groups[group].by_rank) {
      const Membership* theirs = job_.processes[other].membership(group);
      if (s_.waits.marks[other].roll_call != nullptr || theirs == nullptr || theirs->fact == nullptr) continue;
      if (const auto delay = lapse(job_.when({other, &theirs->fact->quote}), job_.when({id, &own->fact->quote})))
        return delay;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool only_roots_machine_joined(ProcessId root) const {
    const std::optional<MachineId> own = job_.processes[root].machine;
    std::set<std::optional<MachineId>> absent;
    for (const ProcessId id : found_.ids) absent.insert(job_.processes[id].machine);
    return own && absent.size() > 1 && !absent.contains(own) &&
           std::all_of(s_.waits.blame.victims.begin(), s_.waits.blame.victims.end(),
                       [&](ProcessId id) { return job_.processes[id].machine == own; });
  }

  // For ranks that tried to join a group and could not reach its root.
  bool explain_absence() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    const Claim* cut_off = s_.waits.marks[id].cut_off;
    if (const Claim* roll_call = s_.waits.marks[id].roll_call) story_.rests_on.push_back(&roll_call->fact->quote);
    if (!all([&](ProcessId one) { return s_.waits.marks[one].cut_off != nullptr; })) return false;
    story_.rests_on.push_back(&cut_off->fact->quote);
    story_.phase = Phase::kInit;
    const std::optional<Duration> delay = cut_off->group ? entry_delay(id, *cut_off->group) : std::nullopt;
    if (const Membership* own = cut_off->group ? process.membership(*cut_off->group) : nullptr;
        own != nullptr && own->fact != nullptr)
      story_.rests_on.push_back(&own->fact->quote);
    const bool is_whole_machine = process.machine && job_.workers_on(*process.machine).size() <= found_.ids.size();
    const Attribute* own_interface = process.attribute(attribute::kInterface);
    const Claim* roll_call = s_.waits.marks[id].roll_call;
    const std::string_view usual =
        roll_call == nullptr ? "" : job_.processes[roll_call->writer].value_of(attribute::kInterface);
    is_guess_ = is_whole_machine;
    if (roll_call != nullptr && only_roots_machine_joined(roll_call->writer)) {
      const ProcessId root = roll_call->writer;
      story_.blame(job_, job_.workers_on(*job_.processes[root].machine));
      conclude(Kind::kRootUnreachable, Category::kNetwork);
    } else if (own_interface != nullptr && !usual.empty() && usual != own_interface->value && is_whole_machine) {
      story_.rests_on.push_back(&own_interface->quote);
      story_.difference = {.odd = own_interface->value, .usual = std::string(usual)};
      conclude(Kind::kWrongInterface, Category::kConfig);
    } else if (!process.waiting.empty() && delay > process.waiting[0].timeout.value_or(0) / 10 * 9) {
      story_.delay = *delay;
      conclude(Kind::kJoinedLate, Category::kHang);
    } else {
      is_guess_ = true;
      conclude(Kind::kCutOff, Category::kNetwork);
    }
    return true;
  }

  // For ranks that the others saw go, as opposed to stand still.
  bool explain_disappearance() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    if (found_.stuck.contains(id) || s_.waits.marks[id].late || process.had_to_be_killed) return false;
    const Life* signalled = process.machine ? job_.machines[*process.machine].launcher_stopped : nullptr;
    const bool others_went_on = std::any_of(job_.machines.begin(), job_.machines.end(),
                                            [](const Machine& m) { return m.launcher_stopped == nullptr; });
    if (signalled != nullptr && others_went_on && job_.workers_on(*process.machine).size() == found_.ids.size() &&
        lapse(found_.reports.first_on(job_.clock_of(id)), job_.when(id, signalled->quote.time)).value_or(0) <= 0) {
      is_guess_ = true;
      story_.rests_on.push_back(&signalled->quote);
      conclude(Kind::kLauncherSignalled, Category::kScheduler);
      return true;
    }
    const auto lost = found_.lost.find(id);
    if (lost == found_.lost.end() && !(found_.only_lost_peers && process.stop == nullptr)) return false;
    is_guess_ = true;
    if (lost != found_.lost.end()) story_.rests_on.push_back(&lost->second->fact->quote);
    const std::vector<ProcessId> siblings =
        process.machine ? job_.workers_on(*process.machine) : std::vector<ProcessId>();
    if (process.exit == nullptr && process.stop == nullptr &&
        std::any_of(siblings.begin(), siblings.end(),
                    [&](ProcessId one) { return job_.processes[one].exit != nullptr; })) {
      conclude(Kind::kLeftEarly, Category::kUserCode);
    } else {
      conclude(Kind::kVanished, Category::kProcessCrash);
    }
    return true;
  }

  void explain_hang() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    if (const auto stuck = found_.stuck.find(id); stuck != found_.stuck.end())
      story_.rests_on.push_back(&stuck->second->fact->quote);
    for (const Life* life : process.lives) {
      if (life->change == Change::kHadToBeKilled) story_.rests_on.push_back(&life->quote);
    }
    const WaitMap::Marks& marks = s_.waits.marks[id];
    story_.delay = marks.late.value_or(0);
    conclude(marks.late ? Kind::kArrivedLate : marks.waits ? Kind::kFellBehind : Kind::kNeverArrived, Category::kHang);
    for (std::size_t i = 0; i < std::min<std::size_t>(found_.ids.size(), 3); ++i) quote_last_words(found_.ids[i]);
  }

  void quote_last_words(ProcessId id) {
    const Process& process = job_.processes[id];
    quote_wait(process, story_.rests_on);
    const Quote* last = nullptr;
    for (const Life* life : process.lives) {
      if (life->change == Change::kActive &&
          (last == nullptr || job_.precedes({id, last}, {id, &life->quote}).value_or(false)))
        last = &life->quote;
    }
    for (const Progress* progress : process.progress) {
      if (!progress->operation.empty()) last = &progress->quote;
    }
    if (last != nullptr && process.waiting.empty()) story_.rests_on.push_back(last);
  }

  void note_doubts() {
    const Blame& blame = s_.waits.blame;
    const bool has_rivals = found_.any_missing || !blame.cycles.empty() || blame.victims.size() < found_.ids.size();
    const bool is_only_a_hint = found_.by_hints || found_.unowned_waits || (!found_.has_proof && has_rivals);
    const bool all_accounted_for = blame.ends.size() <= found_.ids.size() && blame.cycles.empty() &&
                                   job_.size_is_known && blame.victims.size() >= 3 * found_.ids.size() &&
                                   all([&](ProcessId id) { return job_.processes[id].has_log; });
    story_.grounds = story_.places.empty() ? Grounds::kUnplaced
                     : is_only_a_hint      ? Grounds::kSuspected
                                           : Grounds::kTraced;
    if (is_only_a_hint) story_.doubts.insert(Doubt::kOnlyHints);
    if (is_guess_) story_.doubts.insert(Doubt::kReasonInferred);
    if (!all_accounted_for || !job_.anyone_timed_out || (!found_.has_proof && found_.ids.size() > 1))
      story_.doubts.insert(Doubt::kStatesUnknown);
  }

  const Situation& s_;
  const Job& job_;
  Suspects found_;
  bool is_guess_ = false;
  Hypothesis story_;
};

}  // namespace

void propose_silent_ends(const Situation& s, Hypotheses& out) {
  if (std::optional<Suspects> suspects = find_suspects(s)) out.push_back(SilentEnds(s, *std::move(suspects)).propose());
}

}  // namespace faultline::analysis
