#include "live/detector/protocol/census.h"

namespace faultline::detector {
namespace {

constexpr Duration kLifeOfRound = kSecond;
constexpr Duration kLifeOfSecond = 2 * kSecond;

}  // namespace

void Census::begin(const RollCall& call, Position parent) {
  round_ = Round{.call = call, .parent = parent, .expires = context_.now + kLifeOfRound};
  for (const Position child : context_.view.children(context_.self)) round_->children[child] = {};
  next_ = context_.now + kRetry;
}

void Census::call_children() {
  for (const auto& [child, tally] : round_->children) {
    if (!tally.complete) context_.send(child, round_->call);
  }
}

Tally Census::tally() const {
  Tally sum{.round = round_->call.round, .count = 1, .complete = true};
  for (const auto& [child, tally] : round_->children) {
    sum.count += tally.count;
    sum.complete = sum.complete && tally.complete;
  }
  return sum;
}

void Census::report() {
  if (round_->parent != kNobody) context_.send(round_->parent, tally());
}

// Equal digests mean equal trees, so nobody is counted twice. The parent calls again until our tally is complete.
void Census::on_roll_call(Position from, const RollCall& call) {
  if (call.digest != context_.view.digest() || from != context_.view.parent(context_.self)) return;
  const bool is_new = !round_ || round_->call.round != call.round;
  if (is_new) {
    begin(call, from);
    call_children();
  }
  if (!is_new || tally().complete) report();
}

void Census::on_tally(Position from, const Tally& answer) {
  if (!round_ || round_->call.round != answer.round) return;
  const auto child = round_->children.find(from);
  if (child == round_->children.end() || child->second.complete || answer.count < child->second.count) return;
  child->second = answer;
  if (tally().complete) report();
}

std::vector<Position> Census::to_confirm() const {
  const View& view = context_.view;
  std::vector<Position> hosts;
  if (view.missing() == 0 || view.root() != context_.self || !view.is_majority(view.live())) return hosts;
  for (const auto& [host, record] : view.exceptions()) {
    if (record.standing == Standing::kLost) hosts.push_back(host);
  }
  return hosts;
}

std::vector<Record> Census::advance() {
  const View& view = context_.view;
  if (round_ && (round_->call.digest != view.digest() || context_.now >= round_->expires)) round_.reset();
  std::erase_if(seconded_, [&](const auto& entry) {
    return entry.second.record != view.record(entry.first) || context_.now - entry.second.when > kLifeOfSecond;
  });

  const bool view_changed = std::exchange(examined_digest_, view.digest()) != view.digest();
  if (context_.now >= next_ || (view_changed && next_ == kNever)) {
    const std::vector<Position> lost = to_confirm();
    for (const Position host : lost) {
      if (!seconded_.contains(host)) jury_.open_trial(host);
    }
    if (!lost.empty() && !round_) begin({.round = context_.random(), .digest = view.digest()}, kNobody);
    if (round_) call_children();
    next_ = round_ ? context_.now + kRetry : kNever;
  }

  std::vector<Record> confirmed;
  if (round_ && round_->parent == kNobody && view.is_majority(tally().count)) {
    for (const auto& [host, second] : seconded_) confirmed.push_back(second.record.with(Standing::kConfirmed));
  }
  return confirmed;
}

}  // namespace faultline::detector
