#include "read/jobs/fact_sink.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "model/attribute_keys.h"
#include "read/bytes/encoding.h"

namespace faultline {
namespace {

constexpr std::size_t kQuoteBytes = 900;
constexpr std::size_t kMostAttempts = 30;
constexpr std::size_t kMostDoubts = 8;  // each gives the writers a new share
constexpr std::size_t kMostUnrankedWriters = 10'000;
constexpr std::size_t kMostUnknownErrors = 4000;
// A node's log spans many jobs, so a fault that returns after a pause is kept as another event.
constexpr Duration kPauseBetweenEpisodes = 10 * kMinute;
constexpr int kMostEpisodes = 24;

std::string key_of(const Peer& peer) {
  return fmt::format("{},{},{},{},{};", peer.rank.value_or(-1), peer.global_rank.value_or(-1), peer.host,
                     peer.device.value_or(-1), peer.address);
}

std::string key_of(const std::vector<Peer>& peers) {
  std::string key;
  for (const Peer& peer : peers) key += key_of(peer);
  return key;
}

std::string key_of(const Event& event) {
  std::string key = event.rule + (event.cleared ? "-" : "+");
  for (const char* name : {"code", "key", "device", "bus_id", "pid", "rank", "template", mark::kNode, mark::kHandled}) {
    if (const auto found = event.captures.find(name); found != event.captures.end()) key += found->second;
    key += '\n';
  }
  return key;
}

bool is_from_job(const Event& event) { return event.source == Source::kCann || event.source == Source::kService; }

}  // namespace

Quote quote_of(const LogLine& line, std::string_view focus) {
  std::string text = to_utf8(trim(line.text));
  if (text.size() <= kQuoteBytes) return {.line = line.number, .time = line.time, .text = text, .zone = line.zone};
  text = without_secrets(std::move(text));  // the cut could take what shows a secret to be one
  const std::size_t at = text.find(focus);
  const bool focus_is_far = at != std::string::npos && at > kQuoteBytes * 2 / 3;
  return {.line = line.number,
          .time = line.time,
          .text = focus_is_far ? shorten(text, kQuoteBytes / 3) + shorten(text.substr(at), kQuoteBytes * 2 / 3)
                               : shorten(text, kQuoteBytes),
          .zone = line.zone};
}

std::size_t FactSink::HashOfWho::operator()(const Who& who) const {
  std::size_t hash = std::hash<std::string>()(who.host);
  for (const std::optional<int>& number : {who.pid, who.rank, who.local_rank, who.task, who.device}) {
    hash = hash * 1'000'003 + static_cast<std::size_t>(number.value_or(-1));
  }
  return hash;
}

// Gives the stored fact and whether it is `fact` itself; or null, if a bound turned it away.
template <typename Fact>
std::pair<Fact*, bool> FactSink::find_or_add(std::vector<Fact>& facts, Kind kind, const std::string& key, Fact& fact) {
  const bool is_unknown = kind == Kind::kUnknownError;
  const auto turn_away = [&] {
    ++(is_unknown ? errors_turned_away_ : facts_turned_away_);
    return std::pair<Fact*, bool>();
  };
  auto writer = writers_.find(fact.who);
  const auto share = [&]() -> Share& { return writer->second[static_cast<std::size_t>(kind)]; };
  if (writer != writers_.end()) {
    if (const auto known = share().find(key); known != share().end()) return {&facts[known->second], false};
  }
  if (is_unknown && unknown_errors_ == kMostUnknownErrors) return turn_away();
  if (writer == writers_.end()) {
    if (fact.who.rank ? writers_.size() > kMaxRanks : ++unranked_writers_ > kMostUnrankedWriters) return turn_away();
    writer = writers_.try_emplace(fact.who).first;
  }
  // A writer without a name stands for many: a node's kernel, or all the ranks of a job without prefixes.
  const std::size_t allowance = (kind == Kind::kMember ? 512 : 64) * (fact.who.pid || fact.who.rank ? 1 : 16);
  if (share().size() == allowance) return turn_away();
  unknown_errors_ += is_unknown;
  share().emplace(key, facts.size());
  facts.push_back(std::move(fact));
  return {&facts.back(), true};
}

void FactSink::note_line(const LogLine& line) {
  if (const auto sign = attempts_.read(line); sign != AttemptFinder::Sign::kNone)
    notice_restart(sign, line.who, quote_of(line));
}

void FactSink::notice_restart(AttemptFinder::Sign sign, const Who& who, const Quote& quote) {
  using Sign = AttemptFinder::Sign;
  if (sign == Sign::kNone) return;
  if (sign != Sign::kCertain) possible_ = {{.who = who, .quote = quote, .key = attribute::kRestart}, steps_};
  if (sign != Sign::kPossible) {
    ++attempt_;
    doubts_ = 0;
    restarts_.push_back(possible_);
  }
  const bool overflows = restarts_.size() == kMostAttempts;
  if (sign == Sign::kHere || overflows || (sign == Sign::kPossible && ++doubts_ < kMostDoubts)) {
    writers_.clear();
    unranked_writers_ = unknown_errors_ = 0;
  }
  if (overflows) drop_second_attempt();
}

// The first is kept, since its failure is often the cause of the others.
void FactSink::drop_second_attempt() {
  const std::int64_t from = restarts_[0].mark.quote.line;
  const std::int64_t to = restarts_[1].mark.quote.line;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    std::erase_if(facts_.*list, [&](const auto& fact) { return fact.quote.line >= from && fact.quote.line < to; });
  });
  restarts_[1].steps_before = restarts_[0].steps_before;
  restarts_.erase(restarts_.begin());
}

