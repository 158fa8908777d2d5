#include "live/detector/protocol/jury.h"

#include <algorithm>
#include <set>

namespace faultline::detector {
namespace {

constexpr int kPings = 4;
constexpr Duration kRound = kPings * kRetry + 50 * kMillisecond;
constexpr int kRounds = 6;  // the subject's observers, and then 4, 8, 16, 32 and 64 other hosts
constexpr Duration kLifeOfVote = kSecond;
constexpr std::size_t kMostTrials = 64;

}  // namespace

void Jury::open_trial(Position subject) {
  if (subject == context_.self || trials_.contains(subject) || trials_.size() >= kMostTrials) return;
  begin_round(trials_[subject] = {.accused = context_.view.record(subject), .id = context_.random()});
}

Jury::Challenge& Jury::challenge(Position subject) {
  return challenges_.try_emplace(subject, Challenge{.next = context_.now}).first->second;
}

void Jury::begin_round(Trial& trial) {
  const View& view = context_.view;
  const Position subject = trial.accused.host;
  const std::vector<Position> observers = view.torus(subject);
  std::set<Position> voters(observers.begin(), observers.end());
  for (const auto& [voter, when] : trial.silent) voters.insert(voter);
  const Position more = trial.rounds == 0 ? 0 : Position{2} << trial.rounds;
  for (Position i = 0; i < std::min(more, view.live()); ++i) {
    voters.insert(view.nth_live(more >= view.live() ? i : context_.random() % view.live()));
  }
  voters.erase(subject);
  voters.erase(context_.self);
  for (const Position voter : voters) context_.send(voter, Ask{subject, trial.id});

  trial.asked_everybody = voters.size() + (view.is_live(subject) ? 2 : 1) >= view.live();
  trial.next_round = context_.now + kRound;
  trial.silent_here = false;
  ++trial.rounds;
  challenge(subject);
}

void Jury::answer(Position subject, const Challenge& challenge, bool heard) {
  for (const auto& [asker, trial] : challenge.askers) context_.send(asker, Vote{subject, trial, heard});
}

void Jury::heard(Position host) {
  trials_.erase(host);
  if (const auto ended = challenges_.extract(host)) answer(host, ended.mapped(), true);
}

void Jury::on_ask(Position from, const Ask& ask) {
  if (ask.subject != context_.self) challenge(ask.subject).askers[from] = ask.trial;
}

void Jury::on_vote(Position from, const Vote& vote) {
  const auto found = trials_.find(vote.subject);
  if (found == trials_.end() || found->second.id != vote.trial) return;
  if (vote.heard) {
    found->second.heard_elsewhere = true;
  } else {
    found->second.silent[from] = context_.now;
  }
}

void Jury::abandon() {
  challenges_.clear();
  trials_.clear();
}

void Jury::advance_challenges() {
  for (auto it = challenges_.begin(); it != challenges_.end();) {
    auto& [subject, challenge] = *it;
    if (challenge.next > context_.now) {
      ++it;
    } else if (challenge.pings < kPings) {
      context_.send(subject, Ping{});
      ++challenge.pings;
      challenge.next = context_.now + kRetry;
      ++it;
    } else {
      answer(subject, challenge, false);
      if (const auto trial = trials_.find(subject); trial != trials_.end()) trial->second.silent_here = true;
      it = challenges_.erase(it);
    }
  }
}

std::optional<Ruling::Kind> Jury::rule(const Trial& trial) const {
  if (!trial.silent_here) return std::nullopt;
  if (trial.heard_elsewhere) return Ruling::Kind::kHeardByOthers;
  const auto votes =
      std::ranges::count_if(trial.silent, [&](const auto& vote) { return context_.now - vote.second <= kLifeOfVote; });
  if (votes >= 2) return Ruling::Kind::kSilent;
  // One round is too few to conclude that nobody else can answer.
  const bool exhausted = trial.rounds == kRounds || (trial.asked_everybody && trial.rounds > 1);
  if (!exhausted || context_.now < trial.next_round) return std::nullopt;
  return votes == 1 && trial.silent.size() == 1 ? Ruling::Kind::kSilent : Ruling::Kind::kNobodyAnswers;
}

std::vector<Ruling> Jury::advance() {
  advance_challenges();
  std::vector<Ruling> rulings;
  for (auto it = trials_.begin(); it != trials_.end();) {
    Trial& trial = it->second;
    const bool overtaken = trial.accused != context_.view.record(it->first);
    const std::optional<Ruling::Kind> kind = overtaken ? std::nullopt : rule(trial);
    if (kind) rulings.push_back({*kind, trial.accused});
    if (kind || overtaken) {
      it = trials_.erase(it);
      continue;
    }
    if (trial.silent_here && context_.now >= trial.next_round) begin_round(trial);
    ++it;
  }
  return rulings;
}

Time Jury::deadline() const {
  Time first = kNever;
  for (const auto& [subject, challenge] : challenges_) first = std::min(first, challenge.next);
  for (const auto& [subject, trial] : trials_) {
    if (trial.silent_here) first = std::min(first, trial.next_round);
  }
  return first;
}

}  // namespace faultline::detector
