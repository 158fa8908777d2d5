#include "read/metrics/step_lines.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "model/metrics.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

constexpr std::size_t kMostNames = 2000;
constexpr std::size_t kLongestName = 60;
constexpr std::size_t kMostBars = 256;
// A bar's rate is a moving average, which takes about this many updates to forget a pause for saving or evaluating.
constexpr int kUpdatesToForget = 15;

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

bool parts_pairs(char c) { return c == '|' || c == ',' || c == ';'; }

bool starts_value(std::string_view text, std::size_t at) {
  const char c = text[at];
  if (!is_digit(c) && c != '-' && (c | 0x20) != 'n' && (c | 0x20) != 'i') return false;
  if (at > 0 && (is_word(text[at - 1]) || text[at - 1] == '.')) return false;
  if (is_digit(c)) return true;
  if (c == '-' && at + 1 < text.size() && is_digit(text[at + 1])) return true;
  const std::size_t size = c == '-' ? 4 : 3;
  if (at + size < text.size() && is_word(text[at + size])) return false;
  // Megatron's "number of nan iterations" is a name.
  return is_not_finite(text.substr(at, size)) && !text.substr(at + size).starts_with(" iter");
}

std::string_view word_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && text[end] != ' ' && text[end] != '\t' && !parts_pairs(text[end])) ++end;
  return text.substr(at, end - at);
}

// Seconds a step, from a number with the unit "s/it", "ms/step" or "it/s".
std::optional<double> pace_of(double value, std::string_view unit) {
  const auto is_step = [](std::string_view word) { return word == "it" || word == "step" || word == "iter"; };
  const std::size_t slash = unit.find('/');
  if (slash == std::string_view::npos || !(value > 0)) return std::nullopt;
  if (is_step(unit.substr(0, slash)) && unit.substr(slash + 1) == "s") return 1 / value;
  const auto seconds = is_step(unit.substr(slash + 1)) ? seconds_in(unit.substr(0, slash)) : std::nullopt;
  return seconds ? std::optional(value * *seconds) : std::nullopt;
}

// It rises with nearly every row, falls only to start again, and keeps up with the clock.
bool is_running_total(const Series& series, const std::vector<double>& values) {
  std::size_t rises = 0;
  std::size_t falls = 0;
  double sum = 0;
  for (std::size_t row = 1; row < values.size(); ++row) {
    rises += values[row] > values[row - 1];
    falls += values[row] < values[row - 1];
    sum += std::fmax(values[row] - values[row - 1], 0);
  }
  const SeriesColumn* clock = find_column(series, metric::kTime);
  return rises >= 4 && rises > 10 * falls && 4 * rises > values.size() &&
         (clock == nullptr || !(clock->values.back() - clock->values.front() > 10 * sum));
}

void undo_running_totals(Series& series, bool names_step_time) {
  const SeriesColumn* whole = find_column(series, metric::kStepTimer);
  const double limit = whole != nullptr && names_step_time ? whole->values.back() : 0;
  for (SeriesColumn& column : series.columns) {
    std::vector<double>& values = column.values;
    if (!column.metric.starts_with(metric::kTimer) || !(values.back() > limit) || !is_running_total(series, values))
      continue;
    for (std::size_t row = values.size() - 1; row > 0; --row) {
      const double growth = values[row] - values[row - 1];
      values[row] = growth < 0 ? NAN : growth / (series.x[row] - series.x[row - 1]);
    }
    values[0] = NAN;
  }
}

Who owner_of(Who who) {
  if (who.rank) who.pid.reset();
  return who;
}

}  // namespace

struct StepLines::Pairs {
  std::optional<double> step;
  std::optional<int> rank;
  std::optional<double> epoch;
  std::optional<double> loss;
  bool bad = false;
  bool timed = false;
  bool has_step_time = false;
  bool other_work = false;
};

StepLines::Name StepLines::understand(std::string_view text) {
  std::string name = column_name(lower(text) + ".");  // the point keeps a unit in brackets as a word of the name
  const std::string_view last = std::string_view(name).substr(name.rfind('_') + 1);
  if (names_step_number(last) && !contains(name, "time") && !contains(name, "per_")) {
    return {mentions(name, {"checkpoint", "eval", "val_", "valid", "test", "sav", "load", "resum", "warmup"})
                ? Use::kOtherWork
                : Use::kStep};
  }
  if (name.ends_with("iter_train")) return {Use::kStep};
  if (name == "rank" || name == "global_rank") return {Use::kRank};
  if (last == "epoch") return {Use::kEpoch};
  if (names_loss(name) || name == "loss_is") return {Use::kLoss};
  if (name == "grad_norm") return {Use::kGradientNorm};
  if (name == "number_of_nan_iterations") return {Use::kBadSteps};
  if (name == "global_batch_size") return {Use::kBatch};
  if (name == "took") return {Use::kTimer, {std::string(metric::kStepTimer)}, true};
  auto timer = mentions(name, {"checkpoint", "sav"}) ? std::nullopt : timer_named(name);
  if (!timer) return {};
  const bool needs_unit = !timer->seconds && !contains(name, "time");
  return {Use::kTimer, std::move(*timer), needs_unit};
}

