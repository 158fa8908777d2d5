#include "diagnose/performance/measured.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace faultline {
namespace {

RunPicture picture_of_subject(std::span<const Series> series, Subject subject) {
  RunPicture picture;
  std::map<std::string_view, std::uint32_t> machines;
  std::set<std::tuple<std::string_view, std::optional<int>, std::optional<int>, std::optional<int>>> seen;
  for (const Series& one : series) {
    const Who& who = one.who;
    const std::string_view name = one.quote.node.empty() ? who.host : one.quote.node.view();
    if (one.subject != subject || !(who.rank || who.device || who.pid)) continue;
    if (!seen.emplace(name, who.rank, who.device, who.rank ? std::nullopt : who.pid).second) continue;
    RunPicture::Member member{.rank = who.rank, .device = who.device, .pid = who.pid};
    if (!name.empty()) {
      const auto [machine, is_new] = machines.try_emplace(name, picture.machines.size());
      if (is_new) picture.machines.push_back({std::string(name), who.host});
      member.machine = machine->second;
    }
    picture.members.push_back(member);
  }
  return picture;
}

}  // namespace

RunPicture picture_of_measured(std::span<const Series> series, std::span<const Place> culprits) {
  const auto fitness = [&](const RunPicture& picture) {
    const auto is_culprit = [&](const RunPicture::Member& member) {
      const Place& place = culprits.back();
      return std::tie(member.rank, member.device, member.pid) == std::tie(place.rank, place.device, place.pid);
    };
    return std::pair(!culprits.empty() && std::ranges::any_of(picture.members, is_culprit), picture.members.size());
  };
  RunPicture best;
  for (const Subject subject : {Subject::kSteps, Subject::kDevice, Subject::kProcess}) {
    RunPicture picture = picture_of_subject(series, subject);
    if (fitness(picture) > fitness(best)) best = std::move(picture);
  }
  return best;
}

}  // namespace faultline
