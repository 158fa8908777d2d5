// A fault that a process logged itself outranks every timeout, even one that was printed earlier.
#include <algorithm>

#include "diagnose/analysis/judges.h"

namespace faultline::analysis {
namespace {

// Faults further apart than this are not one blow that struck several ranks.
constexpr Duration kSameBlow = 5 * kMinute;
constexpr Duration kClearlyFirst = 20 * kSecond;

std::optional<Duration> head_start(const Job& job, ProcessId a, ProcessId b) {
  const std::optional<Time> one = job.processes[a].fault->event->quote.time;
  const std::optional<Time> other = job.processes[b].fault->event->quote.time;
  if (!one || !other || !job.share_a_clock(a, b)) return std::nullopt;
  return job.aligned(b, *other) - job.aligned(a, *one);
}

bool outranks(const Case& c, ProcessId a, ProcessId b) {
  const Process& one = c.job.processes[a];
  const Process& other = c.job.processes[b];
  const Fault& fault = *one.fault;
  const Fault& rival = *other.fault;
  if (const auto lead = head_start(c.job, a, b); lead && std::abs(*lead) > kClearlyFirst) return *lead > 0;
  if (leads_to(fault, rival) != leads_to(rival, fault)) return leads_to(fault, rival);
  // A process that is being stopped fails in all sorts of ways.
  const auto standing = [&](ProcessId id, const Process& process) {
    const Fault& own = *process.fault;
    return std::tuple(own.meaning->category == Category::kDeviceHardware, process.waiting.empty(),
                      process.stop == nullptr || own.weight == Weight::kNamed, own.weight, c.waits.is_end(id),
                      process.rank.has_value());
  };
  if (standing(a, one) != standing(b, other)) return standing(a, one) > standing(b, other);
  const Quote& line = fault.event->quote;
  return line.file == rival.event->quote.file && line.line < rival.event->quote.line;
}

void adopt(const Case& c, const Fault& fault, Judgement& judgement) {
  const Meaning meaning = c.meanings.filled(*fault.event);
  Verdict& verdict = judgement.verdict;
  verdict.category = meaning.category;
  verdict.phase = meaning.phase;
  verdict.why = meaning.explanation;
  verdict.advice = meaning.advice;
  judgement.deed = meaning.title;
  judgement.own_fault = fault.event;
  judgement.quote(fault.event->quote);
}

// The process's other lines of the same trouble, such as the one with the vendor's code.
void quote_related(const Case& c, const Process& process, Judgement& judgement) {
  constexpr int kMostRelated = 3;
  int quoted = 0;
  for (const Event* event : process.events) {
    const Meaning* meaning = c.meanings.of(*event);
    if (meaning == nullptr || meaning->role != Role::kCause || event == process.fault->event ||
        event->steps_after > process.fault->event->steps_after)
      continue;
    if (meaning->severity == Severity::kFatal && quoted++ < kMostRelated) judgement.quote(event->quote);
  }
  if (process.exit != nullptr) judgement.quote(process.exit->quote);
}

void rate(const Case& c, const Fault& fault, bool has_rival, Judgement& judgement) {
  const auto cap = [&](Confidence most, Text reason) {
    if (judgement.verdict.confidence <= most) return;
    judgement.verdict.confidence = most;
    judgement.verdict.certainty = std::move(reason);
  };
  const bool is_waited_for =
      std::any_of(judgement.blamed.begin(), judgement.blamed.end(), [&](ProcessId id) { return c.waits.is_end(id); });
  const bool launcher_agrees = std::any_of(judgement.blamed.begin(), judgement.blamed.end(),
                                           [&](ProcessId id) { return c.job.processes[id].exit != nullptr; });
  judgement.verdict.confidence = Confidence::kHigh;
  judgement.verdict.certainty = is_waited_for
                                    ? Text{"it logged a fault of its own, and the others' waits lead to it",
                                           "它自己记录了故障，且其他 rank 的等待都指向它"}
                                    : Text{"it logged a fault of its own, and nothing else explains the failure",
                                           "它自己记录了故障，且没有别的原因能解释这次失败"};
  if (fault.weight < Weight::kVague)
    cap(Confidence::kLow, {"the logs show little more than where it went wrong", "日志只能说明问题出在哪里"});
  if (fault.weight <= Weight::kCrash)
    cap(Confidence::kMedium, {"the line shows that it failed, but not why", "该行只说明它失败了，没有说明原因"});
  const Captures& captures = fault.event->captures;
  if (fault.weight == Weight::kException && !captures.contains("in_code")) {
    cap(Confidence::kMedium, {"the rank is certain, but the data or the environment can raise such an exception too",
                              "出错的 rank 是确定的，但数据或环境问题也会引发这类异常"});
  }
  if (!is_waited_for && !launcher_agrees && !captures.contains("raised") && judgement.blamed.size() < 2) {
    cap(Confidence::kMedium, {"no launcher or other rank confirms that this is what ended the job",
                              "没有启动器或其他 rank 证实是它结束了作业"});
  }
  const std::vector<Waiting>& own_waits = c.job.processes[judgement.blamed[0]].waiting;
  if (!own_waits.empty() && own_waits[0].end == WaitEnd::kPeerGone && fault.meaning->category == Category::kKernel) {
    cap(Confidence::kMedium, {"a kernel that communicates fails in the same way when a peer has gone",
                              "带通信的算子在对端退出时也会以同样的方式失败"});
  }
  if (!fault.meaning->confirmed)
    cap(Confidence::kMedium, {"its rule has never been checked against a real log", "对应规则尚未用真实日志验证过"});
  if (has_rival)
    cap(Confidence::kMedium,
        {"another process has a different fault of its own; see the findings", "另有进程出现了不同的故障，见“发现”"});
  if (!is_waited_for && !c.waits.blame.victims.empty() && c.job.processes[judgement.blamed[0]].rank) {
    cap(Confidence::kMedium,
        {"the other ranks' waits could not be followed to it", "无法沿其他 rank 的等待关系追到它"});
  }
  if (!launcher_agrees && !is_waited_for && fault.event->steps_after > 0) {
    cap(Confidence::kMedium, {"the log shows some progress after that line", "该行之后日志里仍有进度输出"});
  }
}

}  // namespace

std::optional<Judgement> judge_own_faults(const Case& c, std::span<const ProcessId> candidates) {
  if (candidates.empty()) return std::nullopt;
  ProcessId first = candidates[0];
  for (const ProcessId id : candidates) {
    if (outranks(c, id, first)) first = id;
  }
  const Fault& fault = *c.job.processes[first].fault;
  std::vector<ProcessId> alike;
  bool has_rival = false;
  for (const ProcessId id : candidates) {
    const Process& process = c.job.processes[id];
    const Fault& other = *process.fault;
    const bool is_later = head_start(c.job, first, id) > kSameBlow;
    const bool same_kind =
        other.event->rule == fault.event->rule ||
        (other.meaning->category == fault.meaning->category && other.is_definite() == fault.is_definite());
    // The launcher's signal can make a sibling crash; it cannot give it the culprit's own message.
    const bool is_aftermath = id != first && process.stop != nullptr && other.weight <= Weight::kCrash &&
                              c.job.processes[first].stop == nullptr;
    if (same_kind && !is_later && !is_aftermath) alike.push_back(id);
    has_rival |= !same_kind && !is_later && !is_aftermath && other.is_definite() && !leads_to(fault, other);
  }

  Judgement judgement;
  adopt(c, fault, judgement);
  blame(c.job, alike, judgement);
  if (fault.meaning->scope == Scope::kJob) judgement.verdict.culprits.clear();
  quote_related(c, c.job.processes[first], judgement);
  for (std::size_t i = 0; i < std::min<std::size_t>(alike.size(), 3); ++i)
    judgement.quote(c.job.processes[alike[i]].fault->event->quote);
  if (!judgement.verdict.phase && !c.job.processes[first].members.empty()) {
    for (const Membership& membership : c.job.processes[first].memberships) {
      if (membership.stage == Stage::kFailed) judgement.verdict.phase = Phase::kInit;
    }
  }
  rate(c, fault, has_rival, judgement);
  return judgement;
}

Judgement judge_fault_of_job(const Case& c, const Fault& fault) {
  Judgement judgement;
  adopt(c, fault, judgement);
  const bool is_sure = fault.is_definite() && fault.meaning->confirmed;
  // A time limit is also how a silent hang ends.
  judgement.verdict.confidence =
      is_sure && c.job.latest_step != nullptr && c.job.worked_until > fault.event->quote.time.value_or(0) - 10 * kMinute
          ? Confidence::kHigh
          : Confidence::kMedium;
  judgement.verdict.certainty = is_sure
                                    ? Text{"the scheduler says so, and no rank reports a fault or a timeout before it",
                                           "调度器如此报告，且此前没有 rank 报告故障或超时"}
                                    : Text{"the job was ended from outside, and these logs do not say by whom",
                                           "作业被外部终止，这些日志没有说明是谁所为"};
  if (c.job.latest_step != nullptr) judgement.quote(c.job.latest_step->quote);
  return judgement;
}

}  // namespace faultline::analysis
