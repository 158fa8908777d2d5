#include "live/probe/planner.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace faultline::probe {
namespace {

Route direct(int from, int to) { return {.flow = {from, to}, .links = {link_out_of(from), link_into(to)}}; }

void put(Pattern& pattern, int round, Route route) {
  if (round >= std::ssize(pattern)) pattern.resize(round + 1);
  pattern[round].push_back(std::move(route));
}

// The circle method: the last seat stays while the others turn. With an odd number, that seat is empty.
void add_tournament(Pattern& pattern, const std::vector<int>& rail) {
  const int size = static_cast<int>(rail.size());
  const int turning = size % 2 == 0 ? size - 1 : size;
  for (int turn = 0; turn < turning; ++turn) {
    for (int seat = 0; seat <= turning / 2; ++seat) {
      const int one = (turn + seat) % turning;
      const int other = seat == 0 ? turning : (turn + turning - seat) % turning;
      if (other >= size) continue;
      put(pattern, 2 * turn, direct(rail[one], rail[other]));
      put(pattern, 2 * turn + 1, direct(rail[other], rail[one]));
    }
  }
}

struct LeafSpine {
  std::vector<std::vector<int>> ports;    // by leaf
  std::vector<std::vector<int>> uplinks;  // by leaf and spine
};

// Empty unless the rail is a complete two-tier network.
LeafSpine as_leaf_spine(const Network& network, const std::vector<int>& rail) {
  std::map<int, std::vector<int>> ports_by_leaf;
  for (const int port : rail) {
    if (network.leaf_of(port) >= 0) ports_by_leaf[network.leaf_of(port)].push_back(port);
  }
  std::map<int, std::map<int, int>> uplinks;
  for (int cable = static_cast<int>(network.ports.size()); cable < std::ssize(network.cables); ++cable) {
    const int a = network.cables[cable].a.switch_index;
    const int b = network.cables[cable].b.switch_index;
    if (network.cables[cable].unseen || ports_by_leaf.contains(a) == ports_by_leaf.contains(b)) continue;
    const bool upward = ports_by_leaf.contains(a);
    if (!uplinks[upward ? a : b].emplace(upward ? b : a, 2 * cable + (upward ? 0 : 1)).second) return {};
  }
  if (ports_by_leaf.size() < 2 || uplinks.size() != ports_by_leaf.size()) return {};
  LeafSpine shape;
  const auto spine = [](const auto& entry) { return entry.first; };
  for (auto& [leaf, ports] : ports_by_leaf) {
    if (!std::ranges::equal(uplinks[leaf], uplinks.begin()->second, {}, spine, spine)) return {};
    shape.ports.push_back(std::move(ports));
    shape.uplinks.emplace_back();
    for (const auto& entry : uplinks[leaf]) shape.uplinks.back().push_back(entry.second);
  }
  return shape;
}

// Leaf, spine and port each advance at their own pace, so that two links rarely share more than one path.
void add_leaf_spine(Pattern& pattern, const LeafSpine& shape) {
  const int leaves = static_cast<int>(shape.ports.size());
  const int spines = static_cast<int>(shape.uplinks[0].size());
  int width = 0;
  for (const std::vector<int>& ports : shape.ports) width = std::max(width, static_cast<int>(ports.size()));
  const int parts = (width + spines - 1) / spines;
  const int stride = width < spines ? width : 1;
  for (int leaf = 0; leaf < leaves; ++leaf) {
    const std::vector<int>& own = shape.ports[leaf];
    for (int i = 0; i < std::ssize(own); ++i) {
      if (own.size() > 1) put(pattern, 0, direct(own[i], own[(i + 1) % own.size()]));
      for (int turn = 0; turn < kPathsPerLink; ++turn) {
        const int far = (leaf + 1 + turn % (leaves - 1)) % leaves;
        const int spine = (i + turn * stride) % spines;
        const int seat = (i + 2 * turn) % width;
        if (seat >= std::ssize(shape.ports[far])) continue;
        const int to = shape.ports[far][seat];
        put(pattern, 1 + turn * parts + i / spines,
            {.flow = {own[i], to},
             .links = {link_out_of(own[i]), shape.uplinks[leaf][spine], shape.uplinks[far][spine] ^ 1, link_into(to)},
             .length = 4});
      }
    }
  }
}

// What a flow keeps to itself for a round: a stream its links, echoes just the sending and the answering port.
std::vector<int> claims(const Routes& routes, int index) {
  const Route& route = routes[index];
  if (routes.traffic() == Traffic::kStream) return route.links;
  return {link_out_of(route.flow.from), link_into(route.flow.to)};
}

class Coverage {
 public:
  explicit Coverage(const Routes& routes) : routes_(routes), paths_(routes.link_limit()), used_(routes.size()) {}

  void add(int route) {
    used_[route] = true;
    for (const int link : routes_[route].links) {
      ++paths_[link];
      for (const int other : routes_[route].links) {
        if (link < other) ++shared_[pair(link, other)];
      }
    }
  }

  [[nodiscard]] bool used(int route) const { return used_[route]; }
  [[nodiscard]] bool lacks(int link) const {
    return paths_[link] < std::min(kPathsPerLink, static_cast<int>(routes_.crossing(link).size()));
  }