const StepLines::Name& StepLines::name_at(std::size_t position, std::string_view text) {
  static const Name kNone;
  // Numbers are padded to a width, so the blanks before them vary.
  while (!text.empty() && text.back() == ' ') text.remove_suffix(1);
  text.remove_prefix(text.size() - std::min(text.size(), kLongestName));
  if (position < last_names_.size() && last_names_[position]->first == text) return last_names_[position]->second;
  auto found = names_.find(text);
  if (found == names_.end()) {
    if (names_.size() >= kMostNames + 64) return kNone;
    found = names_.emplace(text, understand(text)).first;
  }
  last_names_.resize(std::max(last_names_.size(), position + 1), &*found);
  last_names_[position] = &*found;
  return found->second;
}

void StepLines::take(const Name& name, double value, std::string_view unit, Pairs& pairs) {
  const auto add_timer = [&](std::string_view column, double seconds, bool may_be_total = false) {
    const bool is_plain = column == metric::kStepTimer && !may_be_total;
    const auto known = std::ranges::find(readings_, column, &Reading::metric);
    if (known == readings_.end()) {
      readings_.push_back({column, seconds});
    } else if (is_plain && !pairs.has_step_time) {
      known->value = seconds;
    }
    pairs.has_step_time |= is_plain;
    pairs.timed = true;
  };
  if (const auto pace = pace_of(value, unit)) return add_timer(metric::kStepTimer, *pace);
  switch (name.use) {
    case Use::kStep:
      if (!pairs.step && value == std::floor(value)) pairs.step = value;
      break;
    case Use::kRank:
      if (value < kMaxRanks) pairs.rank = to_id(value);
      break;
    case Use::kOtherWork:
      pairs.other_work = true;
      break;
    case Use::kEpoch:
      pairs.epoch = value;
      break;
    case Use::kLoss:
      pairs.loss = value;
      pairs.bad |= !std::isfinite(value);
      break;
    // Hugging Face's Trainer prints a loss that is no number as 0.0.
    case Use::kGradientNorm:
      pairs.bad |= std::isnan(value) && pairs.loss == 0;
      break;
    case Use::kBadSteps:
      if (value > 0 && !pairs.loss) pairs.bad = true;
      break;
    case Use::kBatch:
      readings_.push_back({metric::kBatch, value});
      break;
    case Use::kTimer: {
      const auto seconds = seconds_in(unit);
      const bool is_clock = unit.starts_with(':') || unit.starts_with('-') || value > 1e8;
      if (is_clock || !(value >= 0) || (name.needs_unit && !seconds)) break;
      add_timer(name.timer.column, value * seconds.value_or(name.timer.seconds.value_or(1)), name.timer.may_be_total);
      break;
    }
    case Use::kNone:
      break;
  }
}

void StepLines::read_pairs(const PrintedLine& line, std::string_view body) {
  if (names_.size() >= kMostNames) {
    names_.clear();
    last_names_.clear();
  }
  readings_.clear();
  Pairs pairs;
  std::size_t position = 0;
  for (std::size_t at = 0, name_start = 0; at < body.size() && position < 64; ++at) {
    if (parts_pairs(body[at])) name_start = at + 1;
    if (!starts_value(body, at)) continue;
    const Name& name = name_at(position++, body.substr(name_start, at - name_start));
    double value = 0;
    std::size_t end =
        static_cast<std::size_t>(std::from_chars(body.data() + at, body.data() + body.size(), value).ptr - body.data());
    std::string_view unit = word_at(body, end);
    end += unit.size();
    if (unit.empty() && end < body.size() && body[end] == ' ') {
      const std::string_view next = word_at(body, end + 1);
      if (!next.empty() && (seconds_in(next) || pace_of(1, next))) {
        unit = next;
        end += 1 + next.size();
      }
    }
    while (!unit.empty() && contains(").]}'\"", unit.substr(unit.size() - 1))) unit.remove_suffix(1);
    take(name, value, unit, pairs);
    name_start = std::max(end, at + 1);
    at = name_start - 1;
  }
  const bool is_trainer = !pairs.step && body.starts_with("{'loss'");
  if (pairs.other_work || (!pairs.step && !is_trainer) || (counters_.empty() && !pairs.timed && !pairs.bad)) return;
  if (counters_.size() > kMostSeriesInFile) return;
  Who who = line.who;
  if (pairs.rank) who.rank = pairs.rank;
  const SeriesKey key{Subject::kSteps, owner_of(std::move(who))};
  Counter& counter = counters_[key.who];
  if (is_trainer) pairs.step = std::max(bar_step_, counter.step + 1);
  if (*pairs.step < counter.step && pairs.epoch > counter.epoch) counter.offset += counter.step;
  counter.step = *pairs.step;
  counter.epoch = pairs.epoch.value_or(0);
  counter.had_bad_loss |= pairs.bad;
  if (!pairs.timed && !counter.had_bad_loss) return;
  has_timers_ |= pairs.timed;
  names_step_time_ |= pairs.has_step_time;
  if (pairs.loss || pairs.bad) readings_.push_back({metric::kBadLoss, pairs.bad ? 1.0 : 0.0});
  if (line.time) readings_.push_back({metric::kTime, to_seconds(*line.time)});
  set_.add_in_order(key, {counter.offset + counter.step, readings_, line.number, line.text});
}

