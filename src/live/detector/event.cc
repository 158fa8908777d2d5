#include "live/detector/event.h"

#include <csignal>

#include "base/strings.h"
#include "base/unicode.h"

namespace faultline::detector {
namespace {

double seconds(Duration duration) { return static_cast<double>(duration) / kSecond; }

Text ranks_of(const Event& event) {
  const std::vector<int>& ranks = event.alert.ranks;
  return say(ranks.size() == 1 ? "rank {}" : "ranks {}", "rank {}", shorten(format_ranges(ranks), 200));
}

Text who(const Event& event) { return say("{} ({})", "{}（{}）", ranks_of(event), event.node); }
Text which_node(const Event& event) { return say("node {} ({})", "节点 {}（{}）", event.node, ranks_of(event)); }

std::string signal_name(int signal) {
  constexpr std::pair<int, const char*> kNames[] = {{SIGKILL, "KILL"}, {SIGSEGV, "SEGV"}, {SIGABRT, "ABRT"},
                                                    {SIGBUS, "BUS"},   {SIGFPE, "FPE"},   {SIGILL, "ILL"},
                                                    {SIGTERM, "TERM"}, {SIGINT, "INT"}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return fmt::format("{} (SIG{})", signal, name);
  }
  return std::to_string(signal);
}

Text how_it_crashed(const Alert& alert) {
  if (alert.signal != 0) return say(" by signal {}", "，信号 {}", signal_name(alert.signal));
  return alert.status != 0 ? say(" with status {}", "，退出码 {}", alert.status) : Text();
}

Text victims(const Alert& alert) {
  if (alert.waiting.empty()) return {};
  const Text where = alert.operation.empty() ? Text() : say(" in {}", "（{}）", alert.operation);
  return say("; waiting{}: {}", "；正在等待{}的 rank：{}", where, alert.waiting);
}

Text what_happened(const Event& event) {
  const Alert& alert = event.alert;
  const Text lasted = format_duration(alert.duration);
  const bool nobody = alert.ranks.empty();
  switch (alert.state) {
    case State::kCrashed:
      return say("{} crashed{}", "{}崩溃{}", who(event), how_it_crashed(alert));
    case State::kStopped:
      return say("{} is stopped by a signal, a debugger or a freezer", "{}被信号、调试器或 freezer 暂停", who(event));
    case State::kHung:
      if (nobody) return say("ranks on many nodes hung, idle for {}", "多个节点上的 rank 挂起，已空闲 {}", lasted);
      return say("{} hung, without progress for {}", "{}挂起，已有 {} 没有进展", who(event), lasted);
    case State::kStalled:
      if (nobody)
        return say("no progress for {}, and no rank stands out", "已有 {} 没有进展，无法确定是哪个 rank", lasted);
      return say("{} stalled: busy, but without progress for {}", "{}停滞：仍在运行，但已有 {} 没有进展", who(event),
                 lasted);
    case State::kExited:
      if (nobody)
        return say("ranks on many nodes ended while others wait for them",
                   "多个节点上的 rank 已退出，其他 rank 仍在等待");
      return say("{} ended while others wait", "{}已退出，其他 rank 仍在等待", who(event));
    case State::kMismatch:
      if (nobody)
        return say("mismatch: ranks on many nodes call different collectives", "不一致：多个节点调用的集合通信不同");
      return say("mismatch: {} called another operation, or in another order, than the others",
                 "不一致：{}调用的通信操作或顺序与其他 rank 不同", who(event));
    case State::kStuck:
      return say("stuck for {} in an operation that all have entered; check devices and links",
                 "所有成员都已进入同一通信操作，但已卡住 {}；请检查设备和链路", lasted);
    case State::kSlow:
      return say("{} is slow: {} of its own in a step, where its peers take {}",
                 "{}慢：每步自身耗时 {}，同类 rank 为 {}", who(event), lasted, format_duration(alert.usual));
    case State::kResumed:
      return nobody ? say("the job resumed", "作业已恢复") : say("{} resumed", "{}已恢复", who(event));
    case State::kAbsent:
      return say("{} never joined; the others are watched", "{} 始终没有加入；继续监视其余 rank", ranks_of(event));
    case State::kLost:
      return say("{} is lost (provisional)", "{}失联（待确认）", which_node(event));
    case State::kConfirmed:
      return say("{} is lost, confirmed by a majority", "{}失联，已由多数节点确认", which_node(event));
    case State::kUnmonitored:
      return say("only the monitor of node {} is gone; its ranks still take part",
                 "节点 {} 只是监视进程不在了，其 rank 仍在工作", event.node);
    case State::kReturned:
      return say("{} returned", "{}恢复联系", which_node(event));
    case State::kFlapping:
      return say("{} is flapping: it returned three times in a minute", "{}反复失联：一分钟内恢复了三次",
                 which_node(event));
    case State::kBadPath:
      return say("bad path: node {} cannot hear node {}, though others can",
                 "路径故障：节点 {} 收不到节点 {} 的消息，其他节点可以", event.node, event.peer);
    case State::kIsolated:
      if (event.peer.empty())
        return say("node {} is isolated: no other node answers", "节点 {} 被隔离：其他节点均无应答", event.node);
      return say("node {} lost contact with node {}; either may be at fault",
                 "节点 {} 与节点 {} 失去联系；无法判断是哪一方的问题", event.node, event.peer);
    case State::kPartitioned:
      return say("node {} has no majority; it reaches only ranks {}", "节点 {} 不在多数派一侧，只能联系到 rank {}",
                 event.node, alert.waiting);
    case State::kStarted:
      return say("a new run began", "新一次运行开始");
  }
  return {};
}

}  // namespace

Text summary_of(const Event& event) {
  const Alert& alert = event.alert;
  Text text = what_happened(event);
  if (alert.state != State::kPartitioned) text += victims(alert);
  if (!alert.detail.empty()) text += say("; {}", "；{}", before(alert.detail, "\n"));
  return {printable(text.en), printable(text.zh)};
}

Json to_json(const Event& event) {
  const Alert& alert = event.alert;
  Json json;
  json.add("time", seconds(event.time)).add("state", name_of(alert.state));
  json.add("node", event.node.empty() ? Json() : Json(event.node)).add("ranks", Json::array_of(alert.ranks));
  if (!event.peer.empty()) json.add("peer", event.peer);
  if (alert.signal != 0) json.add("signal", alert.signal);
  if (alert.status != 0) json.add("status", alert.status);
  if (alert.duration != 0) json.add("seconds", seconds(alert.duration));
  if (alert.state == State::kSlow) json.add("usual_seconds", seconds(alert.usual));
  if (!alert.waiting.empty()) json.add(alert.state == State::kPartitioned ? "reachable" : "waiting", alert.waiting);
  if (!alert.operation.empty()) json.add("operation", alert.operation);
  if (!alert.detail.empty()) json.add(alert.state == State::kCrashed ? "error" : "stack", alert.detail);
  json.add("observer", event.observer).add("job", event.job).add("attempt", event.attempt).add("size", event.size);
  json.add("observer_ranks", Json::array_of(event.observer_ranks)).add("utc_offset", event.utc_offset / kSecond);
  json.add("schema", kEventSchema);
  return json;
}

}  // namespace faultline::detector
