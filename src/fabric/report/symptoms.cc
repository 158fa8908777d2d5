// The signs of an unwell link, in words.
#include <map>

#include "fabric/report/wording.h"

namespace faultline::fabric {
namespace {

Text counter_name(Counter counter) {
  static const std::map<Counter, Text> kNames = {
      {Counter::kSymbolErrors, {"symbol errors", "符号错误"}},
      {Counter::kReceiveErrors, {"receive errors", "接收错误"}},
      {Counter::kUncorrectableBlocks, {"uncorrectable FEC blocks", "FEC 不可纠正块"}},
      {Counter::kIntegrityErrors, {"link integrity errors", "链路完整性错误"}},
      {Counter::kRecoveries, {"link error recoveries", "链路错误恢复"}},
      {Counter::kBufferOverruns, {"buffer overruns", "缓冲区溢出"}},
      {Counter::kLocalPhysicalErrors, {"local physical errors", "本端物理错误"}},
      {Counter::kDiscards, {"discarded packets", "发送丢包"}},
      {Counter::kLinkDowns, {"link-downs", "链路中断"}}};
  return kNames.at(counter);
}

Text rate_name(const ErrorRateSign& sign) {
  if (sign.which == &ErrorRates::symbol) return {"symbol", "符号"};
  return sign.which == &ErrorRates::raw ? Text{"raw", "原始"} : Text{"effective", "纠错后"};
}

Text at_end(const Topology& topology, PortId port) {
  const Node& node = topology.owner(port);
  if (node.kind != NodeKind::kSwitch) return {"at the adapter", "网卡侧"};
  const PortId peer = topology.port(port).peer;
  if (peer != kNone && topology.owner(peer).kind != NodeKind::kSwitch) return {"at the switch", "交换机侧"};
  return say("at {}", "{} 侧", display_name(node));
}

Text describe_count(const CountSign& sign, Tense tense, const Text& end) {
  const Text name = counter_name(sign.counter);
  const Text where = sign.at_both_ends ? Text{"seen at both ends", "两端都记录的"} : end;
  if (tense == Tense::kGrowing) {
    const Text when = sign.since_earlier ? Text{"since the earlier snapshot", "自上一份快照以来"}
                                         : Text{"while ibdiagnet ran", "在 ibdiagnet 运行期间"};
    return say("{0} {1} grew by {2} {3}, to {4}", "{1}{0}{3}增加 {2}，达到 {4}", name, where, sign.growth, when,
               sign.total);
  }
  const Text remark = tense == Tense::kOver ? Text{", none since the earlier snapshot", "，自上一份快照以来没有增加"}
                      : sign.full           ? Text{" (the counter is full)", "（计数器已满）"}
                                            : Text{};
  return say("{2} {0} {1}{3}", "{1}{0}累计 {2}{3}", name, where, sign.total, remark);
}

Text describe_rate(const RateSign& sign) {
  const std::string rate = format_rate(sign.rate);
  if (!sign.expected.known()) return say("runs at {}: on one lane only", "速率为 {}：只有一条通道在工作", rate);
  const std::string expected = format_rate(sign.expected);
  return sign.of_peers ? say("runs at {}, while its peers run at {}", "速率为 {}，而同类链路为 {}", rate, expected)
                       : say("runs at {}, though both ends support {}", "速率为 {}，而两端都支持 {}", rate, expected);
}

}  // namespace

Text describe(const Bottleneck& end) {
  const Text amount = end.packets > 0 ? say("{:.0f} ticks a packet", "平均每个包 {:.0f} 个时钟周期",
                                            static_cast<double>(end.wait) / static_cast<double>(end.packets))
                                      : say("{} ticks", "共 {} 个时钟周期", end.wait);
  const Text when =
      end.tense == Tense::kGrowing ? Text{"between two readings", "两次读数之间"} : Text{"over its life", "历史累计"};
  Text waited = say("waited to send for {0} {1}", "{1}发送等待{0}", amount, when);
  if (end.upstream.empty()) return waited;
  return waited + say(", and holds up {} more upstream", "，并拖累上游 {} 个端口", end.upstream.size());
}

Text describe(const Topology& topology, const Symptom& symptom) {
  const Text end = at_end(topology, symptom.port);
  if (const auto* count = std::get_if<CountSign>(&symptom.sign)) return describe_count(*count, symptom.tense, end);
  if (const auto* rate = std::get_if<RateSign>(&symptom.sign)) return describe_rate(*rate);
  if (const auto* errors = std::get_if<ErrorRateSign>(&symptom.sign)) {
    return say("{0} BER {1:.1e} {2}, above {3:.0e}", "{2}{0}误码率（BER）为 {1:.1e}，高于 {3:.0e}", rate_name(*errors),
               errors->rate, end, errors->limit);
  }
  if (const auto* root = std::get_if<Bottleneck>(&symptom.sign))
    return say("congestion ends here: the port {} {}", "拥塞止于此处：{}端口{}", end, describe(*root));
  if (const auto* remark = std::get_if<std::string>(&symptom.sign))
    return say("ibdiagnet reports: {}", "ibdiagnet 报告：{}", *remark);
  return {"is up but not active, so it carries no traffic", "已连通但未激活，不能承载流量"};
}

Text describe(const CommonSign& common) {
  if (const auto* count = std::get_if<CountSign>(&common.sign)) {
    return say("{0} ports have {1}, but no more than is common in this fabric; they are not listed.",
               "{0} 个端口有{1}，但未超出该网络的普遍水平，未逐条列出。", common.count, counter_name(count->counter));
  }
  if (const auto* errors = std::get_if<ErrorRateSign>(&common.sign)) {
    return say(
        "{0} ports have a {1} BER above {2:.0e}, but no higher than is common in this fabric; they are not listed.",
        "{0} 个端口的{1}误码率高于 {2:.0e}，但未超出该网络的普遍水平，未逐条列出。", common.count, rate_name(*errors),
        errors->limit);
  }
  if (const auto* rate = std::get_if<RateSign>(&common.sign)) {
    return say("{} links run at {} though both ends support {}; so many are taken for design.",
               "{} 条链路的速率为 {}，而两端都支持 {}；数量很多，视为设计如此。", common.count, format_rate(rate->rate),
               format_rate(rate->expected));
  }
  return say("{} links are up but not active: no subnet manager seems to be running.",
             "{} 条链路已连通但未激活：子网管理器似乎没有运行。", common.count);
}

}  // namespace faultline::fabric
