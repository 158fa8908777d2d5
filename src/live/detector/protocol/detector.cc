#include "live/detector/protocol/detector.h"

#include <algorithm>

#include "base/sequences.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "live/detector/protocol/judge.h"

namespace faultline::detector {
namespace {

constexpr Duration kLifeOfProvisional = 2 * kSecond;
constexpr Duration kTimeToSettle = 2 * kSecond;
constexpr int kMixedVotesOfBadPath = 2;

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace

Detector::Detector(const Team& team, const Settings& settings, Time now)
    : context_(team, settings, now),
      watch_(context_),
      jury_(context_),
      census_(context_, jury_),
      gossip_(context_, jury_),
      ranks_(context_, watch_),
      survey_(context_, [this] { return ranks_.encoded(); }),
      start_(settings.start),
      deadline_(now),
      next_beat_(now),
      next_probe_(now),
      last_heard_(now),
      view_changed_(now) {}

void Detector::step(Time now, const Input& input, Output& out) {
  context_.now = now;
  context_.out = &out;
  if (!std::exchange(started_, true)) gossip_.announce({.records = {{.host = context_.self, .start = start_}}});
  notice_own_delay();
  std::visit(
      Overloaded{[&](const Timer&) { on_timer(); }, [&](const Received& received) { receive(received.datagram); },
                 [&](const Samples& samples) { ranks_.on_samples(samples.ranks); },
                 [&](const RankExit& exit) { ranks_.on_exit(exit); },
                 [&](const Inherit& earlier) { inherit(earlier.news); }, [&](const Leave&) { leaving_ = true; }},
      input);
  settle();

  deadline_ = std::min({next_farewell_, gossip_.deadline()});
  if (farewells_ == 0) {
    deadline_ =
        std::min({deadline_, next_beat_, watch_.deadline(), jury_.deadline(), census_.deadline(), survey_.deadline()});
  }
  out.deadline = deadline_ = std::max(deadline_, now);
}

// An observer doubts itself first.
void Detector::notice_own_delay() {
  const Duration late = context_.now - deadline_;
  if (late <= 0) return;
  watch_.woke(late);
  if (late <= kPeriod) return;
  jury_.abandon();
  ranks_.woke(late);
  if (late > kLifeOfProvisional) gossip_.distrust_backlog();
}

void Detector::inherit(const News& news) {
  const std::size_t told = context_.out->alerts.size();
  gossip_.announce(news);
  std::vector<Alert>& alerts = context_.out->alerts;
  alerts.erase(std::remove_if(alerts.begin() + static_cast<std::ptrdiff_t>(told), alerts.end(),
                              [&](const Alert& alert) { return alert.host == context_.self; }),
               alerts.end());
}

void Detector::receive(std::string_view datagram) {
  const std::optional<Links::Opened> opened = context_.links.open(datagram);
  if (!opened) return;
  const Position from = opened->from;
  if (!opened->message) {
    context_.send(from, Pong{});
    return;
  }
  last_heard_ = context_.now;
  if (cut_off_ == State::kIsolated) set_cut_off(std::nullopt);
  watch_.heard(from);
  jury_.heard(from);
  dispatch(from, *opened->message);
  // Only the host itself can deny its loss, so it has to hear of it.
  if (!context_.view.is_live(from) && !std::holds_alternative<News>(*opened->message)) {
    context_.send(from, News{.records = {context_.view.record(from)}});
  }
}

void Detector::dispatch(Position from, const Message& message) {
  std::visit(
      Overloaded{[&](const Heartbeat& heartbeat) {
                   if (watch_.on_heartbeat(from, heartbeat)) gossip_.exchange(from, true);
                 },
                 [&](const Ping&) { context_.send(from, Pong{}); }, [&](const Pong&) {},
                 [&](const Ask& ask) { jury_.on_ask(from, ask); }, [&](const Vote& vote) { jury_.on_vote(from, vote); },
                 [&](const News& news) { gossip_.on_news(from, news); },
                 [&](const RollCall& call) { census_.on_roll_call(from, call); },
                 [&](const Tally& tally) { census_.on_tally(from, tally); },
                 [&](const Alarm& alarm) { survey_.raise(alarm); },
                 [&](const Fetch& fetch) { survey_.on_fetch(from, fetch); },
                 [&](const Chunk& chunk) { survey_.on_chunk(from, chunk); }},
      message);
}

void Detector::on_timer() {
  if (context_.now >= gossip_.deadline()) gossip_.flush();
  if (context_.now >= next_farewell_) say_farewell();
  if (farewells_ > 0) return;
  if (context_.now >= next_beat_) beat();
  for (const Position suspect : watch_.take_suspects()) jury_.open_trial(suspect);
  for (const Ruling& ruling : jury_.advance()) on_ruling(ruling);
}

void Detector::beat() {
  watch_.beat({.digest = context_.digest(), .pace = ranks_.pace(), .suspended = ranks_.all_stopped()});
  next_beat_ += kPeriod * ((context_.now - next_beat_) / kPeriod + 1);
  if (context_.now < next_probe_) return;
  next_probe_ = context_.now + kSecond;
  check_reach();
}

// Pings one missing host, so that the healing of a partition is noticed, and tells if we are on its smaller side.
void Detector::check_reach() {
  const View& view = context_.view;
  if (view.missing() > 0) {
    std::uint64_t skip = context_.random() % view.missing();
    for (const auto& [host, record] : view.exceptions()) {
      if (record.is_missing() && skip-- == 0) context_.send(host, Ping{});
    }
  }
  if (view.is_majority(view.live())) {
    if (cut_off_ == State::kPartitioned) set_cut_off(std::nullopt);
  } else if (!cut_off_ && context_.now - view_changed_ >= kTimeToSettle) {
    std::vector<int> reach;
    for (Position index = 0; index < view.live(); ++index) {
      const std::vector<int>& ranks = context_.team.host(view.nth_live(index)).ranks;
      reach.insert(reach.end(), ranks.begin(), ranks.end());
    }
    set_cut_off(Alert{.state = State::kPartitioned,
                      .host = context_.self,
                      .waiting = shorten(format_ranges(reach), kLongestRankList)});
  }
}

void Detector::set_cut_off(std::optional<Alert> alert) {
  cut_off_ = alert ? std::optional(alert->state) : std::nullopt;
  context_.out->alerts.push_back(alert ? std::move(*alert)
                                       : alert_about_host(context_, State::kReturned, context_.self));
}

void Detector::on_ruling(const Ruling& ruling) {
  const Position subject = ruling.accused.host;
  Watch::Neighbour* neighbour = watch_.find(subject);
  // Repair can lead to a host whose farewell never reached us.
  const bool probably_left = is_winding_down(context_) && neighbour != nullptr && !neighbour->ever_heard;
  if (ruling.accused.standing != Standing::kAlive) {
    if (ruling.kind == Ruling::Kind::kSilent && ruling.accused.standing == Standing::kLost)
      census_.second(ruling.accused);
  } else if (ruling.kind == Ruling::Kind::kHeardByOthers) {
    if (neighbour == nullptr || ++neighbour->mixed_votes != kMixedVotesOfBadPath) return;
    const auto [low, high] = std::minmax(context_.self, subject);
    gossip_.announce({.notices = {{.id = net::mix(net::mix(~std::uint64_t{low}) ^ high),
                                   .alert = {.state = State::kBadPath, .host = context_.self, .peer = subject}}}});
  } else if (ruling.kind == Ruling::Kind::kSilent) {
    gossip_.announce({.records = {ruling.accused.with(probably_left ? Standing::kLeft : Standing::kLost)}});
  } else if (!cut_off_ && !probably_left && context_.now - last_heard_ >= kSecond) {
    set_cut_off(
        Alert{.state = State::kIsolated, .host = context_.self, .peer = context_.view.live() == 2 ? subject : kNobody});
  }
}

void Detector::on_survey(const Survey::Pair& pair) {
  News news;
  // After a failure the others wait and time out in every way, unless the program is one that goes on.
  if (!has_known_failure(context_) || std::ranges::any_of(pair.later, &RankState::tolerant)) {
    news.notices = judge_waits(context_.team, context_.view, pair.earlier, pair.later, context_.hang_timeout);
    for (Notice& slow : judge_pace(context_.team, pair.earlier, pair.later)) news.notices.push_back(std::move(slow));
  }
  const std::vector<int> failed = failed_ranks();
  std::erase_if(news.notices, [&](const Notice& notice) {
    const auto has_failed = [&](int rank) { return std::ranges::binary_search(failed, rank); };
    return std::ranges::any_of(notice.alert.ranks, has_failed) ||
           std::ranges::any_of(context_.notices, [&](const auto& entry) {
             const Notice& known = entry.second;
             return !known.withdrawn && known.anchor == notice.anchor && known.alert.state == notice.alert.state;
           });
  });
  gossip_.announce(news);
}

// Nobody acknowledges a farewell, so it is repeated. Meanwhile we pass on those of others.
void Detector::say_farewell() {
  if (farewells_ == 0) {
    gossip_.announce({.records = {context_.view.record(context_.self).with(Standing::kLeft)}});
  } else if (farewells_ < kFarewells) {
    gossip_.repeat_own();
  }
  gossip_.flush();
  farewells_ = context_.view.live() == 0 && context_.view.missing() == 0 ? kFarewells + 1 : farewells_ + 1;
  next_farewell_ = context_.now + kRetry;
}

// Follows up whatever the input has changed.
void Detector::settle() {
  if (farewells_ > 0) return;
  if (std::vector<Notice> notices = ranks_.take_notices(); !notices.empty())
    gossip_.announce({.notices = std::move(notices)});
  if (const std::optional<Alarm> alarm = ranks_.take_alarm()) survey_.raise(*alarm);
  if (const std::optional<Survey::Pair> pair = survey_.advance()) on_survey(*pair);
  if (std::vector<Record> confirmed = census_.advance(); !confirmed.empty())
    gossip_.announce({.records = std::move(confirmed)});
  if (std::exchange(repaired_for_, context_.view.digest()) != context_.view.digest()) {
    watch_.repair();
    view_changed_ = context_.now;
  }
  if (!leaving_ || next_farewell_ != kNever || ranks_.holds_an_exit()) return;
  // The news of a crash is urgent, and has the network to itself.
  next_farewell_ = context_.now + (has_known_failure(context_) ? kRetry : 0);
}

std::map<std::uint64_t, Alert> Detector::faults() const {
  std::map<std::uint64_t, Alert> found;
  for (const auto& [id, notice] : context_.notices) {
    if (!notice.withdrawn && is_fatal(notice.alert.state)) found[id] = notice.alert;
  }
  for (const auto& [host, record] : context_.view.exceptions()) {
    if (record.standing != Standing::kConfirmed || context_.notices.contains(unmonitored_id(record))) continue;
    found[record.hash()] = alert_about_host(context_, State::kConfirmed, host);
  }
  return found;
}

std::vector<int> Detector::failed_ranks() const {
  std::vector<int> failed = context_.team.absent();
  for (const auto& [id, fault] : faults()) {
    if (fault.state != State::kMismatch) failed.insert(failed.end(), fault.ranks.begin(), fault.ranks.end());
  }
  sort_unique(failed);
  return failed;
}

}  // namespace faultline::detector
