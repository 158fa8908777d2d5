#include "diagnose/causes/explain.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

#include "diagnose/causes/findings.h"

namespace faultline {
namespace {

// Around the moment at which the job stopped, itself an estimate.
constexpr Duration kJustBefore = 5 * kMinute;
constexpr Duration kJustAfter = 2 * kMinute;
constexpr std::size_t kMostSuspects = 16;

struct Root {
  Chain chain;
  Tie tie = Tie::kNone;
};

bool is_clear_cause(const Fault& fault) { return can_be_root(fault) && !fault.meaning->vague; }

// Looks among the faults that the job did not log itself for one that stopped it.
class Suspects {
 public:
  Suspects(const FaultGraph& graph, const Focus& focus, const Fault* own) : graph_(graph), focus_(focus), own_(own) {}

  [[nodiscard]] Root strongest(std::span<const Fault> faults) const {
    std::vector<std::pair<Tie, const Fault*>> suspects;
    for (const Fault& fault : faults) {
      if (const Tie tie = tie_of(fault); tie != Tie::kNone) suspects.emplace_back(tie, &fault);
    }
    std::ranges::sort(suspects, [](const auto& a, const auto& b) {
      return a.first != b.first ? a.first > b.first : is_worse(*a.second, *b.second);
    });
    suspects.resize(std::min(suspects.size(), kMostSuspects));

    Root best;
    for (auto [tie, fault] : suspects) {
      Chain chain = graph_.trace_back(*fault);
      graph_.extend(chain);
      const bool reaches_job = chain.back()->in_job;
      const bool fatal = fault->meaning->severity == Severity::kFatal;
      // What a job can survive, or what ended again, needs an effect in the job to count.
      const bool pinned = !fault->standing && graph_.closeness_to_culprits(*fault) >= Closeness::kSameDevice;
      const bool stands_alone =
          !fault->cleared && (fatal || pinned) && (tie == Tie::kCoincident || !focus_.culprits.empty());
      if ((reaches_job || stands_alone) && tie > best.tie) best = {std::move(chain), tie};
    }
    return best;
  }

 private:
  [[nodiscard]] Closeness closeness_of(const Fault& fault) const {
    if (!focus_.culprits.empty()) return graph_.closeness_to_culprits(fault);
    return focus_.nodes.contains(fault.machine) ? Closeness::kSameMachine : Closeness::kApart;
  }

  [[nodiscard]] Tie tie_of(const Fault& fault) const {
    if (fault.in_job || !can_be_root(fault) || fault.age == Age::kBefore || fault.age == Age::kAfter) return Tie::kNone;
    const Closeness close = closeness_of(fault);
    const std::optional<Time> stop = stop_of(*fault.span);
    if (close == Closeness::kApart || !lasted_until(fault, stop)) return Tie::kNone;
    const bool timed = fault.time && !fault.standing;
    if (timed && own_ != nullptr && own_->time && own_->machine == fault.machine &&
        *fault.time > *own_->time + kOrderSlack) {
      return Tie::kNone;
    }
    const bool fatal = fault.meaning->severity == Severity::kFatal;
    if (close == Closeness::kSameProcess && (fatal || !timed || !stop)) return Tie::kCoincident;
    if (!timed || !stop) {
      if (close == Closeness::kOtherProcess) return Tie::kNone;
      return fault.standing && fatal && close == Closeness::kSameDevice ? Tie::kCoincident : Tie::kCircumstantial;
    }
    if (*fault.time < *stop - kJustBefore || *fault.time > *stop + kJustAfter) {
      // The job outlived it, or had already stopped; but the moment of stopping is not always well known.
      return fatal && close >= Closeness::kSameDevice && *fault.time < *stop ? Tie::kCircumstantial : Tie::kNone;
    }
    if (close == Closeness::kOtherProcess) return fatal ? Tie::kCircumstantial : Tie::kNone;
    return Tie::kCoincident;
  }

  const FaultGraph& graph_;
  const Focus& focus_;
  const Fault* own_;
};

Root root_of_failure(std::span<const Fault> faults, const FaultGraph& graph, const Focus& focus) {
  const auto found = std::ranges::find(faults, focus.own_fault, &Fault::event);
  const Fault* own = found == faults.end() ? nullptr : &*found;
  Root root;
  if (own != nullptr) {
    root = {graph.trace_back(*own), Tie::kChained};
    graph.extend(root.chain);
    if (is_clear_cause(*root.chain.front())) return root;
  }
  Root suspect = Suspects(graph, focus, own).strongest(faults);
  if (suspect.tie == Tie::kNone) return root;
  if (own == nullptr) return suspect;
  // The culprit did log something, so only a sure fault at that very moment may take its place.
  const Fault& rival = *suspect.chain.front();
  const bool convincing = suspect.tie == Tie::kCoincident && is_clear_cause(rival) &&
                          (rival.meaning->severity == Severity::kFatal || own->meaning->role == Role::kSymptom);
  if (!convincing) return root;
  if (std::ranges::count(suspect.chain, own) == 0) {
    std::erase_if(suspect.chain, [](const Fault* step) { return step->in_job; });
    suspect.chain.push_back(own);
  }
  return suspect;
}

Root worst_fault(std::span<const Fault> faults, const FaultGraph& graph) {
  const Fault* worst = nullptr;
  for (const Fault& fault : faults) {
    if (fault.cleared || fault.meaning->role == Role::kHarmless || fault.event->rule.empty()) continue;
    if (worst == nullptr || is_worse(fault, *worst)) worst = &fault;
  }
  if (worst == nullptr) return {};
  Chain chain = graph.trace_back(*worst);
  if (chain.front()->cleared) chain = {worst};
  graph.extend(chain);
  return {std::move(chain), Tie::kNone};
}

Confidence confidence_in(const Root& root, const FaultGraph& graph) {
  const Fault& cause = *root.chain.front();
  if (root.tie == Tie::kCircumstantial || cause.meaning->imported) return Confidence::kLow;
  if (root.tie == Tie::kNone || !cause.meaning->confirmed) return Confidence::kMedium;
  const Closeness close = graph.closeness_to_culprits(cause);
  if (cause.in_job || close == Closeness::kSameProcess) return Confidence::kHigh;
  const std::optional<Time> stop = stop_of(*cause.span);
  const bool on_time = cause.time && !cause.standing && (!stop || std::abs(*stop - *cause.time) <= kJustBefore);
  const bool placed = root.tie == Tie::kChained ? close != Closeness::kOtherProcess : close == Closeness::kSameDevice;
  return on_time && placed ? Confidence::kHigh : Confidence::kMedium;
}

}  // namespace

Explanation explain_faults(std::span<const Occurrence> occurrences, const Focus& focus) {
  const std::vector<Fault> faults = gather_faults(occurrences, focus);
  const FaultGraph graph(faults, focus);
  Root root;
  if (!focus.has_job) {
    root = worst_fault(faults, graph);
  } else if (focus.failed) {
    root = root_of_failure(faults, graph, focus);
  }
  Explanation explanation{.chain = steps_of(root.chain), .tie = root.tie};
  if (!root.chain.empty()) {
    explanation.root = root.chain.front()->index;
    explanation.confidence = confidence_in(root, graph);
  }
  for (const Fault& fault : faults) {
    if (fault.age == Age::kBefore || fault.age == Age::kAfter) explanation.outside_job.push_back(fault.event);
  }
  explanation.findings = fold_findings(faults, graph, root.chain, explanation.confidence);
  return explanation;
}

}  // namespace faultline
