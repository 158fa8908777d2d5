// Reports that name the ranks which others wait for: those of JAX's coordinator, and the live detector's own lines in
// a job's output.
#include <map>
#include <utility>

#include "base/strings.h"
#include "knowledge/matcher.h"
#include "read/jobs/dialect.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"
#include "read/jobs/open_reports.h"

namespace faultline {
namespace {

const Pattern kOwnVerdict(
    R"(^faultline: (?:ranks? (?P<ranks>[\d,-]+)(?: \(|（)(?P<host>[^)）]+)(?:\) |）))"
    R"(|(?:node|节点) (?P<host>[^ （]+)(?: \(|（)ranks? (?P<ranks>[\d,-]+)(?:\) |）)))"
    R"((?:(?P<stuck>hung|is stopped|挂起|被信号)|(?P<gone>ended while|is lost, confirmed|已退出|失联，已由))"
    R"(|(?P<back>resumed|returned|已恢复|恢复联系)|(?:crashed by signal |崩溃，信号 )(?P<signal>\d+)))"
    R"((?:.*(?:; waiting[^:]*: |的 rank：)(?P<waiting>[\d,-]+))?)");

class NamedPeers final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (listed_ && body.starts_with("/job:")) {
      add_peer(*listed_, {.global_rank = rank_after(body, "/task:")});
      return true;
    }
    close_list(sink);
    if (body.starts_with("faultline: ")) return read_own(line, sink);
    const bool is_barrier = contains(body, "imed out task names");
    if (!is_barrier && !contains_any(body, {"stopped sending heartbeats", " heartbeat timeout. This"})) return false;
    listed_ = stated_by<Wait>(line);
    listed_->end = is_barrier ? WaitEnd::kTimedOut : WaitEnd::kPeerGone;
    if (const auto task = rank_after(body, "Task ")) add_peer(*listed_, {.global_rank = task});
    return true;
  }

  [[nodiscard]] bool wants_next_line() const override { return listed_.has_value(); }

  void finish(FactSink& sink) override {
    close_list(sink);
    for (auto& [ranks, verdict] : standing_) {
      sink.add(std::move(verdict.accusation));
      for (Wait& wait : verdict.waits) sink.add(std::move(wait));
    }
  }

 private:
  struct Standing {
    Accusation accusation;
    std::vector<Wait> waits;
  };

  void close_list(FactSink& sink) {
    if (listed_) sink.add(*std::exchange(listed_, std::nullopt));
  }

  // A crash with a status or SIGABRT may be a victim's, and the launcher reports it anyway.
  bool read_own(const LogLine& line, FactSink& sink) {
    constexpr std::size_t kMostVerdicts = 64;
    constexpr std::size_t kMostRanks = 1024;
    std::optional<Captures> said = kOwnVerdict.search(line.body);
    if (!said) return true;
    const std::string& ranks = (*said)["ranks"];
    if (said->contains("back")) return standing_.erase(ranks) > 0;
    std::vector<Peer> subjects;
    for (const int rank : ranks_in(ranks)) subjects.push_back({.global_rank = rank, .host = (*said)["host"]});
    if (subjects.size() > kMostRanks || standing_.size() == kMostVerdicts) return false;
    if (said->contains("signal")) {
      for (const Peer& peer : subjects) {
        Life life = life_of(line, {.host = peer.host, .rank = peer.global_rank}, Change::kExited);
        life.signal = to_int((*said)["signal"]);
        if (life.signal != kAbort && life.signal != kTerminate) sink.add(std::move(life));
      }
      return true;
    }
    const bool is_stuck = said->contains("stuck");
    Standing& verdict = standing_[ranks] = {
        {.quote = quote_of(line), .charge = is_stuck ? Charge::kStuck : Charge::kLost, .subjects = subjects}, {}};
    for (const int rank : ranks_in((*said)["waiting"])) {
      if (verdict.waits.size() == kMostRanks) break;
      if (verdict.waits.empty()) verdict.accusation.who.rank = rank;
      verdict.waits.push_back({.who = {.rank = rank},
                               .quote = verdict.accusation.quote,
                               .phase = Phase::kExecution,
                               .end = is_stuck ? WaitEnd::kStillWaiting : WaitEnd::kPeerGone,
                               .peers = subjects});
    }
    return true;
  }

  std::optional<Wait> listed_;
  std::map<std::string, Standing> standing_;  // by the ranks that they name, until those resume
};

}  // namespace

DialectKind named_peers() {
  return {.sources = {Source::kService},
          .keywords = {"faultline: rank", "faultline: node", "faultline: 节点", "imed out task names",
                       "stopped sending heartbeats", " heartbeat timeout. This"},
          .make = make_dialect<NamedPeers>};
}

}  // namespace faultline
