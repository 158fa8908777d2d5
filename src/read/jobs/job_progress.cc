// What scripts and servers print while all is well: that they started, and how far they are.
// Every project words these in its own way, so this looks for shapes and not for exact messages.
#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

// What follows `word`, where it stands as a whole word, and the filler after it.
std::string_view after_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (at > 0 && (is_word(text[at - 1]) || text[at - 1] == '-')) continue;
    const std::string_view rest = text.substr(at + word.size());
    const std::size_t start = rest.find_first_not_of(" :=.['\"");
    if (start != std::string_view::npos && start > 0 && is_digit(rest[start])) return rest.substr(start);
  }
  return {};
}

std::optional<int> rank_after_word(std::string_view text, Names words) {
  for (const std::string_view word : words) {
    std::string_view rest = after_word(text, word);
    if (const std::optional<int> number = take_rank(rest)) return number;
  }
  return std::nullopt;
}

struct Count {
  std::optional<std::int64_t> done;
  std::optional<std::int64_t> all;
};

// "450/1000", "10/      20" or "3 of 10"
Count count_at(std::string_view text) {
  Count count{.done = consume_number(text)};
  // A duration, or one of Slurm's steps.
  if (text.size() > 1 && text[0] == '.' && is_digit(text[1])) return {};
  if (text = trim(text); consume(text, "/") || consume(text, "of ")) {
    text = trim(text);
    count.all = consume_number(text);
  }
  return count;
}

std::string_view after_any_word(std::string_view text, Names words) {
  for (const std::string_view word : words) {
    if (const std::string_view rest = after_word(text, word); !rest.empty()) return rest;
  }
  return {};
}

bool has_measurement(std::string_view text) {
  for (std::size_t at = text.find('.', 1); at != std::string_view::npos && at + 1 < text.size();
       at = text.find('.', at + 1)) {
    if (is_digit(text[at - 1]) && is_digit(text[at + 1])) return true;
  }
  return false;
}

// A bar with another title belongs to loading, tokenising or evaluating, and its end is not the job's.
std::optional<Count> training_bar(std::string_view body) {
  const std::string title = lower(before(body, "%|"));
  const bool untitled = std::none_of(title.begin(), title.end(), is_letter);
  if (!untitled && !contains_any(title, {"epoch", "train", "step", "iter"})) return std::nullopt;
  if (contains_any(title, {"generating", "token", "load", "map", "scan", "cach", "process", "extract"}))
    return std::nullopt;
  return count_at(trim(after(after(body, "%|"), "|")));
}

bool is_no_step(std::string_view body) {
  // A search is quick if it starts with a rare letter.
  return (contains(body, "rror") && contains_any(body, {"Error", " error"})) ||
         contains_any(body, {"xception", "kpoint", "valuat", "validat", "Validat", "failed", "Failed", "fatal", "Fatal",
                             "Namespace("});
}

// Keras: "469/469 [=====] - 2s - loss: 0.3", or without the brackets.
bool is_keras_bar(std::string_view body) { return count_at(trim(body)).all && contains(body, " - loss: "); }

// Shapes that one line is enough to tell.
std::optional<Count> step_line(std::string_view body) {
  for (const std::string_view word : {"iteration", "step", "Step", "global_step", "Iteration", "update"}) {
    const std::string_view rest = after_word(body, word);
    const Count count = count_at(rest);
    if (!count.done || (!count.all && !contains_any(body, {"loss", "Loss", "time"}))) continue;
    // "Step 2/3: loading the data" is a stage of a script.
    const bool is_stage =
        !has_measurement(rest) && !contains_any(rest, {"loss", "Loss"}) && std::ranges::count_if(rest, is_letter) > 6;
    return is_no_step(body) || is_stage ? std::nullopt : std::optional(count);
  }
  if (const std::string_view rest = trim(after(body, "第"));
      count_at(rest).done && contains_any(rest.substr(0, 32), {"步", "轮", "次迭代"}) && has_measurement(rest))
    return count_at(rest);
  const bool works = contains_any(body, {"{'loss': ", "\" 200 OK"}) || number_after(body, "generation throughput:") > 0;
  return works ? std::optional(Count{}) : std::nullopt;
}

// "it 400/9000 loss=2.4": whatever the word, a count of a total before a loss.
std::optional<Count> count_before_loss(std::string_view body) {
  const std::string_view start = before(body, "loss");
  const std::size_t slash = start.rfind('/');
  if (slash == std::string_view::npos || slash == 0 || !has_measurement(after(body, "loss")) || is_no_step(body))
    return std::nullopt;
  const std::size_t first = start.find_last_not_of("0123456789", slash - 1) + 1;
  const Count count = count_at(start.substr(first));
  const bool is_apart = first == 0 || contains(" [(", start.substr(first - 1, 1));
  return is_apart && count.all && count.done && count.done <= count.all ? std::optional(count) : std::nullopt;
}

// A counter with something measured, or alone on its line. Settings look the same, but do not count on.
std::optional<Count> counter_line(std::string_view body) {
  std::string_view rest = after_any_word(body, {"step", "Step", "STEP", "n_step", "iter", "Iter", "cur_iter",
                                                "iteration", "Iteration", "batch", "Batch", "cycle", "Cycle"});
  if (rest.empty()) {
    rest = after_any_word(body, {"epoch", "Epoch", "EPOCH"});
    // "Epoch: [3][100/500]"
    if (const std::string_view inner = trim(after(rest.substr(0, 32), "[")); count_at(inner).all)
      rest.remove_prefix(inner.data() - rest.data());
  }
  // JAX's trainers: "[20] train_loss=0.9"
  if (rest.empty() && body.starts_with('[') && contains(after(body, "] "), "loss=")) rest = body.substr(1);
  const bool is_alone = split_words(body.substr(0, 40)).size() == 2;
  if (!count_at(rest).done || (!has_measurement(rest) && !is_alone) || is_no_step(body)) return std::nullopt;
  const bool prepares =
      contains_any(lower(body), {"loading", "loaded", "download", "scan", "tokeniz", "saving", "config"});
  return prepares ? std::nullopt : std::optional(count_at(rest));
}

