#include "live/probe/loggp.h"

#include <algorithm>
#include <vector>

#include "live/probe/statistics.h"

namespace faultline::probe {
namespace {

constexpr int kTrain = 16;
constexpr int kRepeats = 5;
constexpr std::size_t kSmallMessage = 64;
constexpr double kSlowTrain = 0.025;

std::optional<double> typical(const Exchange& exchange, int count, double pause, std::size_t bytes) {
  std::vector<double> times;
  for (int i = 0; i < kRepeats; ++i) {
    const std::optional<double> time = exchange(count, pause, bytes);
    if (!time) return std::nullopt;
    times.push_back(*time);
  }
  return median(std::move(times));
}

}  // namespace

std::optional<LogGp> fit_loggp(const Exchange& exchange) {
  if (!exchange(kTrain, 0, kSmallMessage)) return std::nullopt;  // warms up
  const std::optional<double> round_trip = typical(exchange, 1, 0, kSmallMessage);
  if (!round_trip) return std::nullopt;
  // Paused for longer than any gap, a train is held back by the sender's processor alone.
  const double pause = 2 * *round_trip;
  const std::optional<double> paused = typical(exchange, kTrain, pause, kSmallMessage);
  if (!paused) return std::nullopt;

  std::vector<Point> gaps;
  for (std::size_t bytes = kSmallMessage; bytes <= kLargestMessage; bytes *= 4) {
    const std::optional<double> one = typical(exchange, 1, 0, bytes);
    const std::optional<double> train = typical(exchange, kTrain, 0, bytes);
    if (!one || !train) return std::nullopt;
    gaps.push_back({static_cast<double>(bytes - 1), (*train - *one) / (kTrain - 1)});
    if (gaps.size() > 1 && *train - *round_trip > kSlowTrain) break;
  }
  // Only pairs that include the largest size: small messages ride on buffers and say little about the rate.
  const double per_byte = std::max(0.0, fit_line(gaps, gaps.back().x / 2).slope);
  const double small = per_byte * (kSmallMessage - 1);
  const double overhead = std::max(0.0, (*paused - *round_trip) / (kTrain - 1) - pause);
  return LogGp{.latency = std::max(0.0, *round_trip / 2 - 2 * overhead - small),
               .overhead = overhead,
               .gap = std::max(0.0, gaps.front().y - small),
               .gap_per_byte = per_byte};
}

}  // namespace faultline::probe
