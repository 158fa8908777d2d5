#include "diagnose/performance/throttling.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "diagnose/performance/track.h"
#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr double kLowClock = 0.9;
constexpr std::size_t kFewestClockSamples = 3;
constexpr double kBusyPercent = 10;
// For devices that give no reason of their own: accelerators begin to protect themselves from about here.
constexpr double kHotCelsius = 85;

enum class Reason { kHeat, kBrake, kPowerCap, kNone };

// The clock while the device had work; unknown otherwise.
Values working_clock(const Track& track) {
  Values clock = track.column(metric::kClock);
  const Values busy = track.column(metric::kBusy);
  const Values idle = track.column(metric::kIdle);
  for (std::size_t row = 0; row < clock.size(); ++row) {
    if (busy[row] < kBusyPercent || idle[row] > 0 || clock[row] <= 0) clock[row] = kUnknown;
  }
  return clock;
}

double share_set(const Track& track, std::string_view flag, std::span<const std::size_t> rows) {
  const Values values = pick(track.column(flag), rows);
  return static_cast<double>(std::ranges::count(values, 1.0)) / static_cast<double>(rows.size());
}

Reason reason_for(const Track& track, std::span<const std::size_t> rows) {
  const double hottest = quantile(pick(track.column(metric::kTemperature), rows), 1);
  if (share_set(track, metric::kHot, rows) > 0.2) return Reason::kHeat;
  if (share_set(track, metric::kBraked, rows) > 0.2) return Reason::kBrake;
  if (share_set(track, metric::kPowerCapped, rows) > 0.5) return Reason::kPowerCap;
  if (median(pick(track.column(metric::kPower), rows)) >=
      0.95 * median(pick(track.column(metric::kPowerLimit), rows))) {
    return Reason::kPowerCap;
  }
  return hottest >= kHotCelsius && !track.has(metric::kHot) ? Reason::kHeat : Reason::kNone;
}

// Without a figure for its load, a device counts as idle if it draws little power or has parked its clock.
bool looks_idle(const Track& track, Stretch stretch, double full_clock, double working_power) {
  if (!std::isnan(median(stretch.of(track.column(metric::kBusy)))) || track.has(metric::kIdle)) return false;
  if (reason_for(track, stretch.rows()) != Reason::kNone) return false;
  const double power = median(stretch.of(track.column(metric::kPower)));
  const double clock_share = median(stretch.of(track.column(metric::kClock))) / full_clock;
  return clock_share < 0.25 || power < 0.75 * working_power * clock_share;
}

// Devices of one model, on the grid that they share.
struct Peers {
  Grid grid;
  Values median;
  Values upper;
  Values count;
  double working_power = 0;
};

Peers peers_of(const std::vector<const Track*>& devices) {
  Peers peers{.grid = grid_of(devices)};
  peers.count.resize(peers.grid.x.size());
  std::vector<Values> clocks;
  Values powers;
  for (const Track* device : devices) {
    clocks.push_back(values_at(device->x, working_clock(*device), peers.grid.x, peers.grid.reach));
    for (std::size_t i = 0; i < peers.count.size(); ++i) peers.count[i] += std::isnan(clocks.back()[i]) ? 0 : 1;
    powers.push_back(quantile(device->column(metric::kPower), 0.9));
  }
  peers.median = across(clocks, 0.5);
  peers.upper = across(clocks, 0.8);
  peers.working_power = median(powers);
  return peers;
}

struct Throttled {
  const Track* device = nullptr;
  std::vector<std::size_t> rows;
  Stretch longest;
  Reason reason = Reason::kNone;
  bool shared = false;  // by all of its peers that had work, and not for heat or a brake
  double clock = 0;
  double expected = 0;
  Values peers;  // their median clock at each row; empty without peers
};

