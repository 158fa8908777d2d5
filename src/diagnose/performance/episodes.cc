#include "diagnose/performance/episodes.h"

#include <algorithm>
#include <cmath>

namespace faultline::performance {
namespace {

constexpr double kLeastRise = 0.025;  // where an episode's edge lies; whether it matters is judged later
constexpr std::size_t kShortest = 5;

double fastest_sustained(const Values& levels) {
  const std::size_t width = std::clamp<std::size_t>(levels.size() / 10, 4, 50);
  double fastest = INFINITY;
  for (std::size_t first = 0; first + width <= levels.size(); ++first) {
    fastest = std::min(fastest, quantile(Stretch{first, first + width}.of(levels), 0.75));
  }
  return fastest;
}

// How much the level wanders by chance, as a share of itself. The few real changes do not move it.
double wander(const Values& levels, std::size_t width) {
  Values moves;
  for (std::size_t row = width; row < levels.size(); ++row)
    moves.push_back(std::log(levels[row] / levels[row - width]));
  return spread(moves) / std::sqrt(2.0);
}

// Smoothing blurs an edge. This gives how many of `inward`, which starts outside the episode, to leave out.
std::size_t rows_before_edge(const Values& inward, double normal) {
  const double level = typical(Stretch{inward.size() / 2, inward.size()}.of(inward));
  std::size_t edge = 0;
  int votes = 0;
  int fewest = 0;
  for (std::size_t row = 0; row + 1 < inward.size(); ++row) {
    votes += inward[row] > (normal + level) / 2 ? 1 : -1;
    if (votes <= fewest) {
      fewest = votes;
      edge = row + 1;
    }
  }
  return edge;
}

Stretch sharpened(Stretch stretch, const Values& times, double normal, std::size_t width) {
  const std::size_t depth = std::min(width, (stretch.size() + 1) / 2);
  Stretch sharp = stretch;
  if (stretch.first > 0) {
    const Stretch head{stretch.first - std::min(stretch.first, depth / 2), stretch.first + depth};
    sharp.first = head.first + rows_before_edge(head.of(times), normal);
  }
  if (stretch.end < times.size()) {
    const Stretch tail{stretch.end - depth, std::min(times.size(), stretch.end + depth / 2)};
    Values inward = tail.of(times);
    std::ranges::reverse(inward);
    sharp.end = std::max(sharp.first, tail.end - rows_before_edge(inward, normal));
  }
  return sharp;
}

}  // namespace

Episodes find_episodes(const Values& step_times) {
  const std::size_t width = std::clamp<std::size_t>(step_times.size() / 40 * 2, 4, 20);
  const Values levels = smoothed(step_times, width);
  const double rise = std::max(kLeastRise, 3 * wander(levels, width));
  const double fastest = fastest_sustained(levels);
  Episodes found{.normal = fastest};
  // The fastest stretch of a noisy job is partly luck, so the normal is taken again from all that is not slow.
  for (int round = 0; round < 3; ++round) {
    std::vector<bool> slow(levels.size());
    for (std::size_t row = 0; row < levels.size(); ++row) slow[row] = levels[row] > found.normal * (1 + rise);
    found.slow.clear();
    const std::vector<Stretch> blurred = stretches(slow, kShortest, width / 2);
    slow.assign(slow.size(), false);
    for (const Stretch& rough : blurred) {
      const Stretch sharp = sharpened(rough, step_times, found.normal, width);
      if (sharp.size() < kShortest) continue;
      found.slow.push_back(sharp);
      for (const std::size_t row : sharp.rows()) slow[row] = true;
    }
    found.normal_rows.clear();
    for (std::size_t row = 0; row < slow.size(); ++row) {
      if (!slow[row]) found.normal_rows.push_back(row);
    }
    if (found.normal_rows.size() < 3) return {{}, Stretch{0, levels.size()}.rows(), typical(step_times)};
    found.normal = std::max(fastest, typical(pick(step_times, found.normal_rows)));
  }
  return found;
}

}  // namespace faultline::performance
