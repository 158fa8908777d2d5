#include "diagnose/performance/congestion.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "diagnose/performance/track.h"
#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr double kLeastTraffic = 1000;
constexpr std::size_t kFewestPortSamples = 3;
constexpr double kBurst = 4;  // times the limit, for a few samples to count in a run that is calm on the whole

// A count for each unit of traffic, and the level from which that means trouble.
struct Signal {
  std::string_view count;
  std::string_view traffic;  // empty for microseconds of time
  double limit = 0;
  Text name;
};

std::vector<Signal> signs_of_congestion(const CongestionLimits& limits) {
  using namespace metric;
  return {
      {kPausesReceived,
       kPacketsSent,
       limits.pauses_per_packet,
       {"pause frames received per 100 packets sent", "每发送 100 个报文收到的暂停帧数"}},
      {kPausedMicroseconds, {}, 0.05, {"percent of the time paused", "被暂停时间的百分比"}},
      {kNotifications,
       kPacketsSent,
       0.01,
       {"congestion notifications per 100 packets sent", "每发送 100 个报文收到的拥塞通知数"}},
      {kWaitTicks, kWordsSent, 0.1, {"ticks of waiting per 100 words sent", "每发送 100 个字的等待时钟数"}},
      {kDiscards, kPacketsSent, 1e-4, {"discards per 100 packets sent", "每发送 100 个报文的丢弃数"}},
  };
}

Signal sign_of_slow_receiver() {
  return {metric::kPausesSent,
          metric::kPacketsReceived,
          0.02,
          {"pause frames sent per 100 packets received", "每接收 100 个报文发出的暂停帧数"}};
}

// What the busiest counter of a kind gained before each row. Empty if the port has none of that kind.
struct Gains {
  std::string_view counter;
  Values rows;
  double total = 0;
};

Gains gains_of(const Track& port, std::string_view kind) {
  Gains best;
  for (const SeriesColumn& column : port.columns) {
    if (!column.metric.starts_with(kind)) continue;
    Gains gains{std::string_view(column.metric).substr(kind.size()), Values(port.x.size(), kUnknown)};
    for (std::size_t row = 1; row < port.x.size(); ++row) {
      gains.rows[row] = column.values[row] - column.values[row - 1];
      gains.total += std::fmax(gains.rows[row], 0);
    }
    if (best.rows.empty() || gains.total > best.total) best = std::move(gains);
  }
  return best;
}

Values traffic_of(const Track& port, const Signal& signal) {
  if (!signal.traffic.empty()) return gains_of(port, signal.traffic).rows;
  if (!clock_time(port.x.front())) return {};
  Values elapsed(port.x.size(), kUnknown);
  for (std::size_t row = 1; row < elapsed.size(); ++row) elapsed[row] = (port.x[row] - port.x[row - 1]) * 1e6;
  return elapsed;
}

struct Pressure {
  const Track* port = nullptr;
  const Signal* signal = nullptr;
  double ratio = 0;  // over the whole run, or over its bursts if only they pass the limit
  double level = 0;  // the whole run's ratio, in limits
  Values ratios;     // of each row
  Stretch stretch;   // from the first row above the limit to the last; empty unless the port is under pressure
};

Pressure pressure_on(const Track& port, const Signal& signal) {
  Pressure pressure{&port, &signal, 0, 0, Values(port.x.size(), kUnknown)};
  const Values counts = gains_of(port, signal.count).rows;
  const Values traffic = traffic_of(port, signal);
  if (counts.empty() || traffic.empty()) return pressure;
  double count_sum = 0;
  double traffic_sum = 0;
  std::vector<bool> above(counts.size());
  std::vector<bool> far_above(counts.size());
  for (std::size_t row = 1; row < counts.size(); ++row) {
    if (std::isnan(counts[row] + traffic[row])) continue;
    count_sum += counts[row];
    traffic_sum += traffic[row];
    if (traffic[row] < kLeastTraffic) continue;
    pressure.ratios[row] = counts[row] / traffic[row];
    above[row] = pressure.ratios[row] >= signal.limit;
    far_above[row] = pressure.ratios[row] >= kBurst * signal.limit;
  }
  if (traffic_sum < kLeastTraffic) return pressure;
  pressure.ratio = count_sum / traffic_sum;
  pressure.level = pressure.ratio / signal.limit;
  const auto found = pressure.level >= 1 ? stretches(above, 1) : stretches(far_above, kFewestPortSamples);
  if (found.empty()) return pressure;
  pressure.stretch = {found.front().first, found.back().end};
  const Stretch longest = std::ranges::max(found, {}, &Stretch::size);
  pressure.ratio = std::fmax(pressure.ratio, median(longest.of(pressure.ratios)));
  return pressure;
}