// " 45%|████▌     | 450/1000 [12:30<15:16,  1.67s/it]"
void StepLines::read_bar(const PrintedLine& line, std::string_view body) {
  const std::string title = lower(before(body, "%|"));
  if (std::ranges::any_of(title, is_letter) && (!mentions(title, {"epoch", "train", "step", "iter"}) ||
                                                mentions(title, {"generating", "token", "load", "map", "val"})))
    return;
  std::string_view rest = trim(after(after(body, "%|"), "|"));
  const auto step = consume_number(rest);
  const auto steps = consume(rest, "/") ? consume_number(rest) : std::nullopt;
  if (!step || !steps || *steps > 1'000'000'000 || *step > *steps || !consume(rest, " [")) return;
  double elapsed = 0;
  do {
    elapsed = 60 * elapsed + static_cast<double>(consume_number(rest).value_or(0));
  } while (consume(rest, ":"));
  const auto rate = read_quantity(before(before(after(rest, ","), "]"), ","), {.decimal_mark = '.'});
  const auto pace = rate ? pace_of(rate->value, rate->unit) : std::nullopt;
  const std::pair key(owner_of(line.who), *steps);
  if (!pace || (bars_.size() == kMostBars && !bars_.contains(key))) return;

  Bar& bar = bars_[key];
  const double advance = static_cast<double>(*step) - bar.counter.step;
  if (advance == 0) return;
  if (advance < 0) bar.counter.offset += bar.counter.step;
  const bool paused = bar.pace > 0 && elapsed - bar.elapsed > 5 * bar.pace * advance + 2;
  // A resumed job leaps to its checkpoint's step, and the rate then takes far longer to come down to what the clock
  // says.
  const bool is_flattered = bar.pace > 0 && advance > 0 && elapsed - bar.elapsed > 2 * *pace * advance + 2;
  if ((paused && bar.to_skip == 0) || (is_flattered && *pace >= bar.pace && bar.to_skip > 0))
    bar.to_skip = kUpdatesToForget;
  bar.counter.step = static_cast<double>(*step);
  bar.elapsed = elapsed;
  bar.longest = std::max(bar.longest, elapsed);
  bar.pace = *pace;
  if (std::ranges::all_of(bars_, [&](const auto& other) { return other.second.longest <= bar.longest; }))
    bar_step_ = bar.counter.offset + bar.counter.step;
  if (bar.to_skip > 0) {
    --bar.to_skip;
    return;
  }
  if (!bar.builder) bar.builder.emplace(Series{.who = key.first});
  const Reading reading{metric::kStepTimer, *pace};
  bar.builder->add({bar.counter.offset + bar.counter.step, {&reading, 1}, line.number, line.text});
}

void StepLines::read(const PrintedLine& line) {
  if (!contains(line.body, "%|")) return read_pairs(line, trim(line.body));
  read_bar(line, line.body);
  if (const std::size_t at = line.body.find("{'loss'"); at != std::string_view::npos)
    read_pairs(line, line.body.substr(at));
}

void StepLines::move_to(Digest& digest) {
  const std::size_t first = digest.series.size();
  const bool fits = set_.move_to(digest).has_value();
  for (Series& series : std::span(digest.series).subspan(first)) undo_running_totals(series, names_step_time_);
  if (!fits || has_timers_) return;
  // The bar that ran longest is the training's; the others loaded or evaluated.
  const auto longest = std::ranges::max_element(bars_, {}, [](const auto& entry) { return entry.second.longest; });
  for (auto& [key, bar] : bars_) {
    if (key.second == longest->first.second && bar.builder) digest.series.push_back(std::move(*bar.builder).finish());
  }
  bars_.clear();
}

}  // namespace faultline
