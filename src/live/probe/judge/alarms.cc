#include "live/probe/judge/alarms.h"

#include <algorithm>
#include <bit>

namespace faultline::probe {
namespace {

constexpr int kSightingsToRaise = 3;
constexpr std::uint32_t kLastFive = (1U << 5) - 1;
constexpr std::uint32_t kLastTen = (1U << 10) - 1;

}  // namespace

double window_seconds(const Sweep& sweep, double wanted) {
  return std::max(wanted, sweep.most_echoes / kEchoBudgetPerSecond);
}

std::vector<Alarm> Alarms::add_window(const std::vector<ProbedFault>& faults, Time time) {
  ++windows;
  last_window = time;
  for (auto& [key, alarm] : all) alarm.windows <<= 1;
  for (const ProbedFault& fault : faults) {
    Alarm& alarm = all[fmt::format("{} {}", name_of(fault.metric), describe(fault.where).en)];
    alarm.fault = fault;
    alarm.windows |= 1;
  }
  std::vector<Alarm> news;
  for (auto& [key, alarm] : all) {
    if (!alarm.raised && std::popcount(alarm.windows & kLastFive) >= kSightingsToRaise) {
      alarm.raised = true;
      alarm.began = time;
      ++alarm.times_raised;
      news.push_back(alarm);
    } else if (alarm.raised && (alarm.windows & kLastTen) == 0) {
      alarm.raised = false;
      alarm.ended = time;
      news.push_back(alarm);
    }
  }
  std::erase_if(all, [](const auto& entry) { return entry.second.times_raised == 0 && entry.second.windows == 0; });
  return news;
}

}  // namespace faultline::probe
