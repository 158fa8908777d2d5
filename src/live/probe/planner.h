// Which flows to run together. No link carries two streams of one round, and the number of rounds depends on the
// shape of the network, not on its size.
#pragma once

#include <span>
#include <vector>

#include "live/probe/network.h"

namespace faultline::probe {

inline constexpr int kPathsPerLink = 4;
inline constexpr int kMostPortsForAllPairs = 32;

// Rounds of routes that a regular network ought to have; their labels are still to be found.
using Pattern = std::vector<std::vector<Route>>;

// For a network of which nothing is known. A small rail gets all pairs, with each port only sending or only
// receiving in a round; a larger one gets kPathsPerLink rounds in which every port does both.
[[nodiscard]] Pattern blind_pattern(const Network& network);

// For rails of two tiers in which every leaf has one cable to every spine: kPathsPerLink rounds that each use every
// link once, and one within the leaves. A leaf with more hosts than spines splits its rounds. Other rails get none.
[[nodiscard]] Pattern leaf_spine_pattern(const Network& network);

// Distances around a ring of `size` ports to spread flows over: all if there are few, else near and far ones. Each
// comes with its opposite.
[[nodiscard]] std::vector<int> spread_offsets(int size);

// `rounds`, with routes and rounds added until every link has kPathsPerLink paths, or all that it can have. Paths of
// one link share as few other links as possible, so that each can be told from the rest.
[[nodiscard]] std::vector<Round> complete_plan(const Routes& routes, std::vector<Round> rounds);

// Packs retests, as indexes into `wanted`, so that no two streams share a cable even in opposite directions. Where
// routes are opaque, each stream runs alone.
[[nodiscard]] std::vector<std::vector<int>> pack_apart(const Routes& routes, std::span<const int> wanted);

}  // namespace faultline::probe
