#include "live/detector/protocol/watch.h"

#include <algorithm>

namespace faultline::detector {
namespace {

constexpr Duration kSilence = 3 * kPeriod;
constexpr Duration kLongestSilence = 5 * kSecond;
constexpr Duration kHalfMinute = 30 * kSecond;
// The seed hands the roster to one host after another.
constexpr Duration kTimeToStart = 3 * kSecond;
constexpr Duration kTimeToStartPerHost = 2 * kMillisecond;
constexpr int kBeatsBetweenExchanges = 5;

}  // namespace

void RecentPeak::add(Time now, Duration value) {
  if (now - began_ >= kHalfMinute) {
    previous_ = now - began_ < 2 * kHalfMinute ? current_ : 0;
    current_ = 0;
    began_ = now;
  }
  current_ = std::max(current_, value);
}

Duration RecentPeak::at(Time now) const { return now - began_ < 2 * kHalfMinute ? std::max(current_, previous_) : 0; }

Watch::Watch(Context& context)
    : context_(context), everybody_started_(context.now + kTimeToStart + context.team.size() * kTimeToStartPerHost) {
  repair();
}

void Watch::repair() {
  std::vector<Neighbour> next;
  for (const Position host : context_.view.torus(context_.self)) {
    const Neighbour* known = find(host);
    next.push_back(known != nullptr ? *known
                                    : Neighbour{.host = host, .due = std::max(context_.now, everybody_started_)});
  }
  neighbours_ = std::move(next);
}

Watch::Neighbour* Watch::find(Position host) {
  const auto found = std::ranges::find(neighbours_, host, &Neighbour::host);
  return found == neighbours_.end() ? nullptr : &*found;
}

void Watch::beat(const Heartbeat& heartbeat) {
  for (const Neighbour& neighbour : neighbours_) context_.send(neighbour.host, heartbeat);
}

Duration Watch::allowance(const Neighbour& neighbour) const {
  const Duration worst = std::max(own_delay_.at(context_.now), neighbour.delay.at(context_.now));
  return std::min(kSilence + 2 * worst, kLongestSilence);
}

void Watch::heard(Position host) {
  Neighbour* neighbour = find(host);
  if (neighbour == nullptr) return;
  neighbour->due = context_.now + allowance(*neighbour);
  neighbour->ever_heard = true;
  neighbour->mixed_votes = 0;
}

bool Watch::on_heartbeat(Position from, const Heartbeat& heartbeat) {
  const bool differs = heartbeat.digest != context_.digest();
  Neighbour* neighbour = find(from);
  // It takes us for a neighbour and we do not, so there is nowhere to count.
  if (neighbour == nullptr) return differs && context_.random() % kBeatsBetweenExchanges == 0;
  if (neighbour->last_beat != kLongAgo)
    neighbour->delay.add(context_.now, context_.now - neighbour->last_beat - kPeriod);
  neighbour->last_beat = context_.now;
  neighbour->due = context_.now + allowance(*neighbour);
  neighbour->said = heartbeat;
  neighbour->disagreements = differs ? neighbour->disagreements + 1 : 0;
  return neighbour->disagreements % kBeatsBetweenExchanges == 2;
}

void Watch::woke(Duration late) {
  own_delay_.add(context_.now, late);
  if (late <= kPeriod) return;
  for (Neighbour& neighbour : neighbours_) neighbour.due += late;
}

std::vector<Position> Watch::take_suspects() {
  std::vector<Position> suspects;
  for (Neighbour& neighbour : neighbours_) {
    if (neighbour.due > context_.now) continue;
    suspects.push_back(neighbour.host);
    neighbour.due = context_.now + kSecond;
  }
  return suspects;
}

Time Watch::deadline() const {
  Time first = kNever;
  for (const Neighbour& neighbour : neighbours_) first = std::min(first, neighbour.due);
  return first;
}

}  // namespace faultline::detector
