// What scripts and servers print while all is well: that they started, how far they are, and that they finished.
// Every project words these in its own way, so this looks for shapes and not for exact messages.
#include <algorithm>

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

// "450/1000" or "10/      20"
Count count_at(std::string_view text) {
  Count count{.done = consume_number(text)};
  if (text = trim(text); consume(text, "/")) {
    text = trim(text);
    count.all = consume_number(text);
  }
  return count;
}

// A bar with another title belongs to loading, tokenising or evaluating, and its end is not the job's.
std::optional<Count> training_bar(std::string_view body) {
  const std::string title = lower(before(body, "%|"));
  const bool untitled = std::none_of(title.begin(), title.end(), is_letter);
  if (!untitled && !contains_any(title, {"epoch", "train", "step", "iter"})) return std::nullopt;
  if (contains_any(title, {"generating", "token", "load", "map"})) return std::nullopt;
  return count_at(trim(after(after(body, "%|"), "|")));
}

std::optional<Count> step_line(std::string_view body) {
  for (const std::string_view word : {"iteration", "step", "Step", "global_step", "Iteration"}) {
    const Count count = count_at(after_word(body, word));
    if (!count.done || (!count.all && !contains_any(body, {"loss", "Loss", "time"}))) continue;
    return contains_any(body, {"rror", "xception", "heckpoint", "valuat", "alidat"}) ? std::nullopt
                                                                                     : std::optional(count);
  }
  const bool works = contains_any(body, {"{'loss': ", "\" 200 OK"}) || number_after(body, "generation throughput:") > 0;
  return works ? std::optional(Count{}) : std::nullopt;
}

bool says_finished(std::string_view body) {
  return contains_any(body, {"raining finished", "raining is done", "raining complete", "raining Complete",
                             "raining done", "inished training", "inished Training",
                             "'train_runtime':", "`Trainer.fit` stopped", "worker group successfully finished"}) &&
         !contains_any(body, {"not ", "rror", "until", "when", "epoch "});
}

class JobProgress final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (line.level.starts_with('E') || body.starts_with("    ")) return false;
    if (const std::optional<Count> count = contains(body, "%|") ? training_bar(body) : step_line(body)) {
      auto progress = stated_by<Progress>(line);
      progress.step = count->done;
      progress.steps = count->all;
      sink.add(std::move(progress));
      return true;
    }
    if (says_finished(body)) {
      sink.add(life_of(line, line.who, Change::kFinished));
      return true;
    }
    return read_introduction(line, sink);
  }

 private:
  static bool read_introduction(LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    if (contains(body, "rror")) return false;
    const std::optional<int> size = rank_after_word(body, {"world_size", "world size", "WORLD_SIZE", "World size"});
    const std::optional<int> local_rank = rank_after_word(body, {"local_rank", "LOCAL_RANK"});
    if (size && local_rank && !line.who.rank) line.who.rank = rank_after_word(body, {"rank", "RANK"});
    if (size > 0) sink.add_attribute(line, attribute::kWorldSize, std::to_string(*size));
    if (!line.who.rank || line.header == Header::kTorch) return size.has_value();
    if (local_rank) line.who.local_rank = local_rank;
    std::string_view pid = after_word(body, "pid");
    const bool names_a_worker = contains(body, "orker") && !contains(body, " on worker-");  // a host may be so named
    const bool starts = (size && local_rank) || (!pid.empty() && contains(body, "tart") && !names_a_worker);
    if (!starts) return size.has_value();
    if (!line.who.pid) line.who.pid = take_pid(pid);
    sink.add(life_of(line, line.who, Change::kStarted));
    return true;
  }
};

}  // namespace

DialectKind job_progress() {
  return {.sources = {Source::kService},
          .keywords = {"teration",
                       "step ",
                       "step:",
                       "step=",
                       "Step ",
                       "Step:",
                       "%|",
                       "{'loss': ",
                       "\" 200 OK",
                       "generation throughput:",
                       "raining finished",
                       "raining is done",
                       "raining complete",
                       "raining Complete",
                       "raining done",
                       "inished training",
                       "inished Training",
                       "'train_runtime':",
                       "`Trainer.fit` stopped",
                       "successfully finished",
                       "world_size",
                       "orld size",
                       "WORLD_SIZE",
                       ", pid ",
                       ", pid=",
                       ", pid:"},
          .make = make_dialect<JobProgress>};
}

}  // namespace faultline
