#include "read/metrics/timer_names.h"

#include <algorithm>
#include <initializer_list>

#include "base/strings.h"
#include "model/metrics.h"

namespace faultline {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

std::optional<double> seconds_in(std::string_view unit) {
  if (is_one_of(unit, {"s", "sec", "secs", "second", "seconds", "秒"})) return 1;
  if (is_one_of(unit, {"ms", "msec", "millis", "milliseconds", "毫秒"})) return 1e-3;
  if (is_one_of(unit, {"us", "usec", "µs", "μs", "microseconds", "微秒"})) return 1e-6;
  if (is_one_of(unit, {"ns", "nanoseconds"})) return 1e-9;
  return std::nullopt;
}

std::optional<TimerName> timer_named(std::string_view name) {
  TimerName timer;
  bool timed = false;
  bool per = false;
  std::string phase;
  for (const std::string_view word : split(name, '_')) {
    // Rates, running totals, forecasts, moments, and what is no part of a training step.
    if (is_one_of(word, {"eta",  "remaining", "left",    "start", "end",        "stamp",  "unix", "cumulative",
                         "avg",  "average",   "mean",    "max",   "min",        "eval",   "val",  "valid",
                         "test", "tokens",    "samples", "sim",   "simulation", "timeout"})) {
      return std::nullopt;
    }
    if (const auto seconds = seconds_in(word)) {
      if (per) return std::nullopt;
      timer.seconds = seconds;
    } else if (is_one_of(word, {"time", "timing", "timer", "duration", "latency", "dt"})) {
      timed = true;
    } else if (!is_one_of(word, {"per", "in", "train", "perf", ""})) {
      phase.append(phase.empty() ? "" : "_").append(word);
    }
    per = word == "per";
  }
  if (!timed && !timer.seconds &&
      !is_one_of(phase,
                 {"data", "compute", "forward", "backward", "fwd", "bwd", "optimizer", "comm", "wait", "allreduce"})) {
    return std::nullopt;
  }
  if (is_one_of(phase, {"elapsed", "wall", "report", "epoch", "run", "date"}) && timer.seconds.value_or(1) == 1)
    return std::nullopt;
  const bool whole = is_one_of(phase, {"", "step", "iter", "iteration", "it", "batch", "total", "total_step", "elapsed",
                                       "wall", "step_total", "timestep", "elapsed_iteration", "elapsed_step"});
  timer.column = whole ? std::string(metric::kStepTimer) : std::string(metric::kTimer) + phase;
  timer.may_be_total = is_one_of(phase, {"", "total", "elapsed", "wall"});
  return timer;
}

bool names_step_number(std::string_view name) {
  return is_one_of(name, {"step", "global_step", "iteration", "iter", "step_id", "train_step"});
}

bool names_loss(std::string_view name) { return is_one_of(name, {"loss", "lm_loss", "train_loss", "training_loss"}); }

bool is_not_finite(std::string_view text) {
  if (text.empty() || is_digit(text[0])) return false;
  consume(text, "-");
  return is_one_of(lower(text), {"nan", "inf", "infinity"});
}

}  // namespace faultline