class JobProgress final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (line.level.starts_with('E') || body.starts_with("    ")) return false;
    if (read_progress(line, sink)) return true;
    return read_introduction(line, sink);
  }

 private:
  struct Pace {
    std::optional<Time> latest;
    std::optional<std::int64_t> step;
    Duration longest_pause = 0;
    int pauses = 0;
  };

  bool read_progress(const LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    if (line.follows_finish && contains(body, "metrics")) return false;  // a summary repeats the last step
    const bool is_keras = is_keras_bar(body);
    const bool is_bar = is_keras || contains(body, "%|");
    std::optional<Count> count = is_keras ? count_at(trim(body)) : is_bar ? training_bar(body) : step_line(body);
    const std::string_view epoch_text = contains(body, "poch") ? after_any_word(body, {"Epoch", "epoch"}) : "";
    const Count epoch = count_at(epoch_text);
    const bool is_last_epoch = epoch.all && epoch.done >= epoch.all;
    // Some trainers name the epoch on a line of its own.
    if (epoch.all && !is_bar) epochs_follow_ = !is_last_epoch;
    if (const std::optional<Count> counter = count || is_bar ? std::nullopt : counter_line(body)) {
      count = counter;
      const std::optional<std::int64_t> previous = std::exchange(counter_, count->done);
      const bool has_loss = contains_any(body, {"loss", "Loss"}) && has_measurement(after(body, "oss"));
      if (!has_loss && (!previous || previous >= count->done)) return false;
    }
    if (!count && !is_bar) count = count_before_loss(body);
    if (!count) return false;
    auto progress = stated_by<Progress>(line);
    progress.step = count->done;
    if (epoch_text.empty() ? !epochs_follow_ : is_last_epoch) progress.steps = count->all;
    progress.is_bar = is_bar;
    if (line.time) progress.longest_pause = longest_pause(progress, sink.attempt());
    sink.add(std::move(progress));
    return true;
  }

  std::optional<Duration> longest_pause(const Progress& progress, std::int64_t attempt) {
    constexpr std::size_t kMostWriters = 1 << 16;
    constexpr int kFewPauses = 3;
    if (std::exchange(attempt_, attempt) != attempt || paces_.size() > kMostWriters) paces_.clear();
    const Who& who = progress.who;
    Pace& pace = paces_[who.rank.value_or(who.task.value_or(who.pid.value_or(-1)))];
    const std::optional<Time> previous = std::exchange(pace.latest, progress.quote.time);
    const bool is_new_step = std::exchange(pace.step, progress.step) != progress.step || !progress.step;
    if (previous && previous <= pace.latest) {
      pace.longest_pause = std::max(pace.longest_pause, *pace.latest - *previous);
      pace.pauses = std::min(pace.pauses + int{is_new_step}, kFewPauses);
    }
    return pace.pauses == kFewPauses ? std::optional(pace.longest_pause) : std::nullopt;
  }

  static bool read_introduction(LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    if (contains(body, "rror")) return false;
    const std::optional<int> size = rank_after_word(body, {"world_size", "world size", "WORLD_SIZE", "World size"});
    const std::optional<int> local_rank = rank_after_word(body, {"local_rank", "LOCAL_RANK"});
    // A dump of the arguments shows their defaults.
    const bool is_brief = (size && body.size() <= 100) || contains(body, "initialized host ");
    if (((size && local_rank) || is_brief) && !line.who.rank) line.who.rank = rank_after_word(body, {"rank", "RANK"});
    if (size > 0) sink.add_attribute(line, attribute::kWorldSize, std::to_string(*size));
    if (!line.who.rank || line.header == Header::kTorch) return size.has_value();
    if (local_rank) line.who.local_rank = local_rank;
    std::string_view pid = after_word(body, "pid");
    const bool names_a_worker = contains(body, "orker") && !contains(body, " on worker-");  // a host may be so named
    const bool starts = (size && local_rank) || (!pid.empty() && contains(body, "tart") && !names_a_worker);
    if (!starts && is_brief) sink.add(life_of(line, line.who, Change::kActive));
    if (!starts) return size.has_value();
    if (!line.who.pid) line.who.pid = take_pid(pid);
    sink.add(life_of(line, line.who, Change::kStarted));
    return true;
  }

  std::map<int, Pace> paces_;
  std::int64_t attempt_ = 0;
  std::optional<std::int64_t> counter_;
  bool epochs_follow_ = false;
};

}  // namespace

DialectKind job_progress() {
  return {.sources = {Source::kService},
          .keywords = {"teration",
                       "Epoch",
                       "epoch:",
                       "loss",
                       "update ",
                       "iter ",
                       "step ",
                       "step:",
                       "step=",
                       "Step ",
                       "Step:",
                       "%|",
                       "{'loss': ",
                       "\" 200 OK",
                       "generation throughput:",
                       "第",
                       "initialized host ",
                       "world_size",
                       "orld size",
                       "WORLD_SIZE",
                       ", pid ",
                       ", pid=",
                       ", pid:"},
          .reads_last_lines = true,
          .make = make_dialect<JobProgress>};
}

}  // namespace faultline
