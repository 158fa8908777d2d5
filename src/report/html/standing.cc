#include "report/html/standing.h"

#include <map>
#include <tuple>

namespace faultline::html {
namespace {

using Fate = RunPicture::Fate;

// Finds the members that a verdict's place means.
class MemberIndex {
 public:
  explicit MemberIndex(const RunPicture& picture) : picture_(picture) {
    for (std::uint32_t id = 0; id < picture.machines.size(); ++id) machines_.emplace(picture.machines[id].node, id);
    for (std::uint32_t id = 0; id < picture.machines.size(); ++id) machines_.emplace(picture.machines[id].host, id);
    machines_.erase("");
    for (std::uint32_t id = 0; id < picture.members.size(); ++id) {
      const RunPicture::Member& member = picture.members[id];
      if (member.rank) members_[{By::kRank, std::nullopt, *member.rank}].push_back(id);
      if (member.pid) members_[{By::kPid, member.machine, *member.pid}].push_back(id);
      if (member.device) members_[{By::kDevice, member.machine, *member.device}].push_back(id);
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> machine(std::string_view name) const {
    const auto found = machines_.find(name);
    return found == machines_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::optional<std::uint32_t> machine(const Place& place) const {
    for (const std::string* name : {&place.node, &place.host, &place.address}) {
      if (const std::optional<std::uint32_t> found = machine(*name)) return found;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<std::uint32_t> members(const Place& place) const {
    if (place.kind != PlaceKind::kRank && place.kind != PlaceKind::kDevice) return {};
    const std::optional<std::uint32_t> own = machine(place);
    const auto found = place.rank     ? members_.find({By::kRank, std::nullopt, *place.rank})
                       : place.pid    ? members_.find({By::kPid, own, *place.pid})
                       : place.device ? members_.find({By::kDevice, own, *place.device})
                                      : members_.end();
    if (found == members_.end()) return {};
    std::vector<std::uint32_t> ids = found->second;
    std::erase_if(ids, [&](std::uint32_t id) {
      const std::optional<std::uint32_t> other = picture_.members[id].machine;
      return other ? !place.node.empty() && other != own : !place.rank && !place.node.empty();
    });
    return ids;
  }

 private:
  enum class By { kRank, kPid, kDevice };

  const RunPicture& picture_;
  std::map<std::string_view, std::uint32_t> machines_;
  std::map<std::tuple<By, std::optional<std::uint32_t>, int>, std::vector<std::uint32_t>> members_;
};

Standing by_fate(Fate fate) {
  if (fate == Fate::kNoLog) return Standing::kMissing;
  if (fate == Fate::kFaulted) return Standing::kErred;
  if (fate == Fate::kStopped) return Standing::kStopped;
  return fate == Fate::kWaited ? Standing::kWaited : Standing::kQuiet;
}

}  // namespace

const char* sign_of(Standing standing) {
  return std::array{"✕", "?", "!", "…", "■", "~", "·"}[static_cast<std::size_t>(standing)];
}

Text meaning_of(Standing standing) {
  switch (standing) {
    case Standing::kCulprit:
      return {"culprit", "故障源"};
    case Standing::kMissing:
      return {"missing: no log", "缺失：没有日志"};
    case Standing::kErred:
      return {"logged an error", "记录了错误"};
    case Standing::kVictim:
      return {"victim: waited", "受害者：等待"};
    case Standing::kStopped:
      return {"stopped", "被终止"};
    case Standing::kWaited:
      return {"waited", "等待"};
    case Standing::kQuiet:
      return {"no trouble seen", "未见异常"};
  }
  return {};
}

Standing Standings::of(const RunPicture::Party& party) const {
  for (const std::uint32_t id : party.members) {
    if (members[id] != Standing::kCulprit) return members[id];
  }
  return party.members.empty() ? Standing::kMissing : Standing::kCulprit;
}

Standings standings_of(const RunPicture& picture, const Verdict& verdict) {
  const MemberIndex index(picture);
  Standings standings{.machines = std::vector<const Place*>(picture.machines.size())};
  for (const RunPicture::Member& member : picture.members) standings.members.push_back(by_fate(member.fate));
  for (const Place& victim : verdict.victims) {
    for (const std::uint32_t id : index.members(victim)) {
      if (standings.members[id] == Standing::kWaited) standings.members[id] = Standing::kVictim;
    }
  }
  for (const Place& culprit : verdict.culprits) {
    const std::vector<std::uint32_t> ids = index.members(culprit);
    for (const std::uint32_t id : ids) standings.members[id] = Standing::kCulprit;
    if (!ids.empty()) continue;
    std::vector<std::optional<std::uint32_t>> machines = {index.machine(culprit)};
    for (const LinkEnd& end : culprit.ends) machines.push_back(index.machine(end.node));
    std::erase(machines, std::nullopt);
    if (machines.empty()) standings.elsewhere.push_back(&culprit);
    for (const std::optional<std::uint32_t> machine : machines) {
      if (standings.machines[*machine] == nullptr) standings.machines[*machine] = &culprit;
    }
  }
  return standings;
}

}  // namespace faultline::html