void FactSink::add(Member member) {
  notice_restart(attempts_.read(member), member.who, member.quote);
  const std::string key = fmt::format("{}\n{}\n{}", member.group, member.alias, name_of(member.stage));
  find_or_add(facts_.members, Kind::kMember, key, member);
}

void FactSink::add(Wait wait) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", wait.group, wait.tag, wait.rank.value_or(-1),
                                      wait.sequence.value_or(-1), name_of(wait.end),
                                      wait.phase ? name_of(*wait.phase) : "", key_of(wait.peers));
  const auto [stored, is_new] = find_or_add(facts_.waits, Kind::kWait, key, wait);
  if (stored != nullptr && !is_new && stored->end == WaitEnd::kStillWaiting) *stored = std::move(wait);
}

void FactSink::add(Progress progress) {
  notice_restart(attempts_.read(progress), progress.who, progress.quote);
  if (progress.group.empty() && (!progress.step || std::exchange(latest_step_, progress.step) != progress.step))
    ++steps_;
  std::vector<Progress>& all = facts_.progress;
  if (progress.group.empty() && find_or_add(all, Kind::kProgress, "\nfirst", progress).second) return;
  const auto [latest, is_new] = find_or_add(all, Kind::kProgress, progress.group, progress);
  if (latest != nullptr && !is_new) *latest = std::move(progress);
}

void FactSink::add(Accusation accusation) {
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}{}", name_of(accusation.charge), accusation.group,
                                      accusation.field, accusation.theirs, key_of(accusation.subjects),
                                      accusation.accuser ? key_of(*accusation.accuser) : "");
  const auto [stored, is_new] = find_or_add(facts_.accusations, Kind::kAccusation, key, accusation);
  // A rank can be stuck in a checkpoint and recover, so its latest standstill is the one that matters.
  if (stored != nullptr && !is_new && stored->charge == Charge::kStuck) *stored = std::move(accusation);
}

void FactSink::add(Life life) {
  notice_restart(attempts_.read(life), life.who, life.quote);
  const bool each_counts = life.change == Change::kStarted || life.change == Change::kActive;
  const std::string key =
      fmt::format("{}\n{}\n{}", name_of(life.change), life.launcher, each_counts ? life.quote.line : 0);
  const auto [stored, is_new] = find_or_add(facts_.lives, Kind::kLife, key, life);
  const bool latest_counts =
      stored != nullptr && (stored->change == Change::kRecovered || stored->change == Change::kFinished);
  if (latest_counts && !is_new) *stored = std::move(life);
}

Event* FactSink::add(Event event) {
  notice_restart(attempts_.read(event), event.who, event.quote);
  const Kind kind = event.rule.empty() ? Kind::kUnknownError : Kind::kEvent;
  const std::string key = key_of(event);
  event.steps_after = steps_;
  int no_episodes = 0;
  int& episode = is_from_job(event) || episodes_.size() > kMostUnknownErrors ? no_episodes : episodes_[key];
  while (true) {
    const auto [stored, is_new] = find_or_add(facts_.events, kind, key + std::to_string(episode), event);
    if (stored == nullptr || is_new) return stored;
    const std::optional<Time> latest = stored->last ? stored->last->time : stored->quote.time;
    if (&episode != &no_episodes && episode + 1 < kMostEpisodes && latest && event.quote.time &&
        std::abs(*event.quote.time - *latest) > kPauseBetweenEpisodes) {
      ++episode;
      continue;
    }
    ++stored->count;
    stored->steps_after = steps_;
    stored->last = std::move(event.quote);
    return nullptr;
  }
}

void FactSink::add_attribute(const LogLine& line, std::string_view key, std::string_view value) {
  if (value.empty()) return;
  auto attribute = stated_by<Attribute>(line);
  attribute.key = key;
  attribute.value = shorten(to_utf8(value), 200);
  find_or_add(facts_.attributes, Kind::kAttribute, attribute.key + '\n' + attribute.value, attribute);
}

Digest FactSink::finish() && {
  // Until now each event has held the count of steps before it.
  for (Event& event : facts_.events) {
    const auto next = std::ranges::upper_bound(restarts_, event.quote.line, {},
                                               [](const Restart& restart) { return restart.mark.quote.line; });
    event.steps_after =
        std::max<std::int64_t>((next == restarts_.end() ? steps_ : next->steps_before) - event.steps_after, 0);
  }
  Digest all = std::move(facts_);
  const std::int64_t left_out = attempt_ - std::ssize(restarts_);
  if (left_out > 0) {
    const Attribute& mark = restarts_.front().mark;
    all.attributes.push_back({mark.who, mark.quote, attribute::kAttemptNumber, std::to_string(left_out + 1)});
  }
  for (Restart& restart : restarts_) all.attributes.push_back(std::move(restart.mark));
  const SharedString file = file_;
  for_each_quote(all, [&](Quote& quote) { quote.file = file; });
  const auto report = [&](std::int64_t count, const char* en, const char* zh) {
    if (count > 0) all.coverage.skipped.push_back({file_, say(en, zh, count)});
  };
  report(errors_turned_away_,
         "{} more error lines that no rule knows were read but not kept, as there were too many kinds",
         "另有 {} 行没有规则认识的错误，因种类过多，已读取但未保留");
  report(facts_turned_away_, "{} more lines were read but not kept, as their writers had already filled their share",
         "另有 {} 行因其进程的配额已满，已读取但未保留");
  report(left_out, "{} attempts between the first and the latest ones were read but not kept",
         "首次运行与最近几次运行之间的 {} 次运行已读取但未保留");
  return all;
}

}  // namespace faultline
