#include "diagnose/blame/wait_graph.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace faultline {
namespace {

constexpr Vertex kNone = std::numeric_limits<Vertex>::max();

// Vertices in the order in which a depth-first search leaves them. No recursion: a ring can be 100,000 long.
std::vector<Vertex> finishing_order(const std::vector<std::vector<Vertex>>& edges) {
  std::vector<Vertex> order;
  std::vector<bool> seen(edges.size());
  std::vector<std::pair<Vertex, std::size_t>> path;
  for (Vertex start = 0; start < edges.size(); ++start) {
    if (seen[start]) continue;
    seen[start] = true;
    path.emplace_back(start, 0);
    while (!path.empty()) {
      auto& [vertex, next] = path.back();
      if (next == edges[vertex].size()) {
        order.push_back(vertex);
        path.pop_back();
      } else if (const Vertex target = edges[vertex][next++]; !seen[target]) {
        seen[target] = true;
        path.emplace_back(target, 0);
      }
    }
  }
  return order;
}

}  // namespace

WaitGraph::WaitGraph(std::size_t members) : members_(members), awaited_(members), waiters_(members) {}

Vertex WaitGraph::add_group() {
  awaited_.emplace_back();
  waiters_.emplace_back();
  return static_cast<Vertex>(awaited_.size() - 1);
}

void WaitGraph::add_wait(Vertex waiter, Vertex awaited) {
  if (waiter == awaited) return;
  awaited_[waiter].push_back(awaited);
  waiters_[awaited].push_back(waiter);
}

// Kosaraju's algorithm: each vertex gets the number of one vertex of its strongly connected component.
std::vector<Vertex> WaitGraph::components() const {
  std::vector<Vertex> component(awaited_.size(), kNone);
  std::vector<Vertex> pending;
  const std::vector<Vertex> order = finishing_order(awaited_);
  for (auto leader = order.rbegin(); leader != order.rend(); ++leader) {
    if (component[*leader] != kNone) continue;
    component[*leader] = *leader;
    for (pending = {*leader}; !pending.empty();) {
      const Vertex vertex = pending.back();
      pending.pop_back();
      for (const Vertex waiter : waiters_[vertex]) {
        if (component[waiter] != kNone) continue;
        component[waiter] = *leader;
        pending.push_back(waiter);
      }
    }
  }
  return component;
}

Blame WaitGraph::blame() const {
  const std::vector<Vertex> component = components();
  std::vector<bool> has_way_out(awaited_.size());
  for (Vertex vertex = 0; vertex < awaited_.size(); ++vertex) {
    for (const Vertex awaited : awaited_[vertex]) {
      const bool leads_nowhere = !is_member(awaited) && awaited_[awaited].empty();
      if (component[awaited] != component[vertex] && !leads_nowhere) has_way_out[component[vertex]] = true;
    }
  }
  std::vector<std::vector<Vertex>> closed(awaited_.size());
  for (Vertex member = 0; member < members_; ++member) {
    if (!has_way_out[component[member]] && !waiters_[member].empty()) closed[component[member]].push_back(member);
  }

  Blame blame;
  std::vector<Vertex> roots;
  for (Vertex member = 0; member < members_; ++member) {
    const std::vector<Vertex>& set = closed[component[member]];
    if (set.empty() || set.front() != member) continue;
    roots.insert(roots.end(), set.begin(), set.end());
    if (set.size() == 1) {
      blame.ends.push_back(member);
    } else {
      blame.cycles.push_back(set);
    }
  }
  for (const std::vector<Vertex>& wave : waves(roots)) {
    blame.victims.insert(blame.victims.end(), wave.begin(), wave.end());
  }
  std::sort(blame.victims.begin(), blame.victims.end());
  return blame;
}

std::vector<std::vector<Vertex>> WaitGraph::waves(const std::vector<Vertex>& roots) const {
  std::vector<bool> seen(awaited_.size());
  for (const Vertex root : roots) seen[root] = true;
  std::vector<std::vector<Vertex>> waves;
  for (std::vector<Vertex> pending = roots; !pending.empty();) {
    std::vector<Vertex> wave;
    // A group is passed through within the wave that reaches it, so `pending` grows as it is walked.
    for (std::size_t i = 0; i < pending.size(); ++i) {
      for (const Vertex waiter : waiters_[pending[i]]) {
        if (seen[waiter]) continue;
        seen[waiter] = true;
        (is_member(waiter) ? wave : pending).push_back(waiter);
      }
    }
    std::sort(wave.begin(), wave.end());
    if (!wave.empty()) waves.push_back(wave);
    pending = std::move(wave);
  }
  return waves;
}

}  // namespace faultline