  [[nodiscard]] int worth(int route) const {
    int worth = 0;
    for (const int link : routes_[route].links) {
      if (lacks(link)) worth += 2;
      for (const int other : routes_[route].links) {
        const auto found = link < other ? shared_.find(pair(link, other)) : shared_.end();
        if (found != shared_.end()) worth -= found->second * found->second;
      }
    }
    return worth;
  }

 private:
  static std::int64_t pair(int link, int other) { return static_cast<std::int64_t>(link) << 32 | other; }

  const Routes& routes_;
  std::vector<int> paths_;
  std::vector<bool> used_;
  std::unordered_map<std::int64_t, int> shared_;
};

// Whether any route was added.
bool fill(const Routes& routes, Coverage& coverage, Round& round) {
  std::vector<bool> taken(routes.link_limit() + 1);
  const auto take = [&](int route) {
    for (const int claim : claims(routes, route)) taken[claim] = true;
  };
  for (const int route : round) take(route);
  const std::size_t before = round.size();
  // From the last: a link between switches has the fewest routes to choose from.
  for (int link = routes.link_limit() - 1; link >= 0; --link) {
    if (!coverage.lacks(link)) continue;
    int best = -1;
    int best_worth = 0;
    for (const int route : routes.crossing(link)) {
      if (coverage.used(route) || std::ranges::any_of(claims(routes, route), [&](int one) { return taken[one]; })) {
        continue;
      }
      const int worth = coverage.worth(route);
      if (best < 0 || worth > best_worth) std::tie(best, best_worth) = std::pair(route, worth);
    }
    if (best < 0) continue;
    take(best);
    coverage.add(best);
    round.push_back(best);
  }
  return round.size() > before;
}

}  // namespace

std::vector<int> spread_offsets(int size) {
  constexpr std::size_t kOffsets = 16;
  constexpr double kGoldenSection = 0.6180339887;  // its multiples spread evenly, and miss the sizes of racks
  std::vector<int> offsets;
  const auto add = [&](int offset) {
    if (offset % size == 0 || std::ranges::count(offsets, offset % size) > 0) return;
    offsets.push_back(offset % size);
    if (2 * offsets.back() != size) offsets.push_back(size - offsets.back());
  };
  if (size < 2) return offsets;
  add(1);
  for (int i = 1; offsets.size() < std::min<std::size_t>(kOffsets, size - 1); ++i) {
    add(i == 4 ? 2 : static_cast<int>(i * kGoldenSection * size));
  }
  return offsets;
}

Pattern blind_pattern(const Network& network) {
  Pattern pattern;
  for (const std::vector<int>& rail : network.rails()) {
    const int size = static_cast<int>(rail.size());
    if (size <= kMostPortsForAllPairs) {
      add_tournament(pattern, rail);
      continue;
    }
    const std::vector<int> offsets = spread_offsets(size);
    for (int turn = 0; turn < kPathsPerLink; ++turn) {
      for (int i = 0; i < size; ++i) put(pattern, turn, direct(rail[i], rail[(i + offsets[2 * turn]) % size]));
    }
  }
  return pattern;
}

Pattern leaf_spine_pattern(const Network& network) {
  Pattern pattern;
  std::set<int> leaves;
  for (const std::vector<int>& rail : network.rails()) {
    const LeafSpine shape = as_leaf_spine(network, rail);
    // Rails that share a leaf would claim the same uplinks.
    const bool apart = std::ranges::all_of(
        shape.ports, [&](const std::vector<int>& ports) { return leaves.insert(network.leaf_of(ports[0])).second; });
    if (apart && !shape.ports.empty()) add_leaf_spine(pattern, shape);
  }
  return pattern;
}

std::vector<Round> complete_plan(const Routes& routes, std::vector<Round> rounds) {
  Coverage coverage(routes);
  for (const Round& round : rounds) {
    for (const int route : round) coverage.add(route);
  }
  for (Round& round : rounds) fill(routes, coverage, round);
  for (Round round; fill(routes, coverage, round); round.clear()) rounds.push_back(round);
  std::erase_if(rounds, [](const Round& round) { return round.empty(); });
  return rounds;
}

std::vector<std::vector<int>> pack_apart(const Routes& routes, std::span<const int> wanted) {
  const bool streams = routes.traffic() == Traffic::kStream;
  std::vector<std::vector<int>> rounds;
  std::vector<std::unordered_set<int>> taken;
  for (int index = 0; index < std::ssize(wanted); ++index) {
    std::vector<int> needs = claims(routes, wanted[index]);
    if (streams) std::ranges::transform(needs, needs.begin(), cable_of);
    std::size_t round = streams && routes.opaque ? rounds.size() : 0;
    while (round < rounds.size() && std::ranges::any_of(needs, [&](int one) { return taken[round].contains(one); })) {
      ++round;
    }
    if (round == rounds.size()) {
      rounds.emplace_back();
      taken.emplace_back();
    }
    rounds[round].push_back(index);
    taken[round].insert(needs.begin(), needs.end());
  }
  return rounds;
}

}  // namespace faultline::probe
