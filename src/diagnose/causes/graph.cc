#include "diagnose/causes/graph.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/strings.h"

namespace faultline {
namespace {

// For a line without a stamp, which is dated by when its job stopped.
constexpr Duration kUndatedSlack = 2 * kMinute;
// RDMA gives up about half a minute after a link goes down, by which time the link may be up again.
constexpr Duration kLingers = kMinute;
constexpr Duration kLongestToError = 10 * kMinute;
constexpr Duration kLongestToTimeout = 70 * kMinute;

constexpr std::size_t kMostTraced = 32;
constexpr std::size_t kLongestChain = 8;
constexpr std::size_t kMostCulpritsOnAMachine = 64;

bool is_network(const Fault& fault) {
  return fault.meaning->category == Category::kNetwork || fault.meaning->category == Category::kLinkDegraded;
}

bool same_kind(const Fault& a, const Fault& b) { return a.event->rule == b.event->rule && a.code == b.code; }

bool has_kind(const Chain& chain, const Fault& fault) {
  return std::ranges::any_of(chain, [&](const Fault* known) { return same_kind(*known, fault); });
}

bool names(std::string_view effect, const Fault& fault) {
  return consume(effect, fault.event->rule) &&
         (effect.empty() || (consume(effect, ":") && same_code(effect, fault.code)));
}

bool lists(const Meaning& cause, const Fault& effect) {
  return std::ranges::any_of(cause.causes, [&](const std::string& listed) { return names(listed, effect); });
}

bool place_allows(const Fault& cause, const Fault& effect) {
  const Closeness close = closeness(cause, effect.place, effect.bus);
  if (close != Closeness::kOtherProcess) return close != Closeness::kApart;
  if (cause.in_job) return cause.meaning->scope != Scope::kProcess;
  // A container numbers its processes differently from the kernel, and an error may be about a child process.
  const auto named = effect.event->captures.find("pid");
  if (named != effect.event->captures.end() && to_int(named->second) == cause.place.pid) return true;
  return cause.time.has_value() || cause.meaning->scope == Scope::kDevice;
}

bool time_allows(const Fault& cause, const Fault& effect) {
  if (cause.standing || effect.standing) return !cause.cleared;
  const Duration longest = effect.meaning->role == Role::kSymptom ? kLongestToTimeout : kLongestToError;
  const auto in_order = [&](Time earlier, Time later, Duration slack) {
    return earlier <= later + slack && later - earlier <= longest;
  };
  const std::optional<Time> stop = effect.in_job ? stop_of(*effect.span) : std::nullopt;
  if (!lasted_until(cause, effect.time) && !lasted_until(cause, stop)) return false;
  if (cause.time && effect.time) {
    // The order is that of first sightings, unless the first belongs to an earlier episode.
    const bool fresh =
        *cause.time - *cause.first <= kLongestToError && in_order(*cause.first, *effect.time, kOrderSlack);
    return fresh || in_order(*cause.time, *effect.time, kOrderSlack);
  }
  if (cause.time && stop && !cause.in_job) {
    return *cause.time >= *stop - longest && *cause.time <= effect.span->logs_end.value_or(*stop) + kUndatedSlack;
  }
  if (cause.uptime && effect.uptime) return in_order(*cause.uptime, *effect.uptime, kOrderSlack);
  return true;
}

// Lower is a better explanation.
auto weakness(const Fault& fault) {
  const Meaning& meaning = *fault.meaning;
  return std::tuple(!can_be_root(fault), meaning.vague, fault.cleared, meaning.severity, !meaning.confirmed,
                    fault.time.value_or(std::numeric_limits<Time>::max()), fault.index);
}

// Each layer reports a symptom again. From `start` on, the first is kept, and the first that the user saw of the last
// kind.
void drop_echoes(Chain& chain, std::size_t start) {
  const auto is_symptom = [](const Fault* fault) { return fault->in_job && fault->meaning->role == Role::kSymptom; };
  const auto first = std::find_if(chain.begin() + static_cast<std::ptrdiff_t>(start), chain.end(), is_symptom);
  if (chain.end() - first <= 2) return;
  const auto seen = std::find_if(first + 1, chain.end(), [&](const Fault* fault) {
    return fault->event->source == Source::kService && fault->meaning->category == chain.back()->meaning->category;
  });
  first[1] = seen != chain.end() ? *seen : chain.back();
  chain.erase(first + 2, chain.end());
}

}  // namespace

Closeness closeness(const Fault& fault, const Place& place, std::string_view bus) {
  const Place& own = fault.place;
  const bool same_rank = own.rank && own.rank == place.rank;
  if (same_rank || (own.pid && own.pid == place.pid)) return Closeness::kSameProcess;
  const bool has_devices = own.device && place.device;
  // A network adapter has a bus address of its own, which says nothing about the accelerator that uses it.
  const bool has_buses = !fault.bus.empty() && !bus.empty() && !is_network(fault);
  const bool same_device = has_devices ? own.device == place.device : has_buses && fault.bus == bus;
  const bool wide = fault.meaning->scope == Scope::kNode || fault.meaning->scope == Scope::kJob;
  if ((has_devices || has_buses) && !same_device && !wide) return Closeness::kApart;
  if (same_device && fault.meaning->scope != Scope::kProcess) return Closeness::kSameDevice;
  if ((own.pid && place.pid) || (own.rank && place.rank)) return Closeness::kOtherProcess;
  return same_device ? Closeness::kSameDevice : Closeness::kSameMachine;
}

bool can_be_root(const Fault& fault) {
  const Meaning& meaning = *fault.meaning;
  return meaning.role == Role::kCause && meaning.severity != Severity::kWarning && !meaning.imported &&
         !fault.event->rule.empty();
}

bool lasted_until(const Fault& fault, std::optional<Time> time) {
  return !fault.cleared || (fault.ended && time && *time <= *fault.ended + kLingers);
}

FaultGraph::FaultGraph(std::span<const Fault> faults, const Focus& focus) : focus_(focus) {
  std::map<std::pair<std::string_view, int>, std::string_view> buses;
  for (const BusAddress& address : focus.buses) buses[{address.node, address.device}] = address.bus_id;
  static const Place kWholeMachine;
  const auto add_culprit = [&](std::string_view machine, const Place& place) {
    std::vector<Culprit>& here = culprits_[machine];
    const auto bus = buses.find({machine, place.device.value_or(-1)});
    if (here.size() < kMostCulpritsOnAMachine) {
      here.push_back({&place, bus == buses.end() ? "" : plain_bus_id(bus->second)});
    } else {
      here.back() = {&kWholeMachine, ""};
    }
  };
  for (const Place& place : focus.culprits) {
    if (place.ends.empty()) add_culprit(place.node, place);
    for (const LinkEnd& end : place.ends) add_culprit(end.node, end.node == place.node ? place : kWholeMachine);
  }
  for (const Fault& fault : faults) {
    if (fault.event->rule.empty() || fault.meaning->role == Role::kHarmless) continue;
    by_machine_[fault.machine].push_back(&fault);
    if (!fault.in_job && is_network(fault) && closeness_to_culprits(fault) >= Closeness::kSameMachine) {
      of_culprits_links_.push_back(&fault);
    }
  }
}

Closeness FaultGraph::closeness_to_culprits(const Fault& fault) const {
  Closeness closest = Closeness::kApart;
  const auto here = culprits_.find(fault.machine);
  if (here == culprits_.end()) return closest;
  for (const Culprit& culprit : here->second)
    closest = std::max(closest, closeness(fault, *culprit.place, culprit.bus));
  return closest;
}

bool FaultGraph::rules_allow(const Fault& cause, const Fault& effect) const {
  if (lists(*cause.meaning, effect)) return true;
  // Only what cannot stand alone is reached through a step that left no line.
  if (focus_.knowledge == nullptr || (effect.meaning->role == Role::kCause && !effect.meaning->vague)) return false;
  return std::ranges::any_of(cause.meaning->causes, [&](const std::string& step) {
    const Rule* rule = focus_.knowledge->find(before(step, ":"));
    const Meaning* row = rule != nullptr && contains(step, ":") ? find_row(*rule, after(step, ":")) : nullptr;
    return rule != nullptr && lists(row != nullptr ? *row : rule->meaning, effect);
  });
}

// Two machines' clocks do not compare, so the cause is held against the job's end on its own machine.
bool FaultGraph::is_other_end(const Fault& cause, const Fault& effect) const {
  if (cause.in_job || !effect.in_job || !is_network(cause) || !is_network(effect)) return false;
  if (closeness_to_culprits(cause) < Closeness::kSameMachine) return false;
  if (cause.standing) return !cause.cleared;
  const std::optional<Time> stop = stop_of(*cause.span);
  return cause.time && stop && lasted_until(cause, stop) && *cause.time >= *stop - kLongestToTimeout &&
         *cause.time <= *stop + kLingers;
}

bool FaultGraph::leads_to(const Fault& cause, const Fault& effect) const {
  if (cause.meaning->causes.empty() || same_kind(cause, effect)) return false;
  const auto outside_job = [](const Fault& fault) { return fault.age == Age::kBefore || fault.age == Age::kAfter; };
  if (outside_job(cause) != outside_job(effect)) return false;
  const bool possible = cause.machine == effect.machine ? place_allows(cause, effect) && time_allows(cause, effect)
                                                        : is_other_end(cause, effect);
  return possible && rules_allow(cause, effect);
}

// The best fault of each kind that leads to `effect` and is not yet known.
Chain FaultGraph::best_causes(const Fault& effect, const Chain& known) const {
  const auto rank = [&](const Fault* fault) {
    const int close =
        fault->machine == effect.machine ? static_cast<int>(closeness(*fault, effect.place, effect.bus)) : 0;
    return std::pair(-close, weakness(*fault));
  };
  std::map<std::pair<std::string_view, std::string_view>, const Fault*> best;
  const auto consider = [&](const Chain& candidates) {
    for (const Fault* cause : candidates) {
      if (!leads_to(*cause, effect) || has_kind(known, *cause)) continue;
      const Fault*& kept = best[{cause->event->rule, cause->code}];
      if (kept == nullptr || rank(cause) < rank(kept)) kept = cause;
    }
  };
  if (const auto here = by_machine_.find(effect.machine); here != by_machine_.end()) consider(here->second);
  consider(of_culprits_links_);
  Chain causes;
  for (const auto& [kind, cause] : best) causes.push_back(cause);
  std::ranges::sort(causes, {}, rank);
  return causes;
}

// A rule lists its far effects too, so the shortest path can pass over steps that were seen.
void FaultGraph::insert_middle_steps(Chain& chain, const Chain& known) const {
  for (std::size_t i = 0; i + 1 < chain.size() && chain.size() < kLongestChain;) {
    const auto middle = std::ranges::find_if(known, [&](const Fault* step) {
      return !has_kind(chain, *step) && leads_to(*chain[i], *step) && leads_to(*step, *chain[i + 1]);
    });
    ++i;
    if (middle != known.end()) chain.insert(chain.begin() + static_cast<std::ptrdiff_t>(i--), *middle);
  }
}

Chain FaultGraph::trace_back(const Fault& effect) const {
  Chain known = {&effect};
  std::vector<std::size_t> effect_of = {0};
  for (std::size_t i = 0; i < known.size(); ++i) {
    for (const Fault* cause : best_causes(*known[i], known)) {
      // A fault of a whole machine must not join two devices that have nothing to do with each other.
      const bool astray =
          cause->machine == effect.machine && closeness(*cause, effect.place, effect.bus) == Closeness::kApart;
      if (astray || known.size() == kMostTraced) continue;
      known.push_back(cause);
      effect_of.push_back(i);
    }
  }

  std::vector<bool> explained(known.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    const auto explains = [&](const Fault& cause, const Fault& other) {
      return can_be_root(cause) && (other.meaning->vague || !cause.meaning->vague) && leads_to(cause, other);
    };
    for (std::size_t j = 1; j < known.size(); ++j) {
      if (explains(*known[j], *known[i])) explained[i] = true;
      for (std::size_t at = j; at != 0 && can_be_root(*known[j]) && !known[j]->meaning->vague;) {
        explained[at = effect_of[at]] = true;
      }
    }
  }
  const auto rank = [&](std::size_t i) {
    return std::tuple(!can_be_root(*known[i]), known[i]->meaning->vague, static_cast<bool>(explained[i]),
                      weakness(*known[i]));
  };
  std::size_t root = 0;
  for (std::size_t i = 1; i < known.size(); ++i) {
    if (can_be_root(*known[i]) && rank(i) < rank(root)) root = i;
  }

  Chain chain = {known[root]};
  for (std::size_t at = root; at != 0;) chain.push_back(known[at = effect_of[at]]);
  insert_middle_steps(chain, known);
  return chain;
}

void FaultGraph::extend(Chain& chain) const {
  const std::size_t known = chain.size();
  follow_effects(chain);
  drop_echoes(chain, known);
}

void FaultGraph::follow_effects(Chain& chain) const {
  while (chain.size() < kLongestChain) {
    const Fault& cause = *chain.back();
    const auto here = by_machine_.find(cause.machine);
    if (here == by_machine_.end() || cause.meaning->causes.empty()) return;
    // The nearest effect first: a cause before a symptom, the machine's own logs before the job's.
    const auto rank = [&](const Fault* effect) {
      return std::tuple(effect->meaning->role, effect->in_job, !lists(*cause.meaning, *effect), effect->meaning->vague,
                        -static_cast<int>(closeness(cause, effect->place, effect->bus)),
                        effect->time.value_or(std::numeric_limits<Time>::max()), effect->index);
    };
    const Fault* next = nullptr;
    for (const Fault* effect : here->second) {
      if (!leads_to(cause, *effect) || has_kind(chain, *effect)) continue;
      if (cause.in_job && closeness(cause, effect->place, effect->bus) == Closeness::kOtherProcess) continue;
      if (closeness(*chain.front(), effect->place, effect->bus) == Closeness::kApart &&
          chain.front()->machine == effect->machine) {
        continue;
      }
      if (next == nullptr || rank(effect) < rank(next)) next = effect;
    }
    if (next == nullptr) return;
    chain.push_back(next);
  }
}

}  // namespace faultline
