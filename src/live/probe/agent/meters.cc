#include "live/probe/agent/meters.h"

#include <algorithm>
#include <ctime>

#include "base/files.h"
#include "base/strings.h"
#include "base/wait.h"
#include "live/net/socket.h"
#include "live/probe/agent/transport.h"

namespace faultline::probe {
namespace {

constexpr Duration kSamplePeriod = 2 * kMillisecond;
constexpr std::size_t kLeastSamples = 4;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

double seconds_on_run_queue() {
  const std::string text = read_file("/proc/thread-self/schedstat", 1 << 16).value_or("");
  const std::vector<std::string_view> fields = split_words(text);
  return fields.size() < 2 ? 0 : to_double(fields[1]).value_or(0) * 1e-9;
}

}  // namespace

void RateMeter::note(Time when, std::uint64_t bytes) {
  if (!start_) start_ = when;
  const auto elapsed = static_cast<double>(when - *start_);
  if (elapsed < kStreamWarmUp || finished() || (!points_.empty() && elapsed < points_.back().x + kSamplePeriod)) return;
  points_.push_back({elapsed, static_cast<double>(bytes)});
}

bool RateMeter::finished() const {
  return points_.size() >= kLeastSamples && points_.back().x >= points_.front().x + (kStreamTime - kStreamWarmUp);
}

double RateMeter::bits_per_second() const {
  if (points_.size() < 2) return 0;
  return std::max(0.0, fit_line(points_, (points_.back().x - points_.front().x) / 4).slope * 8 * kSecond);
}

void summarise_echoes(const std::vector<double>& round_trips_us, Reading& reading) {
  reading.latency_us = median(round_trips_us);
  reading.jitter_us = quantile(round_trips_us, 0.99) - reading.latency_us;
}

StrainMeter::StrainMeter()
    : start_(steady_now()), running_(seconds_on(CLOCK_THREAD_CPUTIME_ID)), waiting_(seconds_on_run_queue()) {}

Strain StrainMeter::read(bool held_back) const {
  const double elapsed = static_cast<double>(std::max<Duration>(1, steady_now() - start_)) / kSecond;
  const double running = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - running_) / elapsed;
  const double waiting = std::clamp((seconds_on_run_queue() - waiting_) / elapsed, 0.0, 1.0);
  return {.busy = std::min(1.0, running + (held_back ? waiting : 0)), .waiting = waiting};
}

double precise_seconds() { return seconds_on(CLOCK_MONOTONIC); }

void spin(double seconds) {
  if (seconds <= 0) return;
  const double end = precise_seconds() + seconds;
  while (precise_seconds() < end) {
  }
}

}  // namespace faultline::probe
