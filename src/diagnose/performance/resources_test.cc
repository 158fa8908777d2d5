// Made-up samples of devices, processes and ports.
#include <gtest/gtest.h>

#include "diagnose/performance/performance.h"
#include "model/metrics.h"

namespace faultline {
namespace {

// A metric that is `usual`, except from sample 10 to 19 of 30. For a counter, these are its gains.
struct Level {
  std::string metric;
  double usual = 0;
  std::optional<double> during;
};

Series sampled(Subject subject, int id, const std::vector<Level>& levels) {
  Series series{.quote = {.node = "n0"}, .subject = subject};
  if (subject == Subject::kNeighbour) series.name = "hog";
  (subject == Subject::kDevice || subject == Subject::kPort ? series.who.device : series.who.pid) = id;
  for (int row = 0; row < 30; ++row) series.x.push_back(1741600000 + 15 * row);
  for (const Level& level : levels) {
    SeriesColumn& column =
        series.columns.emplace_back(SeriesColumn{level.metric, level.metric.starts_with(metric::kCounter)});
    for (int row = 0; row < 30; ++row) {
      const double value = row >= 10 && row < 20 ? level.during.value_or(level.usual) : level.usual;
      column.values.push_back(value + (column.cumulative && row > 0 ? column.values.back() : 0));
    }
  }
  return series;
}

struct Case {
  const char* story;
  int affected;  // of four, from the first
  std::vector<Level> theirs;
  std::vector<Level> others;
  const char* verdict;
  std::vector<Series> more;
};

void check(Subject subject, const std::vector<Case>& cases, const std::vector<Attribute>& attributes = {}) {
  for (const Case& c : cases) {
    std::vector<Series> all = c.more;
    for (int id = 0; id < 4; ++id) all.push_back(sampled(subject, id, id < c.affected ? c.theirs : c.others));
    const Performance result = analyse_performance(all, attributes);
    const std::string verdict = result.verdict ? result.findings[0].id + ": " + result.verdict->summary.en : "none";
    EXPECT_EQ(verdict.substr(0, std::string_view(c.verdict).size()), c.verdict) << c.story << "\n" << verdict;
  }
}

TEST(Clocks, TellsHeatFromPowerFromIdleness) {
  const Level full{"clock_mhz", 1400};
  const Level low{"clock_mhz", 1400, 900};
  check(Subject::kDevice,
        {
            {"hot",
             1,
             {low, {"temperature_c", 60, 105}},
             {full},
             "slow.throttling-heat: Device 0 of n0 ran at 900 MHz instead of 1400 MHz from 2025-03-10 09:49:10 to "
             "09:51:25."},
            {"capped alone", 1, {low, {"power_capped", 0, 1}}, {full}, "slow.throttling-power: Device 0"},
            {"three of four", 3, {low}, {full}, "slow.throttling: Device"},
            {"braked", 1, {low, {"braked", 0, 1}}, {full}, "slow.throttling-hardware"},
            {"all hot", 4, {low, {"temperature_c", 60, 105}}, {}, "slow.throttling-heat"},
            {"a cap that all share", 4, {low, {"power_capped", 0, 1}}, {}, "none"},
            {"idle", 1, {low, {"busy_percent", 99, 0}}, {full}, "none"},
            {"idle, to judge by its power", 1, {low, {"power_w", 300, 60}}, {full, {"power_w", 300}}, "none"},
        });
}

TEST(Cpus, BlamesTheStarvedAndNotThoseThatWaitForThem) {
  const std::vector<Level> waits = {
      {"cpu_percent", 100, 50}, {"run_queue_percent", 0, 50}, {"core", 3}, {"allowed_cores", 1}};
  const std::vector<Level> calm = {{"cpu_percent", 100}, {"run_queue_percent", 1}};
  const auto hog = [](int pid, double cpu, double core) {
    return sampled(Subject::kNeighbour, pid, {{"cpu_percent", 0, cpu}, {"core", core}});
  };
  check(Subject::kProcess,
        {
            {"one falls furthest",
             1,
             {{"cpu_percent", 1000, 300}},
             {{"cpu_percent", 1000, 650}},
             "slow.cpu-contention: Process 0 (n0) lost CPU"},
            {"all fall",
             4,
             {{"cpu_percent", 200, 15}},
             {},
             "slow.cpu-contention: All of the job's 4 processes on node n0"},
            {"all pause", 4, {{"cpu_percent", 200, 0}}, {}, "none"},
            {"the hog on its core, not the busier one elsewhere",
             1,
             waits,
             calm,
             "slow.cpu-contention: Process 0 (n0) waited for a CPU 50% of the time from 2025-03-10 09:49:10 to "
             "09:51:25, while hog (pid 77) ran.",
             {hog(77, 50, 3), hog(78, 100, 9)}},
            {"a quota", 4, {waits[0], waits[1], {"quota_hit_percent", 0, 90}}, {}, "slow.cpu-quota: All"},
            {"little use without waiting", 1, {waits[0], calm[1]}, calm, "none"},
            {"a hypervisor",
             0,
             {},
             calm,
             "slow.cpu-steal: Node n0 lost 30%",
             {sampled(Subject::kHost, 0, {{"steal_percent", 0, 30}})}},
        });
}

TEST(Ports, TellsCongestionFromErrorsAndNamesTheLeaf) {
  const Level sent{"count.packets_sent.tx", 1e6};
  const Level received{"count.packets_received.rx", 1e6};
  const Level paused{"count.pauses_received.pfc", 1e3, 9e4};
  const std::vector<Level> calm = {sent, received, {"count.pauses_received.pfc", 1e3}};
  std::vector<Attribute> cabling;
  for (int device = 0; device < 4; ++device)
    cabling.push_back({{.device = device}, {.node = "n0"}, "switch", device < 2 ? "leaf-1" : "leaf-2"});
  check(Subject::kPort,
        {
            {"one leaf",
             2,
             {sent, paused},
             calm,
             "slow.congestion: Switch leaf-1 was congested from 2025-03-10 09:48:55 to 09:51:25"},
            {"no leaf in common",
             4,
             {sent, paused},
             calm,
             "slow.congestion: The network held back traffic on 4 of 4 ports"},
            {"InfiniBand",
             2,
             {{"count.words_sent.d", 1e9}, {"count.wait_ticks.w", 0, 2e9}},
             calm,
             "slow.congestion: Switch leaf-1"},
            {"errors",
             1,
             {sent, received, paused, {"count.errors.crc", 0, 50}},
             calm,
             "slow.link-errors: Link n0 device 0 to leaf-1 had physical errors"},
            {"pauses lead to a slow receiver",
             1,
             {received, {"count.pauses_sent.pfc", 0, 2e5}},
             {sent, paused},
             "slow.receiver: The host at link n0 device 0"},
            {"a few pauses are normal", 0, {}, calm, "none"},
        },
        cabling);
}

}  // namespace
}  // namespace faultline
