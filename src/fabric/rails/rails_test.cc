#include <gtest/gtest.h>

#include <functional>

#include "fabric/report/fabric_report.h"
#include "read/fabric/test_support.h"

namespace faultline::fabric::testing {
namespace {

using sim::Cluster;

void swap_cables(sim::Adapter& a, sim::Adapter& b) { std::swap(a.socket, b.socket); }

void remove_adapters(Cluster& cluster, const std::function<bool(const sim::Adapter&)>& which) {
  std::erase_if(cluster.adapters, which);
}

void add_host(Cluster& cluster, const std::string& name, const std::vector<sim::Socket>& sockets) {
  for (int i = 0; const sim::Socket& socket : sockets) {
    cluster.adapters.push_back(
        {0xabc000 + cluster.adapters.size(), name, fmt::format("mlx5_{}", i), 9 + 14 * i, socket});
    ++i;
  }
}

// All that a report would call a fault in the cabling.
Lines faults_in(const Survey& survey, const HostFilter& filter = {}) {
  const Topology& topology = survey.topology;
  const Assessment found = assess(survey, filter);
  Lines faults;
  if (found.rails.design != Design::kRails) faults.emplace_back(found.rails.rail_optimized() ? "not rails" : "unknown");
  for (const Step& step : found.order.steps) {
    for (const Move& move : step.moves) {
      faults.push_back(fmt::format("{} > {}:{}", name_of_port(topology, move.link.adapter_port),
                                   display_name(topology.node(move.to_leaf)), move.to_port.value_or(0)));
    }
  }
  if (!found.order.steps.empty() && !found.order_verified) faults.emplace_back("unverified order");
  for (const Misplaced& cable : found.order.blocked) {
    if (cable.wrong_rail) faults.push_back("blocked " + name_of_port(topology, cable.link.adapter_port));
  }
  for (const Tie& tie : found.rails.ties) faults.push_back("tie " + found.hosts.all[tie.hosts[0]].name);
  for (const MissingAdapters& missing : found.rails.missing_adapters) {
    faults.push_back(found.hosts.all[missing.host].name + " lacks " +
                     (missing.devices.empty() ? "one" : missing.devices[0]));
  }
  for (const auto& [group, slot] : found.rails.missing_leaves) {
    faults.push_back(fmt::format("group {} lacks the leaf of {}", group, found.rails.groups[group].rails[slot]));
  }
  for (const MissingUplinks& missing : found.missing_uplinks) {
    faults.push_back(fmt::format("{} has {} uplinks", display_name(topology.node(missing.leaf)), missing.present));
  }
  return faults;
}

struct Case {
  const char* story;
  sim::Shape shape;
  std::function<void(Cluster&)> change;
  Lines faults;
};

const std::vector<Case>& cases() {
  static const std::vector<Case> all = {
      {"a clean fabric", {}, [](Cluster&) {}, {}},
      {"leaves that serve two rails each", {.rails = 8, .rails_per_leaf = 2}, [](Cluster&) {}, {}},
      {"two cables of a host are crossed",
       {},
       [](Cluster& c) { swap_cables(c.adapter(2, 0), c.adapter(2, 3)); },
       {"gpu3 mlx5_0 > leaf-1-1:3", "gpu3 mlx5_3 > leaf-1-4:3"}},
      {"the right rail, but each in the other's group",
       {},
       [](Cluster& c) { swap_cables(c.adapter(0, 1), c.adapter(9, 1)); },
       {"gpu1 mlx5_1 > leaf-1-2:1", "gpu10 mlx5_1 > leaf-2-2:2"}},
      {"two ports of one leaf are exchanged, which is only untidy",
       {},
       [](Cluster& c) { swap_cables(c.adapter(0, 1), c.adapter(5, 1)); },
       {}},
      {"a cable in a spare port of the wrong leaf goes to its usual port",
       {},
       [](Cluster& c) { c.adapter(4, 2).socket = {0, 9}; },
       {"gpu5 mlx5_2 > leaf-1-3:5"}},
      {"a port is freed before it is used",
       {},
       [](Cluster& c) { c.adapter(1, 0).socket = std::exchange(c.adapter(4, 2).socket, {1, 9}); },
       {"gpu2 mlx5_0 > leaf-1-1:2", "gpu5 mlx5_2 > leaf-1-3:5"}},
      {"a management host has taken the only port",
       {.spare_ports = 0},
       [](Cluster& c) {
         add_host(c, "ufm", {std::exchange(c.adapter(0, 0).socket, c.adapter(7, 1).socket)});
         remove_adapters(c, [](const auto& a) { return a.host == "gpu8" && a.device == "mlx5_1"; });
       },
       {"blocked gpu1 mlx5_0", "gpu8 lacks mlx5_1"}},
      {"of two hosts, either may be the wrong one",
       {.groups = 1, .hosts = 2},
       [](Cluster& c) { swap_cables(c.adapter(0, 0), c.adapter(0, 1)); },
       {"tie gpu1"}},
      {"of three, two outvote one",
       {.groups = 1, .rails = 2, .hosts = 3},
       [](Cluster& c) { swap_cables(c.adapter(0, 0), c.adapter(0, 1)); },
       {"gpu1 mlx5_0 > leaf-1-1:1", "gpu1 mlx5_1 > leaf-1-2:1"}},
      {"half of the hosts one way, half the other",
       {.groups = 1},
       [](Cluster& c) {
         for (int host = 0; host < 4; ++host) swap_cables(c.adapter(host, 0), c.adapter(host, 1));
       },
       {"tie gpu1"}},
      {"a host has other buses and names",
       {},
       [](Cluster& c) {
         for (int rail = 0; rail < 4; ++rail) {
           c.adapter(3, rail).bus += 14;
           c.adapter(3, rail).device = fmt::format("mlx5_{}", 2 * rail + 8);
         }
       },
       {}},
      {"and is crossed as well",
       {},
       [](Cluster& c) {
         for (int rail = 0; rail < 4; ++rail) {
           c.adapter(3, rail).bus += 14;
           c.adapter(3, rail).device = fmt::format("mlx5_{}", 2 * rail + 8);
         }
         swap_cables(c.adapter(3, 0), c.adapter(3, 1));
       },
       {"gpu4 mlx5_8 > leaf-1-1:4", "gpu4 mlx5_10 > leaf-1-2:4"}},
      {"a second model of host has its own order",
       {},
       [](Cluster& c) {
         for (int host = 0; host < 3; ++host) {
           c.adapter(host, 0).bus = 200;
           c.adapter(host, 0).device = "mlx5_9";
         }
       },
       {}},
      {"management hosts on any leaves",
       {},
       [](Cluster& c) {
         add_host(c, "ufm1", {{3, 9}, {2, 9}});
         add_host(c, "ufm2", {{2, 10}, {3, 10}});
         add_host(c, "login", {{1, 9}});
       },
       {}},
      {"two machines of one name",
       {},
       [](Cluster& c) {
         for (sim::Adapter& a : c.adapters) a.host = a.host == "gpu1" || a.host == "gpu9" ? "ubuntu" : a.host;
       },
       {}},
      {"an adapter that still has the factory's description", {}, [](Cluster& c) { c.adapter(0, 2).host.clear(); }, {}},
      {"a host with an extra adapter",
       {},
       [](Cluster& c) { c.adapters.push_back({0xabc, "gpu1", "mlx5_7", 3, {2, 9}}); },
       {}},
      {"one rail of a group has two leaves",
       {.groups = 1},
       [](Cluster& c) {
         c.switches.push_back({0xdef, "storage", 36});
         for (int host = 0; host < 3; ++host) c.adapter(host, 3).socket = {c.switches.size() - 1, host + 1};
       },
       {}},
      {"an adapter is missing",
       {},
       [](Cluster& c) { remove_adapters(c, [](const auto& a) { return a.host == "gpu2" && a.device == "mlx5_1"; }); },
       {"gpu2 lacks mlx5_1"}},
      {"and the driver has renumbered the rest",
       {},
       [](Cluster& c) {
         remove_adapters(c, [](const auto& a) { return a.host == "gpu2" && a.device == "mlx5_1"; });
         for (int rail = 0; rail < 3; ++rail) c.adapter(1, rail).device = fmt::format("mlx5_{}", rail);
       },
       {"gpu2 lacks mlx5_1"}},
      {"a leaf is missing",
       {},
       [](Cluster& c) {
         remove_adapters(c, [](const auto& a) { return a.socket.box == 6; });
         std::erase_if(c.uplinks, [](const auto& uplink) { return uplink.leaf.box == 6; });
       },
       {"group 1 lacks the leaf of mlx5_2"}},
      {"uplinks are missing",
       {},
       [](Cluster& c) { c.uplinks.erase(c.uplinks.begin() + 4, c.uplinks.begin() + 6); },
       {"leaf-1-2 has 2 uplinks"}},
      {"each host is on one leaf", {.groups = 6, .hosts = 2, .rails_per_leaf = 4}, [](Cluster&) {}, {"not rails"}},
      {"and one of them lacks an adapter",
       {.groups = 6, .hosts = 2, .rails_per_leaf = 4},
       [](Cluster& c) { c.adapters.pop_back(); },
       {"not rails", "gpu12 lacks one"}},
      {"hosts have one adapter, and two servers have two",
       {.rails = 1},
       [](Cluster& c) {
         add_host(c, "oss1", {{0, 9}, {1, 9}});
         add_host(c, "oss2", {{0, 10}, {1, 10}});
       },
       {"not rails"}},
      {"each host takes the leaves in another order",
       {},
       [](Cluster& c) {
         for (int host = 0; host < 16; ++host) {
           const std::vector<std::size_t> own = {host * 4UL, host * 4UL + 1, host * 4UL + 2, host * 4UL + 3};
           for (int turn = 0; turn < host % 4; ++turn) sim::rotate(c, own);
         }
       },
       {"not rails"}},
      {"no adapter names its host",
       {},
       [](Cluster& c) {
         for (sim::Adapter& adapter : c.adapters) adapter.host.clear();
       },
       {"unknown"}},
  };
  return all;
}

TEST(Rails, AreJudgedAlikeByAddressAndByName) {
  for (const Case& c : cases()) {
    Cluster cluster = sim::build_cluster(c.shape);
    c.change(cluster);
    EXPECT_EQ(faults_in(survey_of(sim::to_db_csv(cluster))), c.faults) << c.story << ", by address";
    EXPECT_EQ(faults_in(survey_of(sim::to_ibnetdiscover(cluster))), c.faults) << c.story << ", by name";
  }
}

TEST(Rails, RandomSwapsAndRotationsAreUndoneExactly) {
  constexpr std::array kWriters = {sim::to_db_csv,    sim::to_ibnetdiscover, sim::to_net_dump,
                                   sim::to_cable_csv, sim::to_lst,           sim::to_lldp};
  std::size_t all_moves = 0;
  for (unsigned seed = 0; seed < 240; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
    const sim::Shape shape{.groups = between(1, 3), .rails = 2 * between(2, 4), .hosts = between(3, 12), .uplinks = 1};
    const auto write = kWriters[seed % kWriters.size()];
    Cluster cluster = sim::build_cluster(shape);
    const Survey clean = survey_of(write(cluster));
    ASSERT_EQ(faults_in(clean), Lines{}) << "seed " << seed;

    const Cluster before = cluster;
    sim::miscable(cluster, shape, between(1, 8), random);
    std::size_t displaced = 0;
    for (std::size_t i = 0; i < cluster.adapters.size(); ++i) {
      displaced += static_cast<std::size_t>(cluster.adapters[i].socket != before.adapters[i].socket);
    }
    const Survey broken = survey_of(write(cluster));
    const Assessment found = assess(broken);
    std::size_t moves = 0;
    for (const Step& step : found.order.steps) moves += step.moves.size();
    ASSERT_EQ(moves, displaced) << "seed " << seed;
    ASSERT_EQ(found.order_verified, displaced > 0) << "seed " << seed;
    const Topology mended = apply_moves(broken.topology, found.order).value();
    ASSERT_EQ(host_cables(mended), host_cables(clean.topology)) << "seed " << seed;
    all_moves += moves;
  }
  EXPECT_GT(all_moves, 1000U);
}

TEST(Rails, AnOrderThatMendsHalfIsNotCalledClean) {
  Cluster cluster = sim::build_cluster({});
  swap_cables(cluster.adapter(0, 0), cluster.adapter(0, 1));
  swap_cables(cluster.adapter(9, 2), cluster.adapter(9, 3));
  const Survey survey = survey_of(sim::to_db_csv(cluster));
  WorkOrder order = assess(survey).order;
  EXPECT_TRUE(leaves_clean_fabric(survey.topology, order));
  order.steps.pop_back();
  EXPECT_FALSE(leaves_clean_fabric(survey.topology, order));
  order.steps[0].moves.pop_back();
  EXPECT_FALSE(apply_moves(survey.topology, order));
}

TEST(Rails, AFilterKeepsWholeStepsOfItsHosts) {
  Cluster cluster = sim::build_cluster({});
  swap_cables(cluster.adapter(0, 0), cluster.adapter(1, 1));
  swap_cables(cluster.adapter(9, 2), cluster.adapter(9, 3));
  EXPECT_EQ(faults_in(survey_of(sim::to_db_csv(cluster)), [](std::string_view host) { return host == "gpu2"; }),
            (Lines{"gpu1 mlx5_0 > leaf-1-1:1", "gpu2 mlx5_1 > leaf-1-2:2"}));
}

TEST(Rails, AddressesAlikeButForTheirDomainFallBackOnNames) {
  Cluster cluster = sim::build_cluster({});
  for (sim::Adapter& adapter : cluster.adapters) adapter.bus = 3;
  swap_cables(cluster.adapter(0, 0), cluster.adapter(0, 1));
  EXPECT_EQ(faults_in(survey_of(sim::to_db_csv(cluster))),
            (Lines{"gpu1 mlx5_0 > leaf-1-1:1", "gpu1 mlx5_1 > leaf-1-2:1"}));
}

TEST(WorkOrder, HasNoCellThatASpreadsheetWouldRun) {
  Cluster cluster = sim::build_cluster({});
  swap_cables(cluster.adapter(0, 0), cluster.adapter(0, 1));
  for (int rail = 3; rail >= 0; --rail) cluster.adapter(0, rail).host = "=cmd|x";
  cluster.switches[0].name = "a;@b";
  cluster.switches[1].name = "-叶";
  const Survey survey = survey_of(sim::to_db_csv(cluster));
  const std::string csv = work_order_csv(survey.topology, assess(survey).order);
  EXPECT_TRUE(csv.starts_with("\xEF\xBB\xBFstep,action,host,"));
  const std::string row = fmt::format("\r\n1,swap,'=cmd|x,mlx5_0,{},'-叶,{},1,P1/1/1,\"a;'@b\",{},1,P1/1/1\r\n",
                                      format_guid(cluster.adapters[0].guid), format_guid(cluster.switches[1].guid),
                                      format_guid(cluster.switches[0].guid));
  EXPECT_NE(csv.find(row), std::string::npos) << csv;
}

}  // namespace
}  // namespace faultline::fabric::testing
