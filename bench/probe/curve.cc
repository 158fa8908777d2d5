// probe_curve [SWEEPS]: precision and recall of the probe on a simulated fabric of 10,240 cables, as a Markdown table.
#include <fmt/core.h>

#include <cstdio>

#include "base/strings.h"
#include "sim/probe/trials.h"

int main(int argc, char** argv) {
  using namespace faultline::probe;
  const int sweeps = argc > 1 ? faultline::to_int(argv[1]).value_or(0) : 200;
  if (sweeps < 1) {
    fmt::print(stderr, "usage: probe_curve [SWEEPS]\n");
    return 2;
  }
  constexpr Shape kShape = {.leaves = 128, .hosts_per_leaf = 40, .spines = 40};
  constexpr std::uint64_t kSeed = 1;
  ModelFabric traced(kShape, {}, kSeed);
  const Survey planned = survey(traced.network(), traced, {.echoes = false});
  fmt::print("{} cables found by tracing; {} rounds; {} sweeps a row\n\n", planned.network.cables.size(),
             planned.streams.rounds.size(), sweeps);
  fmt::print(
      "| slow links a sweep | slower by | mean burst | recall | precision | false blames | retest rounds | seconds "
      "|\n");
  fmt::print("| --- | --- | --- | --- | --- | --- | --- | --- |\n");

  struct Row {
    int links;
    double slowdown;
    double burst_seconds = Noise().burst_seconds;
  };
  std::uint64_t seed = kSeed;
  for (const Row& row : std::vector<Row>{{0, 0},
                                         {10, 0.05},
                                         {10, 0.06},
                                         {10, 0.07},
                                         {10, 0.08},
                                         {10, 0.09},
                                         {10, 0.10},
                                         {10, 0.15},
                                         {100, 0.25},
                                         {10, 0.10, 5},
                                         {10, 0.10, 10}}) {
    ModelFabric fabric(kShape, {.burst_seconds = row.burst_seconds}, ++seed);
    fabric.hash_seed = traced.hash_seed;
    const Score score = run_trials(fabric, planned, sweeps, row.links, row.slowdown, seed);
    const auto percent = [&](double share) { return row.links == 0 ? "-" : fmt::format("{:.2f}%", 100 * share); };
    fmt::print("| {} | {:.0f}% | {} s | {} | {} | {} | {:.0f} | {:.0f} |\n", row.links, 100 * row.slowdown,
               row.burst_seconds, percent(score.recall()), percent(score.precision()), score.false_blames,
               static_cast<double>(score.retest_rounds) / sweeps, score.seconds / sweeps);
    std::fflush(stdout);
  }
  return 0;
}
