// The properties of the protocol that concern hosts: the overlay, loss, partitions, restarts and trust.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "sim/detector/cluster.h"

namespace faultline::detector::sim {
namespace {

constexpr Weather kRough = {
    .delay = 200, .jitter = 5 * kMillisecond, .loss = 0.01, .duplication = 0.01, .drift_ppm = 500};
constexpr Duration kWarmUp = 3500 * kMillisecond;

std::set<Position> subjects(const Cluster& cluster, State state, Position observer = kNobody) {
  std::set<Position> found;
  for (const Told& told : cluster.told) {
    if (told.alert.state == state && (observer == kNobody || told.observer == observer)) found.insert(told.alert.host);
  }
  return found;
}

void expect_all_well(const Cluster& cluster) {
  for (Position host = 0; host < cluster.team().size(); ++host) {
    EXPECT_EQ(cluster.detector(host).view().live(), cluster.team().size()) << host;
    EXPECT_EQ(cluster.detector(host).digest(), cluster.detector(0).digest()) << host;
  }
}

// The hops from `source` to the farthest live host; -1 if one cannot be reached.
template <typename Neighbours>
int farthest(const View& view, Position source, Neighbours neighbours) {
  std::set<Position> seen = {source};
  int hops = -1;
  for (std::vector<Position> wave = {source}; !wave.empty(); ++hops) {
    for (const Position host : std::exchange(wave, {})) {
      for (const Position next : neighbours(host)) {
        if (seen.insert(next).second) wave.push_back(next);
      }
    }
  }
  return seen.size() == view.live() ? hops : -1;
}

void check_overlay(const Team& team, const std::vector<Position>& lost) {
  View view(team);
  for (const Position host : lost) view.apply({.host = host, .standing = Standing::kLost});
  if (view.live() == 0) return;
  int depth = 0;
  for (Position host = view.nth_live(view.live() - 1); host != view.root(); host = view.parent(host)) ++depth;
  const Position source = view.nth_live(view.live() / 2);
  ASSERT_GE(farthest(view, source, [&](Position host) { return view.torus(host); }), 0);
  const int hops = farthest(view, source, [&](Position host) {
    const std::vector<Position> neighbours = view.neighbours(host);
    EXPECT_LE(neighbours.size(), 13U);
    for (const Position other : view.torus(host)) EXPECT_EQ(std::ranges::count(view.torus(other), host), 1);
    for (const Position child : view.children(host)) EXPECT_EQ(view.parent(child), host);
    return neighbours;
  });
  ASSERT_TRUE(hops >= 0 && hops <= 2 * depth) << hops << " hops among " << team.size();
}

TEST(Property1, TheOverlayIsWholeAfterAnyFailures) {
  for (Position size = 1; size <= 9; ++size) {
    const Team team = make_team(size, 1, size);
    for (unsigned set = 0; set < 1U << size; ++set) {
      std::vector<Position> lost;
      for (Position host = 0; host < size; ++host) {
        if ((set >> host & 1) != 0) lost.push_back(host);
      }
      check_overlay(team, lost);
    }
  }
  Random random(1);
  for (const Position size : {10, 16, 36, 64, 97, 600}) {
    const Team team = make_team(size, 1, size);
    for (const Position percent : {0, 10, 50, 90}) check_overlay(team, random.pick(size * percent / 100, size));
  }
}

TEST(Property2, EverySurvivorLearnsOfEveryLossAndAMajorityConfirmsIt) {
  std::uint64_t seed = 0;
  for (const auto& [hosts, lost] : std::vector<std::pair<Position, Position>>{
           {3, 1}, {4, 1}, {5, 2}, {7, 3}, {8, 5}, {16, 1}, {16, 7}, {20, 14}, {40, 8}, {80, 3}}) {
    SCOPED_TRACE(++seed);
    Cluster cluster({.hosts = hosts, .seed = seed, .weather = kRough});
    cluster.run_for(kWarmUp);
    // Every other time the root is among them.
    std::vector<Position> dead = Random(seed).pick(lost, hosts);
    if (seed % 2 == 0 && std::ranges::count(dead, 0) == 0) dead[0] = 0;
    for (const Position host : dead) cluster.kill(host);
    cluster.run_for((2 * lost < hosts ? 5 : 12) * kSecond);
    const std::set<Position> expected(dead.begin(), dead.end());
    for (Position host = 0; host < hosts; ++host) {
      if (!cluster.is_running(host)) continue;
      EXPECT_EQ(subjects(cluster, State::kLost, host), expected);
      EXPECT_EQ(subjects(cluster, State::kConfirmed, host), 2 * lost < hosts ? expected : std::set<Position>());
    }
  }
}

TEST(Property2, OfTwoHostsNeitherIsAccused) {
  Cluster cluster({.hosts = 2});
  cluster.run_for(kSecond);
  cluster.kill(1);
  cluster.run_for(10 * kSecond);
  ASSERT_EQ(cluster.told.size(), 1U);
  EXPECT_EQ(cluster.told[0].alert, (Alert{.state = State::kIsolated, .host = 0, .peer = 1}));
}

TEST(Property3, NothingThatTwoObserversSufferConfirmsATimelyHost) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Cluster cluster({.hosts = static_cast<Position>(5 + random.below(10)), .seed = seed, .weather = kRough});
    cluster.run_for(kSecond);
    const Position subject = random.below(cluster.team().size());
    const std::vector<Position> observers = cluster.detector(0).view().torus(subject);
    const auto suffers = [&](Position host) { return host == observers[0] || host == observers[1]; };
    const std::vector<std::function<bool(Position, Position)>> troubles = {
        [&](Position from, Position to) { return from == subject && suffers(to); },
        [&](Position from, Position to) { return suffers(from) != suffers(to); },
        [&](Position from, Position to) { return !suffers(from) && suffers(to); },
        [&](Position from, Position to) { return (suffers(from) || suffers(to)) && random.chance(0.7); }, nullptr};
    for (int turn = 0; turn < 6; ++turn) {
      cluster.is_cut = troubles[random.below(std::ssize(troubles))];
      if (random.chance(0.4)) cluster.stall(observers[random.below(2)], random.below(3 * kSecond));
      cluster.run_for(random.below(4 * kSecond));
    }
    for (const Position host : subjects(cluster, State::kConfirmed)) EXPECT_TRUE(suffers(host)) << host;
  }
}

