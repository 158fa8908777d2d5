// For this layer's tests: a job written as facts, and its decision in a few words.
#pragma once

#include <string>
#include <vector>

#include "base/strings.h"
#include "diagnose/diagnose.h"
#include "model/attribute_keys.h"

namespace faultline::testing {

inline constexpr int kNoRank = -1;  // writes without a prefix, beside rank 0

// Facts are added in the order of their lines. Each rank has a file, and two ranks share a node.
class Facts {
 public:
  // Its ranks all introduce themselves at 10:00.
  explicit Facts(int size) {
    for (int rank = 0; rank < size; ++rank) {
      life(rank, "10:00", {.change = Change::kStarted});
      digest_.attributes.push_back({who(rank), line(rank, "10:00"), attribute::kWorldSize, std::to_string(size)});
    }
  }

  // `count` of them, a second apart, of which the last is at `time`.
  Facts& steps(int rank, const char* time, int count = 200, Progress last = {.step = 500, .steps = 1000}) {
    for (Event& event : digest_.events) event.steps_after += event.quote.file == file(rank) ? count : 0;
    lines_[file(rank)] += count - 1;
    last.who = who(rank);
    last.quote = line(rank, time);
    last.longest_pause = kSecond;
    digest_.progress.push_back(std::move(last));
    return *this;
  }
  Facts& error(int rank, const char* time, const char* rule, Captures captures = {}) {
    digest_.events.push_back(
        {.who = who(rank), .quote = line(rank, time), .rule = rule, .captures = std::move(captures)});
    return *this;
  }
  Facts& raises(int rank, const char* time, const char* rule) {
    return error(rank, time, rule, {{mark::kRaised, "E"}});
  }
  Facts& catches(int rank, const char* time, const char* rule) {
    return error(rank, time, rule, {{mark::kRaised, "E"}, {mark::kHandled, "yes"}}).chatter(rank, 1);
  }
  Facts& kernel(const char* node, const char* time, const char* rule, Captures captures) {
    const Quote quote{.node = node, .file = fmt::format("{}/dmesg", node), .line = 1, .time = at(time)};
    digest_.events.push_back({.quote = quote, .source = Source::kHost, .rule = rule, .captures = std::move(captures)});
    return *this;
  }
  Facts& waits(const std::vector<int>& ranks, const char* time, Wait wait) {
    for (const int rank : ranks) {
      wait.who = who(rank);
      wait.quote = line(rank, time);
      wait.phase = Phase::kExecution;
      digest_.waits.push_back(wait);
    }
    return *this;
  }
  // After ten minutes in one collective.
  Facts& timeouts(const std::vector<int>& ranks, const char* time, const char* operation = "allreduce") {
    return waits(ranks, time,
                 {.group = std::string(kWholeJob), .operation = operation, .sequence = 7, .timeout = 10 * kMinute});
  }
  Facts& lose_a_peer(const std::vector<int>& ranks, const char* time) {
    return waits(ranks, time, {.end = WaitEnd::kPeerGone});
  }
  Facts& exits(int rank, const char* time, int code) {
    return life(
        rank, time,
        code < 0 ? Life{.change = Change::kExited, .signal = -code} : Life{.change = Change::kExited, .status = code});
  }
  Facts& finishes(int rank, const char* time) { return life(rank, time, {.change = Change::kFinished}); }
  // Lines that no reader knows.
  Facts& chatter(int rank, int count) {
    lines_[file(rank)] += count;
    return *this;
  }
  Facts& collected(const char* node, const char* key, std::string_view value) {
    digest_.attributes.push_back({.quote = {.node = node}, .key = key, .value = std::string(value)});
    return *this;
  }

  // "failed hang 1 high": the outcome, then the category and the ranks, else the nodes, if any, then the confidence.
  [[nodiscard]] std::string decided() const {
    static const Result<Knowledge> kKnowledge = Knowledge::load();
    Digest digest = digest_;
    for (const auto& [name, count] : lines_)
      digest.tails.push_back({.quote = {.node = std::string(before(name, "/")), .file = name, .line = count}});
    const Diagnosis diagnosis = diagnose(std::move(digest), kKnowledge.value()).value();
    const analysis::Decision& decision = diagnosis.decisions[diagnosis.lead];
    std::vector<std::string> words = {std::string(name_of(decision.outcome))};
    if (decision.category) words.emplace_back(name_of(*decision.category));
    std::vector<int> ranks;
    std::vector<std::string> nodes;
    for (const Place& culprit : decision.culprits) {
      if (culprit.rank) ranks.push_back(*culprit.rank);
      nodes.push_back(culprit.node);
    }
    if (!nodes.empty()) words.push_back(ranks.empty() ? join(nodes, ",") : format_ranges(ranks));
    words.emplace_back(name_of(decision.confidence));
    return join(words, " ");
  }

 private:
  static Time at(const char* clock) {
    const std::string stamp = fmt::format("2026-03-01 {}{}", clock, std::string_view(clock).size() == 5 ? ":00" : "");
    std::string_view text = stamp;
    return consume_time(text).value();
  }
  static Who who(int rank) { return rank == kNoRank ? Who() : Who{.rank = rank}; }
  static std::string file(int rank) { return fmt::format("n{}/rank{}.log", std::max(rank, 0) / 2, std::max(rank, 0)); }
  Quote line(int rank, const char* time) {
    const std::string name = file(rank);
    return {.node = std::string(before(name, "/")), .file = name, .line = ++lines_[name], .time = at(time)};
  }
  Facts& life(int rank, const char* time, Life life) {
    life.who = who(rank);
    life.quote = line(rank, time);
    digest_.lives.push_back(std::move(life));
    return *this;
  }

  Digest digest_;
  std::map<std::string, std::int64_t> lines_;
};

}  // namespace faultline::testing
