#include "diagnose/performance/robust.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/statistics.h"

namespace faultline::performance {
namespace {

void drop_unknown(Values& values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
}

}  // namespace

double quantile(Values values, double share) {
  drop_unknown(values);
  return values.empty() ? kUnknown : faultline::quantile(std::move(values), share);
}

double median(Values values) { return quantile(std::move(values), 0.5); }

double typical(Values values) {
  drop_unknown(values);
  if (values.empty()) return kUnknown;
  const std::size_t cut = (values.size() + 3) / 6;
  double* const first = values.data() + cut;
  double* const end = values.data() + values.size() - cut;
  std::sort(values.data(), values.data() + values.size());
  return std::accumulate(first, end, 0.0) / static_cast<double>(end - first);
}

double spread(Values values) {
  drop_unknown(values);
  return values.empty() ? kUnknown : robust_sigma(std::move(values));
}

Values smoothed(const Values& values, std::size_t width) {
  width = std::min(width, values.size());
  Values smooth(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::size_t first = std::min(row - std::min(row, width / 2), values.size() - width);
    smooth[row] = typical(Stretch{first, first + width}.of(values));
  }
  return smooth;
}

Values pick(const Values& values, std::span<const std::size_t> rows) {
  Values picked;
  picked.reserve(rows.size());
  for (const std::size_t row : rows) picked.push_back(values[row]);
  return picked;
}

std::vector<std::size_t> Stretch::rows() const {
  std::vector<std::size_t> all(size());
  std::iota(all.begin(), all.end(), first);
  return all;
}

Values Stretch::of(const Values& values) const { return {values.data() + first, values.data() + end}; }

std::vector<Stretch> stretches(const std::vector<bool>& flags, std::size_t shortest, std::size_t gap) {
  std::vector<Stretch> found;
  for (std::size_t row = 0; row < flags.size(); ++row) {
    if (!flags[row]) continue;
    if (found.empty() || row > found.back().end + gap) found.push_back({row, row});
    found.back().end = row + 1;
  }
  std::erase_if(found, [&](const Stretch& stretch) { return stretch.size() < shortest; });
  return found;
}

}  // namespace faultline::performance
