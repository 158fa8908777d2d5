// Messages that say no more than "I was waiting for the others": Gloo, the store, MPI, and Ascend's runtime.
#include <array>

#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/error_shapes.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

struct Wording {
  std::string_view keyword;
  std::string_view also;  // must be on the line too
  std::optional<Phase> phase;
  WaitEnd end;
};

constexpr auto kInit = Phase::kInit;
constexpr auto kRun = Phase::kExecution;
constexpr auto kTimedOut = WaitEnd::kTimedOut;
constexpr auto kGone = WaitEnd::kPeerGone;
constexpr std::string_view kRoutineKeyword = "ReportTimeoutProc";

constexpr std::array kWordings = std::to_array<Wording>({
    {"connectFullMesh failed", "", kInit, kGone},
    {"Connection closed by peer", "", kRun, kGone},
    {"Connection reset by peer", "gloo", kRun, kGone},
    {"Broken pipe", "gloo", kRun, kGone},
    {"Timed out waiting ", "operation to complete", kRun, kTimedOut},
    {"Application timeout caused pair closure", "", kRun, kTimedOut},
    {"remote process exited or there was a network error", "", kRun, kGone},
    {"CCL operation timed out", "", kRun, kTimedOut},
    {"timeout watchdog detected operation timeout", "", kRun, kTimedOut},
    {"NCCL operation failed", "", kRun, kGone},
    {"nccl hit async error", "", kRun, kGone},
    {"DeepEP timeout", "", kRun, kTimedOut},
    {"DeepEP error: ", "timeout", kRun, kTimedOut},
    {"JAX distributed service detected fatal errors", "", std::nullopt, kGone},
    {"successfully reached monitoredBarrier", "", kRun, kTimedOut},
    {"Monitored Barrier encountered error", "", kRun, kGone},
    {"exception dump flag from the global store", "Failed", std::nullopt, kGone},
    {"OFI poll failed", "", kRun, kGone},
    {"unhandled timeout error", "UD endpoint", kRun, kGone},
    {"Endpoint timeout", "", kRun, kGone},
    {"Connection reset by remote peer", "", kRun, kGone},
    {"Socket Timeout", "Error", kInit, kTimedOut},
    {"wait timeout after ", "keys", kInit, kTimedOut},
    {"waiting for clients", "Timed out", kInit, kTimedOut},
    {"client socket has timed out", "", kInit, kTimedOut},
    {"Timed out initializing process group", "", kInit, kTimedOut},
    {"RendezvousTimeoutError", "", kInit, kTimedOut},
    {"RendezvousConnectionError", "", std::nullopt, kGone},
    {"RendezvousClosedError", "", std::nullopt, kGone},
    {"Failed to recv, got 0 bytes", "Error", std::nullopt, kGone},
    {"hccl fftsplus t", "timeout", kRun, kTimedOut},
    {"sqSwStatus=0x105", "", kRun, kTimedOut},
    {"kernel_name=aiv_", "", kRun, kTimedOut},
    {"kernel_name=MoeDistribute", "", kRun, kGone},
    {"error code is 507057", "", kRun, kGone},
    {"error code is 507048", "", kRun, kTimedOut},
    {"error code:507048", "", kRun, kTimedOut},
    {"error code is 107020", "", kRun, kTimedOut},
    {"error code:107020", "", kRun, kTimedOut},
    {"error code is 107019", "", kRun, kTimedOut},
    {"error code is 507046", "", std::nullopt, kTimedOut},
    {"error code is 507047", "", std::nullopt, kTimedOut},
    {"stream sync timeout", "", std::nullopt, kTimedOut},
    {kRoutineKeyword, "report timeout", std::nullopt, WaitEnd::kStillWaiting},
});

class PlainWaits final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    // A warning means that the writer tries again, or is already on its way out.
    if (line.level.starts_with('W') || says_it_goes_on(line.body)) return false;
    for (const Wording& wording : kWordings) {
      if (!contains(line.body, wording.keyword) || !contains(line.body, wording.also)) continue;
      if (!line.who.rank && !line.who.task) line.who.rank = rank_after(line.body, "due to timeout on rank ");
      auto wait = stated_by<Wait>(line);
      wait.phase = wording.phase;
      wait.end = wording.end;
      constexpr std::int64_t kLongestMs = 365 * kDay / kMillisecond;
      if (const auto ms = number_after(line.body, wording.keyword);
          ms && *ms < kLongestMs && wording.keyword.ends_with(' ')) {
        wait.timeout = *ms * kMillisecond;
      }
      sink.add(std::move(wait));
      return true;
    }
    return false;
  }
};

}  // namespace

DialectKind plain_waits() {
  DialectKind kind{.sources = {Source::kCann, Source::kService}, .make = make_dialect<PlainWaits>};
  for (const Wording& wording : kWordings) {
    (wording.keyword == kRoutineKeyword ? kind.keywords : kind.error_keywords).push_back(wording.keyword);
  }
  return kind;
}

}  // namespace faultline