class Cabling {
 public:
  explicit Cabling(std::span<const Attribute> attributes) {
    for (const Attribute& attribute : attributes) {
      if (attribute.key != "switch" && !attribute.key.starts_with("switch.")) continue;
      const auto device = attribute.key == "switch" ? attribute.who.device : std::nullopt;
      for (const std::string& machine : {attribute.quote.node.str(), attribute.who.host}) {
        if (!machine.empty()) switches_[{machine, device, attribute.key}] = attribute.value;
      }
    }
  }

  // Empty if it is not known.
  [[nodiscard]] std::string switch_of(const Track& port) const {
    const Series& series = port.first();
    for (const std::string& machine : {series.quote.node.str(), series.who.host}) {
      auto found = switches_.find({machine, series.who.device, "switch"});
      if (found == switches_.end()) found = switches_.find({machine, std::nullopt, "switch." + series.name});
      if (found != switches_.end()) return found->second;
    }
    return {};
  }

  [[nodiscard]] Place link_of(const Track& port) const {
    Place link = port.place(PlaceKind::kLink);
    const std::string& name = port.first().name;
    link.ends.push_back(
        {.node = link.node, .port = name.empty() && link.device ? fmt::format("device {}", *link.device) : name});
    if (std::string leaf = switch_of(port); !leaf.empty()) link.ends.push_back({.switch_name = std::move(leaf)});
    return link;
  }

 private:
  std::map<std::tuple<std::string, std::optional<int>, std::string>, std::string> switches_;
};

std::optional<Slowdown> check_errors(const Track& port, const Cabling& cabling) {
  const Gains errors = gains_of(port, metric::kErrors);
  const Gains downs = gains_of(port, metric::kLinkDowns);
  const double packets = gains_of(port, metric::kPacketsReceived).total;
  // A link within its specified bit error rate damages about one packet in thirty million.
  const bool damaged = errors.total >= 10 && errors.total > 1e-7 * packets;
  if (!damaged && downs.total < 2) return std::nullopt;
  const Gains& shown = damaged ? errors : downs;
  std::vector<bool> rising;
  for (const double gain : shown.rows) rising.push_back(gain > 0);
  const Stretch stretch = stretches(rising, 1, rising.size()).front();
  Slowdown slowdown{.finding = {.id = "slow.link-errors", .category = Category::kLinkDegraded}, .size = shown.total};
  Finding& finding = slowdown.finding;
  finding.where = {cabling.link_of(port)};
  set_period(slowdown, {port.x[stretch.first - 1], port.x[stretch.end - 1]}, {port.x.front(), port.x.back()});
  finding.summary =
      say("{0} had physical errors{1}: {2} rose by {3:.0f}.", "{0} {1}出现物理层错误：{2} 增加了 {3:.0f}。",
          sentence_subject(finding.where), when(finding), shown.counter, shown.total);
  finding.explanation = {
      "Congestion damages no frames and takes no link down, so the cable, a transceiver or a port is at fault.",
      "拥塞不会损坏报文，也不会使链路中断，因此问题出在线缆、光模块或端口上。"};
  finding.advice = {say("Reseat or replace the cable and transceivers of {}.", "重新插拔或更换 {} 的线缆和光模块。",
                        describe(finding.where))};
  finding.evidence = {port.quote(port.x[stretch.first], port.x[stretch.end - 1])};
  finding.charts = {make_chart(say("{} a sample", "每次采样的 {}", shown.counter), "", port.x, shown.rows)};
  const auto samples = std::count(rising.begin(), rising.end(), true);
  finding.confidence = samples >= std::ptrdiff_t{kFewestPortSamples} ? Confidence::kHigh : Confidence::kMedium;
  slowdown.certainty =
      say("The counter rose in {} of {} intervals.", "{1} 个采样间隔中有 {0} 个出现增长。", samples, port.x.size() - 1);
  add_figure(finding, damaged ? "errors" : "link_downs", shown.total);
  if (packets > 0) add_figure(finding, "packets_received", packets);
  return slowdown;
}

