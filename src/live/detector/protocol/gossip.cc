#include "live/detector/protocol/gossip.h"

#include <algorithm>

namespace faultline::detector {
namespace {

constexpr std::size_t kReturnsOfFlapping = 3;
constexpr Position kManyDepartures = 32;
constexpr std::size_t kLongestBurst = 32;  // datagrams

std::vector<News> in_datagrams(const News& news) {
  std::vector<News> parts;
  std::size_t room = 0;
  const auto part_for = [&](std::size_t size) -> News& {
    if (size > room) {
      parts.push_back({.hearsay = news.hearsay});
      room = kRoomInDatagram;
    }
    room -= size;
    return parts.back();
  };
  for (const Notice& notice : news.notices) part_for(encoded_size(notice)).notices.push_back(notice);
  for (const Record& record : news.records) part_for(encoded_size(record)).records.push_back(record);
  return parts;
}

std::uint64_t hash_of(const Notice& notice) { return net::mix(notice.id + (notice.withdrawn ? 1 : 0)); }

}  // namespace

bool is_winding_down(const Context& context) {
  return context.view.left() >= std::min(kManyDepartures, (context.team.size() + 1) / 2);
}

Alert alert_about_host(const Context& context, State state, Position host) {
  return {.state = state, .host = host, .ranks = context.team.host(host).ranks};
}

void Gossip::distrust_backlog() { distrust_until_ = context_.now + kPeriod; }

void Gossip::flood(const News& news, Position except) {
  const std::vector<News> parts = in_datagrams(news);
  if (parts.empty()) return;
  for (const Position neighbour : context_.view.neighbours(context_.self)) {
    if (neighbour == except) continue;
    for (const News& part : parts) context_.send(neighbour, part);
  }
}

void Gossip::tell_change(const Record& old, const Record& record) {
  const auto tell = [&](State state) {
    context_.out->alerts.push_back(alert_about_host(context_, state, record.host));
  };
  if (record.is_missing() && !old.is_missing()) tell(State::kLost);
  if (record.standing == Standing::kConfirmed && old.standing != Standing::kConfirmed) tell(State::kConfirmed);
  if (record.is_missing() || !old.is_missing()) return;
  tell(State::kReturned);
  std::vector<Time>& times = returns_[record.host];
  std::erase_if(times, [&](Time time) { return context_.now - time > kMinute; });
  times.push_back(context_.now);
  if (times.size() == kReturnsOfFlapping) tell(State::kFlapping);
}

bool Gossip::refute(Position from, const Record& record) {
  View& view = context_.view;
  const Record own = view.record(context_.self);
  if (record.standing == Standing::kAlive || record.start > own.start) return false;
  const bool changed = own.standing == Standing::kAlive && record.overrides(own) &&
                       view.apply({own.host, own.start, record.refutations + 1, Standing::kAlive});
  if (view.record(context_.self) != record) context_.send(from, News{.records = {view.record(context_.self)}});
  return changed;
}

bool Gossip::absorb(Position from, const Record& record, bool hearsay) {
  View& view = context_.view;
  const Record old = view.record(record.host);
  if (!record.overrides(old)) return false;
  if (record.standing == Standing::kLost && hearsay) {
    // It may date from the far side of a partition. The host will deny it if it lives, and a trial will show if not.
    context_.send(record.host, News{.records = {record}});
    if (old.standing == Standing::kAlive) jury_.open_trial(record.host);
    if (old.standing != Standing::kLost) return false;
  }
  if (record.is_missing() &&
      (from == context_.self || std::ranges::count(view.torus(context_.self), record.host) > 0)) {
    context_.send(record.host, News{.records = {record}});
  }
  view.apply(record);
  if (record.host != context_.self) tell_change(old, record);
  return true;
}

bool Gossip::absorb(const Notice& notice) {
  const auto [place, is_new] = context_.notices.try_emplace(notice.id, notice);
  Notice& held = place->second;
  if (is_new) {
    context_.notices_digest ^= hash_of(held);
    if (!held.withdrawn) context_.out->alerts.push_back(held.alert);
    return true;
  }
  if (held.withdrawn || !notice.withdrawn) return false;
  context_.notices_digest ^= hash_of(held) ^ hash_of(notice);
  held = notice;
  // A stall that grew into a hang has two notices, and resumes once.
  const bool has_twin = std::ranges::any_of(context_.notices, [&](const auto& other) {
    return !other.second.withdrawn && other.second.anchor == held.anchor && other.second.mark == held.mark;
  });
  if (!has_twin)
    context_.out->alerts.push_back({.state = State::kResumed, .host = held.alert.host, .ranks = held.alert.ranks});
  return true;
}

void Gossip::absorb(Position from, const News& news) {
  const bool is_own = from == context_.self;
  const bool hearsay = !is_own && (news.hearsay || context_.now < distrust_until_);
  News fresh;
  for (const Notice& notice : news.notices) {
    if (absorb(notice)) fresh.notices.push_back(notice);
  }
  for (const Record& record : news.records) {
    if (record.host == context_.self && !is_own) {
      if (refute(from, record)) fresh.records.push_back(context_.view.record(context_.self));
    } else if (absorb(from, record, hearsay)) {
      // When a large job ends, passing on each farewell by itself would take a datagram for every pair of hosts.
      const bool can_wait = record.standing == Standing::kLeft && !is_own && context_.view.left() > kManyDepartures;
      (can_wait ? departures_ : fresh).records.push_back(record);
      if (can_wait) flush_at_ = std::min(flush_at_, context_.now + kRetry);
    }
  }
  flood(fresh, from);
}

void Gossip::on_news(Position from, const News& news) {
  absorb(from, news);
  if (news.wants_reply) exchange(from, false);
}

void Gossip::flush() {
  flood(std::exchange(departures_, {}), kNobody);
  flush_at_ = kNever;
}

void Gossip::repeat_own() {
  News own{.records = {context_.view.record(context_.self)}};
  for (const auto& [id, notice] : context_.notices) {
    if (notice.alert.host == context_.self && !notice.withdrawn) own.notices.push_back(notice);
  }
  flood(own, kNobody);
}

// More than one burst holds goes out over several exchanges, each from a random place.
void Gossip::exchange(Position with, bool wants_reply) {
  News all{.hearsay = true};
  for (const auto& [host, record] : context_.view.exceptions()) all.records.push_back(record);
  for (const auto& [id, notice] : context_.notices) all.notices.push_back(notice);
  std::vector<News> parts = in_datagrams(all);
  if (parts.empty()) parts.push_back(all);
  const std::size_t first = context_.random() % parts.size();
  parts[first].wants_reply = wants_reply;
  for (std::size_t i = 0; i < std::min(parts.size(), kLongestBurst); ++i) {
    context_.send(with, parts[(first + i) % parts.size()]);
  }
}

}  // namespace faultline::detector
