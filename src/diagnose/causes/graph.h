// Which fault led to which. An edge needs all three: a rule that says so, a shared place, and a possible order.
// Edges are found on demand and every search is bounded, so a search costs a few passes over one machine's faults.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/causes/fault.h"

namespace faultline {

// Kernel stamps have whole seconds, and a driver may log a moment after the process has seen the error.
inline constexpr Duration kOrderSlack = 3 * kSecond;

using Chain = std::vector<const Fault*>;  // from cause to effect

// How closely a fault's place is that of a process or device on its machine. Closer is greater.
enum class Closeness { kApart, kOtherProcess, kSameMachine, kSameDevice, kSameProcess };
[[nodiscard]] Closeness closeness(const Fault& fault, const Place& place, std::string_view bus);

// Whether it could stop a job by itself.
[[nodiscard]] bool can_be_root(const Fault& fault);

// Whether a fault that was cleared still lasted at `time`, or had only just ended. True of one that was not cleared.
[[nodiscard]] bool lasted_until(const Fault& fault, std::optional<Time> time);

class FaultGraph {
 public:
  // Both must outlive this object.
  FaultGraph(std::span<const Fault> faults, const Focus& focus);

  // From the deepest cause of `effect` to `effect`; just that if nothing led to it.
  [[nodiscard]] Chain trace_back(const Fault& effect) const;
  // Appends what the chain's last fault went on to cause, without leaving the first process that it reaches.
  void extend(Chain& chain) const;

  // Of the culprit that is closest.
  [[nodiscard]] Closeness closeness_to_culprits(const Fault& fault) const;

 private:
  struct Culprit {
    const Place* place = nullptr;
    std::string bus;
  };

  [[nodiscard]] bool leads_to(const Fault& cause, const Fault& effect) const;
  [[nodiscard]] bool rules_allow(const Fault& cause, const Fault& effect) const;
  [[nodiscard]] bool is_other_end(const Fault& cause, const Fault& effect) const;
  [[nodiscard]] Chain best_causes(const Fault& effect, const Chain& known) const;
  void follow_effects(Chain& chain) const;
  void insert_middle_steps(Chain& chain, const Chain& known) const;

  const Focus& focus_;
  std::map<std::string_view, Chain> by_machine_;
  Chain of_culprits_links_;  // network faults at a culprit, which can explain an error at the link's other end
  std::map<std::string_view, std::vector<Culprit>> culprits_;
};

}  // namespace faultline