// Those of `all` that are under pressure, and not far less so than the worst; the worst first.
std::vector<Pressure> worst_of(std::vector<Pressure> all, double share) {
  std::erase_if(all, [](const Pressure& one) { return one.stretch.size() == 0; });
  std::ranges::stable_sort(all, std::greater(), &Pressure::level);
  if (!all.empty())
    std::erase_if(all, [least = share * all.front().level](const Pressure& one) { return one.level < least; });
  return all;
}

Slowdown outline(const std::vector<Pressure>& pressed, const std::vector<const Track*>& ports, const Cabling& cabling) {
  const Pressure& worst = pressed.front();
  const Values& x = worst.port->x;
  Slowdown slowdown{.finding = {.category = Category::kCongestion}, .size = worst.level};
  Finding& finding = slowdown.finding;
  std::set<const Track*> named;
  for (const Pressure& one : pressed) {
    named.insert(one.port);
    finding.where.push_back(cabling.link_of(*one.port));
    if (finding.evidence.size() < 4)
      finding.evidence.push_back(one.port->quote(one.port->x[one.stretch.first], one.port->x[one.stretch.end - 1]));
  }
  set_period(slowdown, {x[worst.stretch.first - 1], x[worst.stretch.end - 1]}, {x.front(), x.back()});
  const double reach = grid_of({&worst.port, 1}).reach;
  std::vector<Values> others;
  Values calm;
  for (const Track* port : ports) {
    if (named.contains(port)) continue;
    const Pressure other = pressure_on(*port, *worst.signal);
    others.push_back(values_at(port->x, other.ratios, x, reach));
    calm.push_back(median(other.ratios));
  }
  finding.explanation = say("On {0} the {1} reached {2:.3g}", "{0} 上{1}达到 {2:.3g}", describe(finding.where.front()),
                            worst.signal->name, 100 * worst.ratio);
  finding.explanation += std::isnan(median(calm))
                             ? Text{".", "。"}
                             : say(", against {:.2g} on the other ports.", "，其他端口为 {:.2g}。", 100 * median(calm));
  if (x.size() > 2) {
    Chart chart = make_chart(worst.signal->name, "", x, worst.ratios, across(others, 0.5));
    for (double& value : chart.values) value *= 100;
    for (double& value : chart.peers) value *= 100;
    finding.charts.push_back(std::move(chart));
  }
  add_figure(finding, "per_100", 100 * worst.ratio);
  add_figure(finding, "peers_per_100", 100 * median(calm));
  add_figure(finding, "ports", static_cast<double>(pressed.size()));
  const bool errors_known = !gains_of(*worst.port, metric::kErrors).rows.empty();
  slowdown.certainty = errors_known ? Text{"The port shows no physical errors to speak of, so its link is sound.",
                                           "该端口没有明显的物理层错误，链路本身正常。"}
                                    : Text{"No error counters were recorded, so a bad link is not ruled out.",
                                           "没有记录错误计数，因此不能排除链路故障。"};
  return slowdown;
}

