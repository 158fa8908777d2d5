#include "report/probe/findings.h"

#include <algorithm>
#include <cmath>

namespace faultline::probe {
namespace {

double slowdown_percent(const ProbedFault& fault) { return 100 * (1 - fault.value / std::max(fault.typical, 1.0)); }

Text subject_of(const ProbedFault& fault) {
  if (fault.cause == ProbedCause::kPath) {
    return say("the path from {} to {}", "从 {} 到 {} 的路径", fault.from, fault.to);
  }
  if (fault.where.size() == 1) return describe(fault.where[0]);
  return say("one of {}", "{} 其中之一", describe(fault.where));
}

Text direction_of(const ProbedFault& fault) {
  if (fault.cause == ProbedCause::kPath || (fault.from.empty() && fault.to.empty())) return {};
  const std::string& node = fault.where[0].node;
  if (fault.from.empty() || (!node.empty() && fault.to.starts_with(node + ' ')))
    return say(" towards {}", "（流向 {} 的方向）", fault.to);
  return say(" out of {}", "（从 {} 发出的方向）", fault.from);
}

Text complaint(const ProbedFault& fault) {
  const std::string value = format_value(fault.metric, fault.value);
  const std::string typical = format_value(fault.metric, fault.typical);
  switch (fault.metric) {
    case PathMetric::kBandwidth:
      return say("is {0:.0f}% slow{1}: {2} against its peers' {3}", "慢 {0:.0f}%{1}：{2}，同类为 {3}",
                 slowdown_percent(fault), direction_of(fault), value, typical);
    case PathMetric::kLatency:
      return say("adds {} to a round trip: {} against its peers' {}", "使往返时延增加 {}：{}，同类为 {}",
                 format_value(fault.metric, fault.value - fault.typical), value, typical);
    case PathMetric::kJitter:
      return say("has {} of jitter against its peers' {}", "抖动为 {}，同类为 {}", value, typical);
    case PathMetric::kLoss:
      break;
  }
  if (fault.value >= kAllLost) return {"passes no packets", "完全不通"};
  return say("loses {} of round trips against its peers' {}", "往返丢包率为 {}，同类为 {}", value, typical);
}

Text past_of(const ProbedFault& fault) {
  if (!fault.since) return {};
  const std::string when = format_time(*fault.since);
  return fault.from_the_start
             ? say(" It has been so since it was first measured, at {} UTC.", "自 {} UTC 首次测量起即如此。", when)
             : say(" It has been degraded since {} UTC.", "自 {} UTC 起劣化。", when);
}

const char* id_of(const ProbedFault& fault) {
  if (fault.cause != ProbedCause::kPart)
    return fault.cause == ProbedCause::kPath ? "probe.bad-path" : "probe.busy-host";
  constexpr std::array kIds = {"probe.slow-link", "probe.delay", "probe.jitter", "probe.packet-loss"};
  return kIds[static_cast<std::size_t>(fault.metric)];
}

Text explanation_of(const ProbedFault& fault) {
  if (fault.cause == ProbedCause::kBusyHost) {
    return {"The host's processor, not its link, set the pace of these probes.",
            "探测速度受限于该主机的处理器，而不是链路。"};
  }
  if (fault.cause == ProbedCause::kPath) {
    return {"Both hosts do well with others, and no known link explains it.",
            "两端主机与其他主机通信均正常，已知链路均无法解释。"};
  }
  if (fault.where.size() > 1) {
    return {"Every bad path crosses all of these, so probes cannot tell them apart.",
            "每条异常路径都经过上述全部对象，探测无法区分。"};
  }
  if (fault.where[0].kind == PlaceKind::kSwitch)
    return {"Most of its links are affected.", "该交换机的多数链路均受影响。"};
  if (fault.where[0].kind == PlaceKind::kNode) return {"All of its ports are affected.", "该主机的所有端口均受影响。"};
  return {"Paths over it stay bad; probes cannot tell its cable from the port at either end.",
          "经过它的路径持续异常；探测无法区分线缆及其两端的端口。"};
}

std::vector<Text> advice_for(const ProbedFault& fault) {
  const Text subject = describe(fault.where);
  if (fault.cause == ProbedCause::kBusyHost) {
    return {say("Look for stray processes, CPU limits and a low clock on {}, then probe again.",
                "检查 {} 上的残留进程、CPU 限额和主频，然后重新探测。", subject)};
  }
  if (fault.cause == ProbedCause::kPath) {
    return {say("Read the error counters of the switches between {} and {}.", "查看 {} 与 {} 之间交换机的错误计数器。",
                fault.from, fault.to)};
  }
  std::vector<Text> advice;
  const Place& first = fault.where[0];
  if (fault.where.size() > 1) {
    advice.push_back(say("Compare the error counters and rates of {}, or probe with more hosts.",
                         "对比 {} 的错误计数器和速率，或加入更多主机重新探测。", subject));
  } else if (first.kind == PlaceKind::kSwitch) {
    advice.push_back(say("Check the log, temperature and queue settings of {}, and route around it.",
                         "检查 {} 的日志、温度和队列配置，并将流量绕开。", subject));
  } else if (first.kind == PlaceKind::kNode) {
    advice.push_back(say("Drain {}, and check its PCIe links, driver and firmware.",
                         "隔离 {}，检查其 PCIe 链路、驱动和固件。", subject));
  } else if (!first.node.empty()) {
    advice.push_back(
        say("Drain {0}; check the rate, PCIe width and error counters of {1}, then reseat or replace its cable.",
            "隔离 {0}；检查 {1} 的速率、PCIe 宽度和错误计数器，然后重插或更换线缆。", first.node,
            first.ends.empty() ? first.node : first.ends[0].port));
  } else {
    advice.push_back(say("Take {} out of routing; check both ports' rates and error counters, then its cable.",
                         "将{} 移出路由；检查两端端口的速率和错误计数器，然后检查线缆。", subject));
  }
  if (fault.from_the_start) {
    advice.push_back({"Since it was never better, look at how it was built and configured before suspecting wear.",
                      "它从未正常过，应先检查安装和配置，再考虑老化。"});
  }
  advice.push_back({"Make sure that no job was using it during the sweep: steady traffic looks the same.",
                    "确认探测期间没有作业占用它：持续的业务流量会有同样的表现。"});
  return advice;
}

}  // namespace

Finding finding_of(const ProbedFault& fault) {
  Finding finding{.id = id_of(fault),
                  .category = category_of(fault),
                  .confidence = fault.confidence,
                  .summary = say("{} {}.{}", "{} {}。{}", subject_of(fault), complaint(fault), past_of(fault)),
                  .explanation = explanation_of(fault),
                  .where = fault.where,
                  .advice = advice_for(fault),
                  .began = fault.since};
  char& initial = finding.summary.en[0];
  if (initial >= 'a' && initial <= 'z') initial += 'A' - 'a';
  const std::string key = json_unit(fault.metric).key;
  if (fault.metric == PathMetric::kBandwidth) {
    finding.figures.push_back({"slowdown_percent", std::round(10 * slowdown_percent(fault)) / 10});
  }
  finding.figures.push_back({key, in_json_unit(fault.metric, fault.value)});
  finding.figures.push_back({"peer_" + key, in_json_unit(fault.metric, fault.typical)});
  return finding;
}

std::string format_value(PathMetric metric, double value) {
  if (metric == PathMetric::kLoss) return fmt::format("{:.3g}%", 100 * value);
  if (metric == PathMetric::kBandwidth) {
    return value < 999.5e6 ? fmt::format("{:.3g} Mbit/s", value / 1e6) : fmt::format("{:.3g} Gbit/s", value / 1e9);
  }
  return value < 999.5 ? fmt::format("{:.3g} us", value) : fmt::format("{:.3g} ms", value / 1000);
}

Text label(PathMetric metric) {
  constexpr std::array kChinese = {"带宽", "时延", "抖动", "丢包"};
  return {std::string(name_of(metric)), kChinese[static_cast<std::size_t>(metric)]};
}

}  // namespace faultline::probe
