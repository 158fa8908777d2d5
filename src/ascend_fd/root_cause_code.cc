// ascend-fd's codes name the situation in which a culprit was found. The culprit is ours, so the code is chosen to
// fit it: where clocks, say, would have misled ascend-fd, the code differs along with the device.
#include <algorithm>
#include <functional>
#include <set>

#include "ascend_fd/sections.h"
#include "base/strings.h"
#include "model/attribute_keys.h"

namespace faultline::ascend_fd {
namespace {

using analysis::Claim;
using analysis::Process;
using analysis::ProcessId;
using analysis::Waiting;

enum RootCause {
  kErrorsWithoutTimeouts = 101,
  kNoErrors = 102,
  kLateAtLinks = 107,
  kLinkTimeout = 108,
  kWaitsOnAiCpu = 109,
  kLateInExecution = 110,
  kOtherExecutionTimeout = 111,
  kSomeTimedOutInExecution = 112,
  kErrorBeforeTimeouts = 113,
  kNoCommunicator = 114,
  kNoPlog = 115,
  kRetriesExhausted = kRetriesExhaustedCode,
  kLateAtInit = 117,
  kAllTimedOutAtInit = 118,
  kSomeTimedOutAtInit = 119,
  kTlsDiffers = 120,
  kNeverArrived = 121,
  kIndexDiffers = 122,
  kTagDiffers = 123,
  kDeadlock = 124,
  kWaitsForItself = 125,
  kNamedByHccl = 126,
  kEmptyPlog = 127,
  kNoInitAfterRestart = 128,
  kKvPullFailed = 129,
  kStillWaiting = 130,
  kTransportSetUp = 132,
  kVagueTimeout = 133,
};

class CodeFinder {
 public:
  CodeFinder(const Judged& judged, std::span<const ProcessId> culprits)
      : verdict_(judged.verdict), run_(*judged.run), culprits_(culprits), is_restart_(judged.attempt > 0) {}

  [[nodiscard]] RootCause code() const {
    const bool failed = verdict_.outcome == Outcome::kFailed;
    if (failed && has_mindie_error(run_, "MIE05E01001A")) return kKvPullFailed;
    if (!anyone(has_plog)) return kNoPlog;
    const bool waited = anyone([](const Process& process) { return !process.waiting.empty(); });
    if (!waited && run_.claims.empty() && !anyone(is_member)) {
      return has_event([](const Event& event) { return event.source == Source::kCann; }) ? kNoCommunicator : kEmptyPlog;
    }
    return failed ? code_of_failure() : kNoErrors;
  }

 private:
  static bool names_a_peer(const Wait& wait) { return !wait.peers.empty(); }
  static bool is_member(const Process& process) { return !process.members.empty(); }
  static bool has_plog(const Process& process) {
    return std::ranges::any_of(process.lives, is_in_plog, &Life::quote) ||
           std::ranges::count(process.events, Source::kCann, &Event::source) > 0;
  }
  static bool gave_up(const Process& process) { return process.failed_wait() != nullptr; }
  static bool is_silent(const Process& process) { return process.waiting.empty(); }

  [[nodiscard]] bool anyone(const auto& test) const { return std::ranges::any_of(run_.job.processes, test); }
  [[nodiscard]] bool a_culprit(const auto& test) const {
    return std::ranges::any_of(culprits_, [&](ProcessId id) { return test(run_.job.processes[id]); });
  }
  [[nodiscard]] bool has_event(const auto& test) const {
    return anyone([&](const Process& process) {
      return std::ranges::any_of(process.events, [&](const Event* event) { return test(*event); });
    });
  }
  [[nodiscard]] bool has_wait(const auto& test) const {
    return anyone([&](const Process& process) {
      return std::ranges::any_of(process.waits, [&](const Wait* wait) { return test(*wait); });
    });
  }
  [[nodiscard]] bool is_culprit(ProcessId id) const { return std::ranges::binary_search(culprits_, id); }
  [[nodiscard]] bool accuses_a_culprit(const Claim& claim) const {
    return std::ranges::any_of(claim.subjects, [&](ProcessId id) { return is_culprit(id); });
  }
  [[nodiscard]] bool a_culprit_is_late() const {
    return std::ranges::any_of(culprits_, [&](ProcessId id) { return run_.waits.marks[id].late.has_value(); });
  }
  [[nodiscard]] bool has_claim(const auto& test) const { return std::ranges::any_of(run_.claims, test); }