std::optional<Throttled> find_throttling(const Track& device, const Peers& peers, bool shared) {
  const auto at_own_rows = [&](const Values& values) {
    return values_at(peers.grid.x, values, device.x, peers.grid.reach);
  };
  const Values clock = working_clock(device);
  const Values middle = at_own_rows(peers.median);
  const Values upper = at_own_rows(peers.upper);
  const Values count = at_own_rows(peers.count);
  const Values hot = device.column(metric::kHot);
  const Values braked = device.column(metric::kBraked);
  const double rated = quantile(device.column(metric::kRatedClock), 1);
  const double full = rated > 0 ? rated : quantile(clock, 0.9);

  std::vector<bool> low(clock.size());
  Values expected(clock.size(), full);
  for (std::size_t row = 0; row < clock.size(); ++row) {
    const bool below_own = clock[row] < kLowClock * full;
    const bool below_peers = clock[row] < kLowClock * middle[row] || (below_own && clock[row] < kLowClock * upper[row]);
    const bool says_so = clock[row] > 0 && (hot[row] > 0 || braked[row] > 0);
    low[row] = shared ? below_own && !below_peers : below_peers || says_so;
    expected[row] = below_peers ? upper[row] : std::fmax(full, middle[row]);
  }
  Throttled found{.device = &device};
  for (const Stretch& stretch : stretches(low, std::min(kFewestClockSamples, clock.size()))) {
    if (looks_idle(device, stretch, median(stretch.of(expected)), peers.working_power)) continue;
    for (const std::size_t row : stretch.rows()) found.rows.push_back(row);
    if (stretch.size() > found.longest.size()) found.longest = stretch;
  }
  if (found.rows.empty()) return std::nullopt;
  found.reason = reason_for(device, found.rows);
  const bool alone = !(median(pick(count, found.rows)) > 1);
  found.shared = shared && (found.reason == Reason::kPowerCap || (found.reason == Reason::kNone && !alone));
  found.clock = median(pick(clock, found.rows));
  found.expected = median(pick(expected, found.rows));
  if (!alone) found.peers = middle;
  return found;
}

void explain(Finding& finding, const Throttled& worst) {
  const Track& device = *worst.device;
  const double hottest = quantile(pick(device.column(metric::kTemperature), worst.rows), 1);
  const double power = median(pick(device.column(metric::kPower), worst.rows));
  const Text heat = std::isnan(hottest) ? Text{} : say(" It reached {:.0f} °C.", "温度最高达 {:.0f} °C。", hottest);
  const Text draw = std::isnan(power) ? Text{} : say(" It drew {:.0f} W.", "功率为 {:.0f} W。", power);
  const Text who = describe(finding.where);
  add_figure(finding, "temperature_c", hottest);
  add_figure(finding, "power_w", power);
  switch (worst.reason) {
    case Reason::kHeat:
      finding.id = "slow.throttling-heat";
      finding.explanation =
          Text{"The device overheated and lowered its clock to protect itself.", "设备过热，为自我保护而降频。"} + heat;
      finding.advice = {say("Check the cooling of {}: fans, airflow, heat sink and inlet temperature.",
                            "检查 {} 的散热：风扇、风道、散热器和进风温度。", who)};
      break;
    case Reason::kBrake:
      finding.id = "slow.throttling-hardware";
      finding.explanation = Text{"The hardware forced the clock down, as it does when a power supply asks it to.",
                                 "硬件强制降频，通常由电源的告警信号触发。"} +
                            heat + draw;
      finding.advice = {say("Check the power supplies and cables of {}, and the BMC's log.",
                            "检查 {} 的电源、供电线缆以及 BMC 日志。", who)};
      break;
    case Reason::kPowerCap:
      finding.id = "slow.throttling-power";
      finding.explanation = Text{"The device was held back by its power limit, and its peers were not, or less.",
                                 "设备受功率上限限制，而同类设备未受限或受限较轻。"} +
                            draw;
      finding.advice = {say("Compare the power limit of {} with its peers', and raise it to theirs.",
                            "将 {} 的功率上限与同类设备比较，并调到一致。", who)};
      break;
    case Reason::kNone:
      finding.id = "slow.throttling";
      finding.explanation = Text{"Nothing shows that it was hot, so power or a clock setting is the likely cause.",
                                 "没有过热的迹象，原因很可能是供电或频率设置。"} +
                            heat + draw;
      finding.advice = {say("Check the power supply, power limit and clock settings of {}.",
                            "检查 {} 的供电、功率上限和频率设置。", who)};
      break;
  }
  finding.advice.push_back(
      {"Keep jobs off the device until its clock holds under load: all ranks run at the pace of the slowest.",
       "在设备满载时频率恢复稳定之前不要在其上运行作业：所有 rank 都会被最慢的一个拖慢。"});
}

