#include "diagnose/blame/wait_graph.h"

#include <gtest/gtest.h>

namespace faultline {
namespace {

using Vertices = std::vector<Vertex>;

TEST(WaitGraph, BlamesWhereTheWaitsEnd) {
  struct Case {
    const char* story;
    std::vector<std::pair<Vertex, Vertex>> waits;
    Vertices ends;
    std::vector<Vertices> cycles;
    Vertices victims;
  };
  const std::vector<Case> cases = {
      {"nobody waits", {}, {}, {}, {}},
      {"a chain is followed to its end", {{0, 1}, {1, 2}}, {2}, {}, {0, 1}},
      {"two separate stalls are both named", {{4, 7}, {0, 3}}, {3, 7}, {}, {0, 4}},
      {"a deadlock, and one who waits for it", {{0, 1}, {1, 0}, {2, 1}}, {}, {{0, 1}}, {2}},
      {"a ring with a way out is made of victims", {{0, 1}, {1, 0}, {1, 5}}, {5}, {}, {0, 1}},
      {"a wait for oneself names nobody", {{3, 3}}, {}, {}, {}},
  };
  for (const Case& c : cases) {
    WaitGraph graph(8);
    for (const auto& [waiter, awaited] : c.waits) graph.add_wait(waiter, awaited);
    const Blame blame = graph.blame();
    EXPECT_EQ(blame.ends, c.ends) << c.story;
    EXPECT_EQ(blame.cycles, c.cycles) << c.story;
    EXPECT_EQ(blame.victims, c.victims) << c.story;
  }
}

TEST(WaitGraph, FollowsWaitsThroughGroups) {
  WaitGraph graph(5);
  const Vertex data = graph.add_group();
  const Vertex tensor = graph.add_group();
  for (const Vertex inside : {0, 1}) graph.add_wait(inside, data);
  graph.add_wait(data, 2);
  for (const Vertex inside : {2, 3}) graph.add_wait(inside, tensor);
  graph.add_wait(tensor, 4);
  EXPECT_EQ(graph.blame().ends, Vertices{4});
  EXPECT_EQ(graph.waves({4}), (std::vector<Vertices>{{2, 3}, {0, 1}}));
}

TEST(WaitGraph, AGroupWithNobodyAbsentBlamesNobody) {
  WaitGraph graph(2);
  const Vertex group = graph.add_group();
  for (const Vertex inside : {0, 1}) graph.add_wait(inside, group);
  EXPECT_TRUE(graph.blame().ends.empty());
  EXPECT_TRUE(graph.blame().victims.empty());
}

TEST(WaitGraph, ALongRingDoesNotOverflowTheStack) {
  constexpr Vertex kRanks = 100'000;
  WaitGraph graph(kRanks);
  for (Vertex rank = 0; rank < kRanks; ++rank) graph.add_wait(rank, (rank + 1) % kRanks);
  const Blame blame = graph.blame();
  ASSERT_EQ(blame.cycles.size(), 1U);
  EXPECT_EQ(blame.cycles[0].size(), kRanks);
}

}  // namespace
}  // namespace faultline
