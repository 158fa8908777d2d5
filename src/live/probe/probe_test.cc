#include <gtest/gtest.h>
#include <poll.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/strings.h"
#include "base/wait.h"
#include "live/probe/agent/datagrams.h"
#include "live/probe/agent/meters.h"
#include "live/probe/agent/transport.h"
#include "live/probe/judge/norms.h"
#include "live/probe/planner.h"
#include "live/probe/report/watch_report.h"

namespace faultline::probe {
namespace {

Network flat_network(int hosts) {
  std::vector<Port> ports;
  for (int host = 0; host < hosts; ++host) ports.push_back({.host = host, .interface = "eth0"});
  return make_network(std::vector<std::string>(hosts, "h"), std::move(ports));
}

TEST(Statistics, WildValuesMoveNeitherSpreadNorLine) {
  const Spread spread = spread_of({9, 10, 10, 11, 1000});
  EXPECT_EQ(spread.centre, 10);
  EXPECT_NEAR(spread.sigma, 1.4826, 1e-9);
  const std::vector<Point> points = {{0, 1}, {1, 3}, {2, 500}, {3, 7}, {4, 9}, {5, 11}};
  EXPECT_EQ(fit_line(points).slope, 2);
  EXPECT_EQ(fit_line(points).intercept, 1);
}

TEST(Statistics, BinomialTailIsExact) {
  EXPECT_NEAR(binomial_tail(8, 10, 0.5), 56.0 / 1024, 1e-12);
  EXPECT_NEAR(binomial_tail(1, 800, 1e-5), 1 - std::pow(1 - 1e-5, 800), 1e-12);
  EXPECT_NEAR(binomial_tail(1, 800, 0.9), 1, 1e-9);
  EXPECT_EQ(binomial_tail(0, 800, 0.1), 1);
}

TEST(LogGp, RecoversTheParametersOfAModelPath) {
  for (const LogGp real : {LogGp{5e-6, 1e-6, 3e-6, 2e-11}, LogGp{1e-3, 20e-6, 25e-6, 8e-8}}) {
    double spent = 0;
    const std::optional<LogGp> fit = fit_loggp([&](int count, double pause, std::size_t bytes) {
      const double wire = static_cast<double>(bytes - 1) * real.gap_per_byte;
      const double time = 2 * (2 * real.overhead + real.latency + wire) +
                          (count - 1) * std::max(real.overhead + pause, real.gap + wire);
      spent += time;
      return time;
    });
    ASSERT_TRUE(fit);
    EXPECT_NEAR(fit->latency / real.latency, 1, 1e-6);
    EXPECT_NEAR(fit->overhead / real.overhead, 1, 1e-6);
    EXPECT_NEAR(fit->gap / real.gap, 1, 1e-6);
    EXPECT_NEAR(fit->gap_per_byte / real.gap_per_byte, 1, 1e-6);
    EXPECT_LT(spent, 1.5);
  }
  EXPECT_FALSE(
      fit_loggp([](int, double, std::size_t bytes) { return bytes < 1000 ? std::optional(1e-5) : std::nullopt; }));
}

TEST(BlindPattern, SmallRailsGetEachPairOnceAndLargeOnesFourRounds) {
  for (const int hosts : {2, 3, 6, 7, 32, 33, 64, 10000}) {
    const Pattern pattern = blind_pattern(flat_network(hosts));
    std::set<std::pair<int, int>> pairs;
    for (const std::vector<Route>& round : pattern) {
      std::set<int> links;
      for (const Route& route : round) {
        ASSERT_NE(route.flow.from, route.flow.to);
        ASSERT_TRUE(pairs.emplace(route.flow.from, route.flow.to).second) << hosts;
        for (const int link : route.links) ASSERT_TRUE(links.insert(link).second) << hosts;
      }
    }
    EXPECT_EQ(std::ssize(pairs), hosts * (hosts <= kMostPortsForAllPairs ? hosts - 1 : kPathsPerLink));
    EXPECT_TRUE(hosts <= kMostPortsForAllPairs || std::ssize(pattern) == kPathsPerLink) << hosts;
  }
}

TEST(Norms, TwoKindsOfHardwareAreTwoClassesButOneOddPortIsNot) {
  for (const auto& [slow_ports, expected] : {std::pair(1, Grade::kBad), std::pair(4, Grade::kGood)}) {
    Network network = flat_network(12);
    for (int port = 0; port < 12; ++port) network.ports[port].megabits = port < slow_ports ? 25000 : 100000;
    Routes routes;
    std::vector<Observation> seen;
    Observation from_first;
    for (const std::vector<Route>& round : blind_pattern(network)) {
      for (const Route& route : round) {
        const double rate =
            1e6 * std::min(network.ports[route.flow.from].megabits, network.ports[route.flow.to].megabits);
        seen.push_back({routes.add(route), {.made = true, .bits_per_second = rate}});
        if (route.flow.from == 0) from_first = seen.back();
      }
    }
    EXPECT_EQ(Norms(network, routes, Metric::kBandwidth, seen, 50).grade(from_first), expected) << slow_ports;
  }
}

TEST(RateMeter, AReceiverThatIsLateToLookLosesNothing) {
  RateMeter meter;
  for (Time now = 0; !meter.finished(); now += now == 150 * kMillisecond ? 60 * kMillisecond : kMillisecond) {
    meter.note(now, 500000 + 125 * now);  // after a burst at the start
  }
  EXPECT_NEAR(meter.bits_per_second(), 1e9, 1);
}

TEST(Orders, SurviveTheWireAndRefuseDamage) {
  const Order order{.kind = Order::Kind::kMeasure,
                    .traffic = Traffic::kEcho,
                    .tasks = {{1, 7, "fd00::7", 1, 2, 3, 4}},
                    .incoming = 2};
  const std::string bytes = encode(order);
  const std::optional<Order> read = decode_order(bytes);
  ASSERT_TRUE(read);
  EXPECT_EQ(read->tasks.at(0).address, "fd00::7");
  EXPECT_EQ(encode(*read), bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode_order(bytes.substr(0, size)));
  EXPECT_TRUE(decode_answer(encode(Answer{.readings = {{.sent = 5, .lost = 5}}})));
  EXPECT_FALSE(decode_answer(encode(Answer{.readings = {{.sent = 5, .lost = 6}}})));
  EXPECT_FALSE(decode_answer(encode(Answer{.readings = {{.bits_per_second = std::nan("")}}})));
}

TEST(Responder, AnswersOnlyItsOwnJob) {
  const net::Key own("secret", "job");
  const net::Key other("secret", "another job");
  const std::unique_ptr<Transport> transport = socket_transport({});
  const Port port = transport->open("127.0.0.1", own).value().at(0);
  const net::Binding loopback{net::Address::loopback(0)};
  const Time deadline = steady_now() + 30 * kSecond;

  // Datagrams are answered in order, so the first reply shows that those before it got none.
  const Descriptor udp = loopback.open(SOCK_DGRAM, 0);
  ASSERT_TRUE(net::start_connect(udp.get(), net::Address::loopback(port.datagram_port)));
  for (const std::string& bytes : {std::string("hello"), seal({.sequence = 1}, other), seal({.sequence = 2}, own)}) {
    ASSERT_TRUE(net::send_all(udp.get(), bytes, deadline));
  }
  std::string reply(kDatagramBytes, '\0');
  ASSERT_TRUE(net::receive_all(udp.get(), reply.data(), reply.size(), deadline));
  EXPECT_EQ(open_datagram(reply, own).value().sequence, 2);

  const std::unique_ptr<Transport> stranger = socket_transport({});
  ASSERT_TRUE(stranger->open("127.0.0.1", other));
  const Order order{.kind = Order::Kind::kMeasure,
                    .tasks = {{.address = "127.0.0.1", .stream_port = port.stream_port}}};
  const Reading refused = stranger->measure(order).at(0);
  EXPECT_TRUE(refused.made);
  EXPECT_EQ(refused.bits_per_second, 0);
  EXPECT_GT(transport->measure(order).at(0).bits_per_second, 0);
}

const ProbedFault kLossy = {.metric = Metric::kLoss, .where = {{.node = "a\"b\\c\n"}}, .value = 0.02};

// Each window is an x if it saw the fault. Gives R where an alarm was raised, and C where it cleared.
std::string replay(Alarms& alarms, std::string_view windows) {
  std::string changes;
  for (const char window : windows) {
    const std::vector<Alarm> news =
        alarms.add_window(window == 'x' ? std::vector{kLossy} : std::vector<ProbedFault>(), 0);
    changes += news.empty() ? '.' : news_of(news[0]).en.starts_with("raised") ? 'R' : 'C';
  }
  return changes;
}

TEST(Alarms, NeitherFlapNorMissWhatLasts) {
  struct Case {
    const char* story;
    const char* windows;
    const char* changes;
    int open;
  };
  for (const Case& c : std::vector<Case>{
           {"blips raise nothing", "xx...xx...x.", "............", 0},
           {"three of five raise", "x.x.x", "....R", 1},
           {"a flapping link stays raised", "xxx.........x.........", "..R...................", 1},
           {"ten clean windows clear", "xxx..........", "..R.........C", 0},
           {"the third time it is intermittent", "xxx..........xxx..........xxx..........",
            "..R.........C..R.........C..R.........C", 1},
       }) {
    Alarms alarms;
    EXPECT_EQ(replay(alarms, c.windows), c.changes) << c.story;
    EXPECT_EQ(std::ranges::count(findings_of(alarms), false, &Finding::cleared), c.open) << c.story;
  }
}

TEST(Alarms, NamesStayTextInPrometheusLabels) {
  Alarms alarms;
  replay(alarms, "xxx");
  const Survey nothing = Survey();
  const std::string text = to_prometheus(alarms, nothing, {}, {});
  EXPECT_TRUE(contains(text, R"(faultline_probe_alarm{metric="loss",node="a\"b\\c ",place="node a\"b\\c "} 1)"
                             "\n"))
      << text;
}

TEST(Alarms, AWindowOfManyRetestsLastsLonger) {
  EXPECT_EQ(window_seconds({.most_echoes = 1600}, 10), 10);
  EXPECT_EQ(window_seconds({.most_echoes = 20000}, 10), 20000 / kEchoBudgetPerSecond);
}

}  // namespace
}  // namespace faultline::probe