// `group` is devices that were slowed for one reason.
Slowdown put_in_words(const std::vector<Throttled>& group) {
  const auto loss = [](const Throttled& one) {
    return (1 - one.clock / one.expected) * static_cast<double>(one.rows.size());
  };
  const Throttled& worst = *std::ranges::max_element(group, {}, loss);
  const Track& device = *worst.device;
  Slowdown slowdown{.finding = {.category = Category::kThrottling}, .size = loss(worst)};
  Finding& finding = slowdown.finding;
  Period period{INFINITY, -INFINITY};
  for (const Throttled& one : group) {
    const Values& x = one.device->x;
    finding.where.push_back(one.device->place(PlaceKind::kDevice));
    if (finding.evidence.size() < 4)
      finding.evidence.push_back(one.device->quote(x[one.longest.first], x[one.longest.end - 1]));
    period = {std::min(period.from, x[one.rows.front()]), std::max(period.to, x[one.rows.back()])};
  }
  set_period(slowdown, period, {device.x.front(), device.x.back()});
  const Text against =
      worst.clock < worst.expected ? say(" instead of {:.0f} MHz", "（正常为 {:.0f} MHz）", worst.expected) : Text{};
  finding.summary = say("{0} ran at {1:.0f} MHz{2}{3}.", "{0} {3}降频至 {1:.0f} MHz{2}。",
                        sentence_subject(finding.where), worst.clock, against, when(finding));
  add_figure(finding, "clock_mhz", worst.clock);
  add_figure(finding, "expected_clock_mhz", worst.expected);
  add_figure(finding, "samples", static_cast<double>(worst.rows.size()));
  explain(finding, worst);
  const bool glimpse = worst.rows.size() < kFewestClockSamples;
  const bool reasoned = worst.reason != Reason::kNone;
  finding.confidence = glimpse                            ? (reasoned ? Confidence::kMedium : Confidence::kLow)
                       : reasoned || !worst.peers.empty() ? Confidence::kHigh
                                                          : Confidence::kMedium;
  slowdown.certainty = say("The clock was low in {} of {} samples.", "{1} 次采样中有 {0} 次频率偏低。",
                           worst.rows.size(), device.x.size());
  if (device.x.size() > 1) {
    finding.charts.push_back(make_chart(say("clock of {}", "{} 的频率", describe(device.place(PlaceKind::kDevice))),
                                        "MHz", device.x, device.column(metric::kClock), worst.peers));
  }
  if (worst.shared) {
    slowdown.weight = Weight::kRemark;
    finding.id = "slow.shared-clock-limit";
    finding.explanation = {
        "All devices under load did the same, as they do at a common power limit. None of them is at fault.",
        "所有带负载的设备表现相同，这是达到统一功率上限时的正常现象，没有设备故障。"};
    finding.advice.clear();
  }
  return slowdown;
}

}  // namespace

std::vector<Slowdown> check_clocks(std::span<const Series> series) {
  const std::vector<Track> tracks = tracks_of(series, Subject::kDevice);
  // Devices of different nodes are peers only if something shows that they are of one model.
  std::map<std::tuple<std::string, double, std::string>, std::vector<const Track*>> models;
  for (const Track& track : tracks) {
    if (!track.has(metric::kClock)) continue;
    const double rated = std::fmax(quantile(track.column(metric::kRatedClock), 1), 0);
    models[{track.first().name, rated, track.first().name.empty() && rated == 0 ? track.machine() : ""}].push_back(
        &track);
  }
  std::map<std::pair<bool, Reason>, std::vector<Throttled>> groups;
  for (const auto& [model, devices] : models) {
    const Peers peers = peers_of(devices);
    for (const Track* device : devices) {
      auto found = find_throttling(*device, peers, false);
      if (!found) found = find_throttling(*device, peers, true);
      if (found) groups[{found->shared, found->shared ? Reason::kNone : found->reason}].push_back(std::move(*found));
    }
  }
  std::vector<Slowdown> slowdowns;
  for (const auto& [reason, group] : groups) slowdowns.push_back(put_in_words(group));
  return slowdowns;
}

}  // namespace faultline::performance
