// What every transport measures in the same way: a stream's rate, the times of echoes, and a thread's strain.
#pragma once

#include <cstdint>
#include <vector>

#include "base/time.h"
#include "live/probe/prober.h"
#include "live/probe/statistics.h"

namespace faultline::probe {

// The rate is the median slope of bytes over time, so a receiver that is late to look loses nothing by it.
class RateMeter {
 public:
  // `bytes` in all had arrived by `when`. The first call starts the stream's time.
  void note(Time when, std::uint64_t bytes);
  [[nodiscard]] bool finished() const;
  [[nodiscard]] double bits_per_second() const;

 private:
  std::optional<Time> start_;
  std::vector<Point> points_;
};

// Fills in the latency and the jitter.
void summarise_echoes(const std::vector<double>& round_trips_us, Reading& reading);

// For the calling thread, from its construction on.
class StrainMeter {
 public:
  StrainMeter();
  // Time on the run queue counts as busy only if `held_back`: a thread that is often late to wake still keeps a link
  // full, as long as the buffers last.
  [[nodiscard]] Strain read(bool held_back) const;

 private:
  Time start_;
  double running_;
  double waiting_;
};

// Computes for that long, as an application does between two sends.
void spin(double seconds);
[[nodiscard]] double precise_seconds();

}  // namespace faultline::probe
