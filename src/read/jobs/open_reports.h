// Waits whose report runs over several lines, held by writer until the report is complete.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "read/jobs/fact_sink.h"

namespace faultline {

// `Report` has a `Wait wait`, and `close(FactSink&)` to add its facts.
template <typename Report>
class OpenReports {
 public:
  // The writer's open report; a new one, which quotes this line, if there is none or `begins` says so.
  Report& of(const LogLine& line, bool begins, FactSink& sink) {
    constexpr std::size_t kMostOpen = 4096;
    constexpr Duration kLongestReport = 5 * kMinute;
    if (open_.size() > kMostOpen) close_all(sink);
    const auto [entry, is_new] = open_.try_emplace(key_of(line));
    Report& report = entry->second;
    const std::optional<Time> began = report.wait.quote.time;
    if (!is_new && !begins && !(began && line.time && *line.time - *began > kLongestReport)) return report;
    if (!is_new) report.close(sink);
    report = Report{.wait = stated_by<Wait>(line)};
    return report;
  }

  [[nodiscard]] bool has(const LogLine& line) const { return open_.contains(key_of(line)); }

  void close_all(FactSink& sink) {
    for (auto& [writer, report] : open_) report.close(sink);
    open_.clear();
  }

 private:
  // Only some lines of a report in a service log carry the pid, while all carry the launcher's prefix.
  using Key = std::tuple<int, int, int>;
  static Key key_of(const LogLine& line) {
    const Who& who = line.who;
    return {who.rank.value_or(-1), who.rank ? -1 : who.pid.value_or(-1), Report::kByThread ? line.thread : 0};
  }

  std::map<Key, Report> open_;
};

// Keeps a few further lines of a report, for the evidence.
inline void add_detail(Wait& wait, const LogLine& line) {
  constexpr std::size_t kMostDetails = 4;
  if (line.number != wait.quote.line && wait.details.size() < kMostDetails) wait.details.push_back(quote_of(line));
}

inline void add_peer(Wait& wait, Peer peer) {
  constexpr std::size_t kMostPeers = 256;
  if (wait.peers.size() < kMostPeers && std::find(wait.peers.begin(), wait.peers.end(), peer) == wait.peers.end()) {
    wait.peers.push_back(std::move(peer));
  }
}

}  // namespace faultline
