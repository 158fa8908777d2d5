#include "live/detector/protocol/survey.h"

#include <algorithm>

namespace faultline::detector {
namespace {

constexpr Duration kBetweenRounds = kSecond;
constexpr Duration kChildSilence = kSecond;
constexpr Duration kLifeOfSurvey = 30 * kSecond;
// An uneven job suspects slowness for ever, so what that costs the root in a second must not grow with the job.
constexpr Duration kBetweenSlowSurveys = 3 * kSecond;
constexpr Duration kBetweenSlowSurveysPerHost = 10 * kMillisecond;

}  // namespace

void Survey::raise(const Alarm& alarm) {
  Time& next = alarm.only_slow ? next_slow_alarm_ : next_alarm_;
  if (context_.now < next) return;
  next = context_.now + (alarm.only_slow ? kSecond : kPeriod);
  if (const Position parent = context_.view.parent(context_.self); parent != kNobody) {
    context_.send(parent, alarm);
    return;
  }
  wanted_ = true;
  if (alarm.only_slow) next = context_.now + kBetweenSlowSurveys + context_.team.size() * kBetweenSlowSurveysPerHost;
}

void Survey::begin(std::uint64_t id, Position parent) {
  round_ = Round{.id = id, .parent = parent, .expires = context_.now + kLifeOfSurvey, .bytes = own_states_()};
  for (const Position child : context_.view.children(context_.self)) round_->children[child].heard = context_.now;
  fetch_from_children();
}

void Survey::fetch_from_children() {
  for (const auto& [child, download] : round_->children) context_.send(child, Fetch{round_->id, download.bytes.size()});
  round_->next_retry = context_.now + kRetry;
}

void Survey::offer(std::uint64_t offset) {
  if (round_->parent == kNobody || offset > round_->bytes.size()) return;
  Chunk chunk{.round = round_->id, .offset = offset};
  if (round_->children.empty()) {
    chunk.bytes = round_->bytes.substr(offset, kRoomInDatagram);
    chunk.last = offset + chunk.bytes.size() == round_->bytes.size();
  }
  context_.send(round_->parent, chunk);
}

void Survey::on_fetch(Position from, const Fetch& fetch) {
  if (from != context_.view.parent(context_.self)) return;
  const bool is_new = !round_ || round_->id != fetch.round || round_->parent != from;
  if (is_new) begin(fetch.round, from);
  if (!is_new || round_->children.empty()) offer(fetch.offset);
}

void Survey::on_chunk(Position from, const Chunk& chunk) {
  if (!round_ || round_->id != chunk.round) return;
  const auto child = round_->children.find(from);
  if (child == round_->children.end() || chunk.offset != child->second.bytes.size()) return;
  Download& download = child->second;
  download.heard = context_.now;
  download.bytes += chunk.bytes;
  if (chunk.last) {
    round_->bytes += download.bytes;
    round_->children.erase(child);
    if (round_->children.empty()) offer(0);
  } else if (!chunk.bytes.empty()) {
    context_.send(from, Fetch{round_->id, download.bytes.size()});
  }
}

// While alarms keep coming, each gathering is the later of one pair and the earlier of the next.
std::optional<Survey::Pair> Survey::conclude() {
  std::vector<RankState> states = decode_states(round_->bytes, context_.team).value_or(std::vector<RankState>());
  round_.reset();
  next_round_ = context_.now + kBetweenRounds;
  std::optional<Pair> pair;
  if (earlier_) pair = Pair{std::move(*earlier_), states};
  earlier_.reset();
  if (!pair || wanted_) earlier_ = std::move(states);
  wanted_ = false;
  return pair;
}

std::optional<Survey::Pair> Survey::advance() {
  if (round_ && context_.now >= round_->expires) round_.reset();
  if ((wanted_ || earlier_) && context_.view.root() != context_.self) {
    wanted_ = false;
    earlier_.reset();
  }
  if (round_ && !round_->children.empty() && context_.now >= round_->next_retry) {
    std::erase_if(round_->children,
                  [&](const auto& child) { return context_.now - child.second.heard > kChildSilence; });
    fetch_from_children();
  }
  const bool is_gathering = round_ && round_->parent == kNobody;
  if ((wanted_ || earlier_) && !is_gathering && context_.now >= next_round_) begin(context_.random(), kNobody);
  if (round_ && round_->parent == kNobody && round_->children.empty()) return conclude();
  return std::nullopt;
}

Time Survey::deadline() const {
  const Time retry = round_ && !round_->children.empty() ? round_->next_retry : kNever;
  const bool is_gathering = round_ && round_->parent == kNobody;
  return (wanted_ || earlier_) && !is_gathering ? std::min(retry, next_round_) : retry;
}

}  // namespace faultline::detector