  [[nodiscard]] RootCause code_of_failure() const {
    if (has_claim([&](const Claim& claim) {
          return claim.fact->charge == Charge::kUnreachable && claim.fact->phase == Phase::kExecution &&
                 (culprits_.empty() || is_culprit(claim.writer) || accuses_a_culprit(claim));
        })) {
      return kRetriesExhausted;
    }
    if (has_claim([&](const Claim& claim) {
          return kind_of(claim.fact->quote) == LineKind::kClusterException && accuses_a_culprit(claim);
        })) {
      return kNamedByHccl;
    }
    if (verdict_.category == Category::kConfig && tls_differs()) return kTlsDiffers;
    const bool erred_in_plog = a_culprit(
        [](const Process& process) { return process.fault && process.fault->event->source == Source::kCann; });
    if (!anyone(gave_up)) {
      const bool stood_still = !anyone([](const Process& process) { return process.fault.has_value(); }) &&
                               (verdict_.category == Category::kHang || anyone(std::not_fn(is_silent)));
      return stood_still ? kStillWaiting : kErrorsWithoutTimeouts;
    }
    if (verdict_.phase == Phase::kExecution && only_devices_waited()) return kWaitsOnAiCpu;
    if (erred_in_plog) return kErrorBeforeTimeouts;
    if (verdict_.phase == Phase::kInit) return code_at_init();
    if (verdict_.phase == Phase::kLinkSetup) return code_at_links();
    return code_in_execution();
  }

  [[nodiscard]] bool tls_differs() const {
    std::set<std::string_view> settings;
    for (const Process& process : run_.job.processes) settings.insert(process.value_of(attribute::kTls));
    settings.erase("");
    return settings.size() > 1 || has_event([](const Event& event) {
             return event.rule == "hccl.tls-mismatch" || event.rule == "hccl.ei0016";
           });
  }

  [[nodiscard]] bool only_devices_waited() const {
    return has_wait([](const Wait& wait) { return kind_of(wait.quote) == LineKind::kDeviceWait; }) &&
           !has_wait([](const Wait& wait) { return kind_of(wait.quote) == LineKind::kOfHccl; });
  }

  [[nodiscard]] RootCause code_at_init() const {
    const bool roll_was_called = has_claim([](const Claim& claim) {
      return claim.fact->charge == Charge::kAbsent || claim.fact->charge == Charge::kPresent;
    });
    if (roll_was_called && a_culprit([](const Process& process) { return !process.has_log; })) return kNeverArrived;
    if (a_culprit([](const Process& process) { return process.has_log && is_silent(process); })) {
      return is_restart_ && !a_culprit(is_member) ? kNoInitAfterRestart : kSomeTimedOutAtInit;
    }
    // One that timed out too, and is blamed for a hang, began when the others had given up.
    return a_culprit_is_late() || (verdict_.category == Category::kHang && !culprits_.empty()) ? kLateAtInit
                                                                                               : kAllTimedOutAtInit;
  }

  [[nodiscard]] RootCause code_at_links() const {
    const auto is_transport_error = [](const Quote& line) { return kind_of(line) == LineKind::kTransportSetUp; };
    if (has_event([&](const Event& event) { return is_transport_error(event.quote); }) ||
        has_wait([&](const Wait& wait) {
          return is_transport_error(wait.quote) || std::ranges::any_of(wait.details, is_transport_error);
        })) {
      return kTransportSetUp;
    }
    if (a_culprit_is_late()) return kLateAtLinks;
    return has_wait(names_a_peer) || !culprits_.empty() ? kLinkTimeout : kVagueTimeout;
  }

  [[nodiscard]] RootCause code_in_execution() const {
    if (a_culprit(is_silent)) return kSomeTimedOutInExecution;
    if (a_culprit_is_late()) return kLateInExecution;
    const auto stands_out_by = [&](const auto& value_of) {
      return a_culprit([&](const Process& culprit) {
        const Waiting& own = culprit.waiting.front();
        return anyone([&](const Process& other) {
          if (is_silent(other) || other.waiting.front().group != own.group) return false;
          const auto none = value_of(Waiting());
          const auto theirs = value_of(other.waiting.front());
          return theirs != none && value_of(own) != none && theirs != value_of(own);
        });
      });
    };
    if (stands_out_by([](const Waiting& one) { return one.sequence; })) return kIndexDiffers;
    if (stands_out_by([](const Waiting& one) { return one.operation; })) return kTagDiffers;
    const bool is_named = std::ranges::any_of(culprits_, [&](ProcessId id) {
      return run_.waits.marks[id].is_named && run_.job.processes[id].waiting.front().peers.empty();
    });
    if (is_named) return kWaitsForItself;
    const bool is_cycle = !run_.waits.blame.cycles.empty() && (!culprits_.empty() || has_wait(names_a_peer));
    return is_cycle ? kDeadlock : kOtherExecutionTimeout;
  }

  const Verdict& verdict_;
  const analysis::Situation& run_;
  std::span<const ProcessId> culprits_;
  bool is_restart_;
};

}  // namespace

bool has_mindie_error(const analysis::Situation& run, std::string_view code) {
  return std::ranges::any_of(run.run.facts.events, [&](const Event& event) {
    const auto own = event.captures.find("code");
    return own != event.captures.end() && own->second == code;
  });
}

int root_cause_code(const Judged& judged, std::span<const ProcessId> culprits) {
  return judged.run != nullptr ? CodeFinder(judged, culprits).code() : judged.has_plog ? kEmptyPlog : kNoPlog;
}

}  // namespace faultline::ascend_fd