Slowdown tell_congestion(const std::vector<Pressure>& pressed, const std::vector<const Track*>& ports,
                         const Cabling& cabling) {
  Slowdown slowdown = outline(pressed, ports, cabling);
  Finding& finding = slowdown.finding;
  finding.id = "slow.congestion";
  std::map<std::string, std::size_t> leaves;
  for (const Pressure& one : pressed) ++leaves[cabling.switch_of(*one.port)];
  const auto& [leaf, count] = *std::ranges::max_element(leaves, {}, [](const auto& entry) { return entry.second; });

  if (leaf.empty() || count < 2 || 4 * count < 3 * pressed.size()) {
    finding.summary = say("The network held back traffic on {0} of {1} ports{2}.",
                          "{2}网络拥塞抑制了 {1} 个端口中 {0} 个的流量。", pressed.size(), ports.size(), when(finding));
    finding.advice = {
        {"Check the uplinks of the switches that these ports are cabled to, for flows that collide on one of them and "
         "for other jobs' traffic.",
         "检查这些端口所连交换机的上行链路：是否有多条流挤在同一条链路上，或存在其他作业的流量。"}};
    if (leaves.contains(""))
      finding.advice.push_back(
          {"Add the fabric's topology or the hosts' LLDP output to the input, to have the switch named.",
           "在输入中加入网络拓扑或主机的 LLDP 输出，即可指出具体的交换机。"});
    return slowdown;
  }
  finding.summary = say("Switch {0} was congested{1}, and held back traffic on {2} of its hosts' ports.",
                        "交换机 {0} {1}发生拥塞，抑制了其下 {2} 个主机端口的流量。", leaf, when(finding), count);
  finding.advice = {
      say("Check the uplinks of {}: one that is down or slow, flows that collide on one, and other jobs' traffic.",
          "检查 {} 的上行链路：是否有链路中断或降速、多条流挤在同一条链路上，或存在其他作业的流量。", leaf)};
  slowdown.victims = std::move(finding.where);
  finding.where = {{.kind = PlaceKind::kSwitch, .switch_name = leaf}};
  return slowdown;
}

Slowdown tell_slow_receivers(const std::vector<Pressure>& pressed, const std::vector<const Track*>& ports,
                             const Cabling& cabling) {
  Slowdown slowdown = outline(pressed, ports, cabling);
  Finding& finding = slowdown.finding;
  finding.id = "slow.receiver";
  finding.summary =
      say("The host at {0} could not take its traffic fast enough{1}, and paused the network.",
          "{0} 所连的主机{1}来不及接收流量，向网络发出了暂停帧。", describe(finding.where), when(finding));
  finding.advice = {{"Check that adapter's PCIe width and speed, and the load on its host's memory.",
                     "检查该网卡的 PCIe 位宽和速率，以及所在主机的内存负载。"}};
  return slowdown;
}

}  // namespace

std::vector<Slowdown> check_ports(std::span<const Series> series, std::span<const Attribute> attributes,
                                  const CongestionLimits& limits) {
  const std::vector<Track> tracks = tracks_of(series, Subject::kPort);
  if (tracks.empty()) return {};
  const Cabling cabling(attributes);
  const std::vector<Signal> signals = signs_of_congestion(limits);
  const Signal pausing = sign_of_slow_receiver();
  std::vector<Slowdown> slowdowns;
  std::vector<const Track*> sound;
  std::vector<Pressure> paused;
  std::vector<Pressure> receivers;
  for (const Track& port : tracks) {
    if (auto errors = check_errors(port, cabling)) {
      slowdowns.push_back(std::move(*errors));
      continue;
    }
    sound.push_back(&port);
    std::vector<Pressure> own;
    for (const Signal& signal : signals) own.push_back(pressure_on(port, signal));
    own = worst_of(std::move(own), 0);
    // Pauses begin at the port that sends them without being paused itself.
    own.empty() ? receivers.push_back(pressure_on(port, pausing)) : paused.push_back(std::move(own.front()));
  }
  paused = worst_of(std::move(paused), limits.share_of_worst);
  receivers = worst_of(std::move(receivers), limits.share_of_worst);
  if (!receivers.empty()) slowdowns.push_back(tell_slow_receivers(receivers, sound, cabling));
  if (!paused.empty()) {
    slowdowns.push_back(tell_congestion(paused, sound, cabling));
    if (!receivers.empty()) slowdowns.back().finding.role = Role::kSymptom;
  }
  return slowdowns;
}

}  // namespace faultline::performance