TEST(Property3, AOneWayCutIsABadPathAndNoLoss) {
  Cluster cluster({.hosts = 12});
  cluster.run_for(kSecond);
  cluster.is_cut = [](Position from, Position to) { return from == 4 && to == 5; };
  cluster.run_for(5 * kSecond);
  ASSERT_EQ(cluster.told.size(), 12U);
  for (const Told& told : cluster.told) EXPECT_EQ(told.alert, (Alert{.state = State::kBadPath, .host = 5, .peer = 4}));
}

TEST(Properties4And5, OneSideOfAPartitionConfirmsAndAllAgreeOnceItHeals) {
  std::uint64_t seed = 0;
  for (const auto& [hosts, apart] :
       std::vector<std::pair<Position, Position>>{{4, 2}, {5, 1}, {6, 3}, {9, 4}, {16, 8}, {24, 7}}) {
    SCOPED_TRACE(++seed);
    Cluster cluster({.hosts = hosts, .seed = seed, .weather = kRough});
    cluster.run_for(kWarmUp);
    const std::vector<Position> picked = Random(seed).pick(apart, hosts);
    const auto is_picked = [&](Position host) { return std::ranges::count(picked, host) > 0; };
    const bool picked_win = 2 * apart == hosts && is_picked(0);
    std::set<Position> losers;
    for (Position host = 0; host < hosts; ++host) {
      if (is_picked(host) != picked_win) losers.insert(host);
    }
    cluster.is_cut = [&](Position from, Position to) { return is_picked(from) != is_picked(to); };
    cluster.run_for(12 * kSecond);
    for (Position host = 0; host < hosts; ++host) {
      EXPECT_EQ(subjects(cluster, State::kConfirmed, host), losers.contains(host) ? std::set<Position>() : losers);
    }
    EXPECT_EQ(subjects(cluster, apart == 1 ? State::kIsolated : State::kPartitioned), losers);

    cluster.is_cut = nullptr;
    cluster.weather.jitter = 40 * kMillisecond;
    cluster.run_for(6 * kSecond);
    expect_all_well(cluster);
    EXPECT_EQ(subjects(cluster, State::kConfirmed), losers);
  }
}

TEST(Property5, ViewsAgreeAfterAnyMixOfFaultsAndTheSameSeedReplays) {
  const auto play = [](std::uint64_t seed) {
    Random random(seed);
    const Position hosts = 7 + random.below(8);
    Cluster cluster(
        {.hosts = hosts, .seed = seed, .weather = {.jitter = 150 * kMillisecond, .loss = 0.2, .duplication = 0.2}});
    for (int turn = 0; turn < 10; ++turn) {
      const Position host = random.below(hosts);
      const std::uint64_t sides = random.chance(0.3) ? random.next() : 0;
      cluster.is_cut = [sides](Position from, Position to) { return (sides >> from & 1) > (sides >> to & 1); };
      if (!cluster.is_running(host)) cluster.restart(host);
      if (random.chance(0.4)) cluster.kill(host);
      cluster.stall(random.below(hosts), random.below(3 * kSecond));
      cluster.run_for(random.below(2 * kSecond));
    }
    cluster.is_cut = nullptr;
    cluster.weather.loss = 0;
    for (Position host = 0; host < hosts; ++host) {
      if (!cluster.is_running(host)) cluster.restart(host);
    }
    cluster.run_for(10 * kSecond);
    expect_all_well(cluster);
    return cluster.told;
  };
  for (std::uint64_t seed = 2; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_FALSE(play(seed).empty());
  }
  EXPECT_EQ(play(1), play(1));
}

