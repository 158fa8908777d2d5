#include <algorithm>

#include "diagnose/situation/identity.h"

namespace faultline::analysis {
namespace {

// Members leave a set-up within about a second, so a smaller difference is no offset.
constexpr Duration kSameMoment = 2 * kSecond;

using Joinings = std::map<MachineId, Time>;

// Gives an offset to each machine of one group, from the first of them that has one.
bool spread_offsets(Job& job, const Joinings& moments) {
  const auto anchor = std::find_if(moments.begin(), moments.end(),
                                   [&](const auto& one) { return job.machines[one.first].clock_offset.has_value(); });
  if (anchor == moments.end()) return false;
  const Time moment = anchor->second - *job.machines[anchor->first].clock_offset;
  for (const auto& [machine, time] : moments) {
    std::optional<Duration>& offset = job.machines[machine].clock_offset;
    if (!offset) offset = time - moment;
  }
  return true;
}

}  // namespace

void align_clocks(Job& job) {
  std::vector<Joinings> by_group(job.groups.size());
  for (const Process& process : job.processes) {
    for (const Membership& membership : process.memberships) {
      // A group that is read from a table needs no exchange, so its members finish when they please.
      const bool exchanged = membership.fact != nullptr && !membership.fact->alias.empty();
      if (process.machine && membership.joined && exchanged)
        by_group[membership.group].try_emplace(*process.machine, *membership.joined);
    }
  }
  std::erase_if(by_group, [](const Joinings& moments) { return moments.size() < 2; });
  if (by_group.empty()) return;
  std::stable_sort(by_group.begin(), by_group.end(),
                   [](const Joinings& a, const Joinings& b) { return a.size() > b.size(); });
  job.machines[by_group[0].begin()->first].clock_offset = 0;
  // Data and pipeline groups cross each other, so a few passes reach every machine.
  for (int pass = 0; pass < 4; ++pass) {
    std::erase_if(by_group, [&](const Joinings& moments) { return spread_offsets(job, moments); });
  }

  std::vector<Duration> offsets;
  for (const Machine& machine : job.machines) {
    if (machine.clock_offset) offsets.push_back(*machine.clock_offset);
  }
  std::sort(offsets.begin(), offsets.end());
  const Duration median = offsets[offsets.size() / 2];
  for (Machine& machine : job.machines) {
    if (!machine.clock_offset) continue;
    const Duration offset = *machine.clock_offset - median;
    machine.clock_offset = std::abs(offset) < kSameMoment ? 0 : offset;
  }
}

}  // namespace faultline::analysis
