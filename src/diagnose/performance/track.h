// One rank's, device's, port's or process's measurements, joined from all the files that hold a part of them.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "diagnose/performance/robust.h"
#include "model/report.h"
#include "model/series.h"

namespace faultline::performance {

struct Track {
  std::vector<const Series*> parts;  // in order; never empty
  Values x;                          // strictly ascending; never empty
  std::vector<SeriesColumn> columns;

  [[nodiscard]] const Series& first() const { return *parts.front(); }
  // The node's name, or failing that the host's.
  [[nodiscard]] std::string machine() const;
  [[nodiscard]] bool has(std::string_view metric) const;
  // All unknown if there is no such column.
  [[nodiscard]] Values column(std::string_view metric) const;
  // The column's value in the row nearest to each of `positions`, which ascend; unknown where no row is within `reach`.
  [[nodiscard]] Values column_at(std::string_view metric, const Values& positions, double reach) const;
  [[nodiscard]] Place place(PlaceKind kind) const;
  [[nodiscard]] Quote quote(double low, double high) const;
};

// `series` must outlive the tracks. Series that overlap stay apart, since they cannot be parts of one measurement.
[[nodiscard]] std::vector<Track> tracks_of(std::span<const Series> series, Subject subject);

[[nodiscard]] Values values_at(const Values& x, const Values& values, const Values& positions, double reach);

// Times at which to compare tracks that were not sampled together, and how far from one a sample may be.
struct Grid {
  Values x;
  double reach = 0;
};
[[nodiscard]] Grid grid_of(std::span<const Track* const> tracks);

// The quantile of `tables` at each position.
[[nodiscard]] Values across(std::span<const Values> tables, double share);

// Nothing for a count of samples or of seconds since a start.
[[nodiscard]] std::optional<Time> clock_time(double x);

// Without the positions where `values` is unknown. Peers are left out unless they are known at most of the others.
[[nodiscard]] Chart make_chart(Text title, std::string unit, const Values& x, const Values& values,
                               const Values& peers = {});

}  // namespace faultline::performance