TEST(Property5, AHostThatKeepsComingBackIsFlapping) {
  Cluster cluster({.hosts = 8});
  for (int turn = 0; turn < 3; ++turn) {
    cluster.run_for(2 * kSecond);
    EXPECT_TRUE(subjects(cluster, State::kFlapping).empty());
    cluster.stall(3, 7 * kSecond);
    cluster.run_for(8 * kSecond);
  }
  EXPECT_EQ(subjects(cluster, State::kFlapping, 0), std::set<Position>{3});
  EXPECT_EQ(subjects(cluster, State::kLost), std::set<Position>{3});
  expect_all_well(cluster);
}

TEST(Property6, ReplaysForgeriesAndOtherEpochsGetNoAnswerAndKeepNobodyAlive) {
  Cluster cluster({.hosts = 5, .authenticated = true});
  std::vector<Datagram> recorded;
  cluster.on_datagram = [&](const Datagram& datagram) { recorded.push_back(datagram); };
  cluster.run_for(2 * kSecond);
  cluster.on_datagram = nullptr;
  cluster.run_for(10 * kMillisecond);
  cluster.kill(2);

  const net::Key other_epoch("secret", "another session");
  Links stranger(cluster.team(), 2, 9, &other_epoch);
  for (int turn = 0; turn < 15; ++turn) {
    const std::int64_t sent = cluster.datagrams();
    for (const Datagram& datagram : recorded) {
      std::string forged = datagram.bytes;
      forged[turn] ^= 4;
      for (const std::string& bytes : {datagram.bytes, forged, stranger.seal(datagram.to, 0, Ping{})}) {
        cluster.give(datagram.to, Received{bytes});
      }
      cluster.give((datagram.to + 1) % 5, Received{datagram.bytes});
    }
    EXPECT_EQ(cluster.datagrams(), sent);
    cluster.run_for(100 * kMillisecond);
  }
  EXPECT_EQ(subjects(cluster, State::kConfirmed), std::set<Position>{2});
}

TEST(Property6, ARestartVoidsWhatWasSentBeforeIt) {
  const Team team = make_team(2, 1, 0);
  const net::Key key("secret", "");
  Links sender(team, 0, 0, &key);
  const std::string old = sender.seal(1, 0, Ping{});
  EXPECT_TRUE(Links(team, 1, 0, &key).open(old)->message);
  EXPECT_FALSE(Links(team, 1, 1, &key).open(old)->message);

  Links receiver(team, 1, 0, &key);
  EXPECT_TRUE(receiver.open(Links(team, 0, 1, &key).seal(1, 0, Ping{})));
  EXPECT_FALSE(receiver.open(sender.seal(1, 0, Ping{})));
}

TEST(Property6, TheDecoderTakesOnlyWhatFitsTheTeam) {
  const Team team = make_team(1000, 1000, 0);
  const Notice largest{.id = ~0ULL,
                       .anchor = 999999,
                       .mark = 1ULL << 55,
                       .alert = {.host = 999,
                                 .ranks = std::vector(kMostRanksInNotice, 999999),
                                 .duration = kDay,
                                 .waiting = std::string(kLongestRankList, 'w'),
                                 .operation = std::string(kLongestOperation, 'o'),
                                 .detail = std::string(kLongestDetail, 'd')}};
  EXPECT_LE(encoded_size(largest), kRoomInDatagram);
  const net::Key key("secret", "");
  EXPECT_LE(Links(team, 999, 1 << 30, &key)
                .seal(998, 1 << 30, Chunk{.offset = 1ULL << 50, .bytes = std::string(kRoomInDatagram, 'x')})
                .size(),
            kLongestDatagram);

  std::string bytes;
  encode(News{.records = {{.host = 999}}, .notices = {largest}}, bytes);
  EXPECT_EQ(std::get<News>(decode_message(bytes, team).value()).notices, std::vector{largest});
  EXPECT_FALSE(decode_message(bytes, make_team(4, 1, 0)));
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode_message(bytes.substr(0, size), team));
}

TEST(Property8, HostsThatLeaveInAnyOrderRaiseNothing) {
  for (const Position hosts : {2, 3, 7, 24, 70}) {
    for (const Duration spread : {Duration{0}, 300 * kMillisecond, 3 * kSecond}) {
      Cluster cluster({.hosts = hosts, .seed = static_cast<std::uint64_t>(spread), .weather = kRough});
      cluster.run_for(kWarmUp);
      // One stays, as rank 0 does to write the results.
      for (const Position host : Random(spread).pick(hosts - 1, hosts)) {
        cluster.give(host, RankExit{.rank = cluster.team().host(host).ranks[0], .clean = true});
        cluster.give(host, Leave{});
        cluster.run_for(spread / hosts);
      }
      cluster.run_for(10 * kSecond);
      EXPECT_TRUE(cluster.told.empty()) << hosts << " hosts within " << spread;
    }
  }
}

TEST(Property9, IdleTrafficForEachHostDoesNotGrow) {
  for (const Position hosts : {16, 100, 1000}) {
    Cluster cluster({.hosts = hosts});
    cluster.run_for(kPeriod);
    const std::int64_t before = cluster.datagrams();
    cluster.run_for(kSecond);
    EXPECT_EQ(cluster.datagrams() - before, 20 * hosts);
  }
}

}  // namespace
}  // namespace faultline::detector::sim
