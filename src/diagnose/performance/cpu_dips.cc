#include "diagnose/performance/cpu_dips.h"

#include <algorithm>
#include <cmath>

#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr double kStoppedShare = 0.02;  // a starved process still gets its turns; one below this is not asking for any
constexpr std::size_t kFewestDipSamples = 4;

// At the start or at the end, whichever is less.
double use_at_ends(const Values& use) {
  const std::size_t width = std::min<std::size_t>(3, use.size());
  return std::min(median(Stretch{0, width}.of(use)), median(Stretch{use.size() - width, use.size()}.of(use)));
}

}  // namespace

CpuDips find_cpu_dips(std::span<const Track* const> processes, const DipLimits& limits) {
  CpuDips found{.grid = grid_of(processes)};
  for (const Track* process : processes) {
    Values use = process->column_at(metric::kCpu, found.grid.x, found.grid.reach / 2);
    const double normal = quantile(use, 0.75);
    const auto absent = std::ranges::count_if(use, [](double value) { return std::isnan(value); });
    if (!(normal >= kWorkerPercent) || 2 * absent > std::ssize(use)) continue;
    found.workers.push_back(process);
    found.use.push_back(std::move(use));
    found.normal.push_back(normal);
  }
  std::vector<Values> shares;
  const double of_peers = median(found.normal);
  for (std::size_t worker = 0; worker < found.workers.size(); ++worker) {
    // A dip that fills most of the samples would pass for the normal. It shows in that the process kept up with its
    // peers before and after.
    double& normal = found.normal[worker];
    if (normal < limits.dip * of_peers && use_at_ends(found.use[worker]) >= (1 - limits.margin) * of_peers)
      normal = of_peers;
    shares.push_back(smoothed(found.use[worker], 3));
    for (double& share : shares.back()) share = share < kStoppedShare * normal ? kUnknown : share / normal;
  }
  std::vector<bool> low;
  for (const double lowest : across(shares, 0)) low.push_back(lowest < limits.dip);
  for (const Stretch& stretch : stretches(low, kFewestDipSamples, 1)) {
    Values kept;
    for (const Values& share : shares) kept.push_back(median(stretch.of(share)));
    CpuDip dip{.stretch = stretch, .share = quantile(kept, 0)};
    for (std::size_t worker = 0; worker < kept.size(); ++worker) {
      if (kept[worker] <= dip.share + limits.margin) dip.starved.push_back(worker);
    }
    std::ranges::stable_sort(dip.starved, {}, [&](std::size_t worker) { return kept[worker]; });
    if (dip.share < limits.dip) found.dips.push_back(std::move(dip));
  }
  return found;
}

}  // namespace faultline::performance
