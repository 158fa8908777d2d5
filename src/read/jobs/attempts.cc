#include "read/jobs/attempts.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace faultline {
namespace {

using Sign = AttemptFinder::Sign;

// The other ranks may get this far after one has failed.
constexpr std::int64_t kStepsOfWindingDown = 2;
constexpr Duration kWindingDown = kMinute;
constexpr std::size_t kMostNames = 4096;
constexpr std::size_t kOpeningLines = 3;
constexpr std::int64_t kLinesAfterEnd = 40;

// 0 if either is not known. One may lack its year.
Duration between(std::optional<Time> from, std::optional<Time> to) {
  return from && to ? in_year_near(*to, *from) - in_year_near(*from, *to) : 0;
}

std::string words_of(const LogLine& line) {
  std::string words(line.body.substr(0, 200));
  std::erase_if(words, is_digit);
  return words;
}

}  // namespace

Sign AttemptFinder::begin_anew(Sign sign) {
  const Work work = sign == Sign::kCertain ? doubt_->work : Work{};
  Opening opening = std::move(opening_);
  *this = {};
  opening_ = std::move(opening);
  work_ = work;
  return sign;
}

Sign AttemptFinder::doubt(const Quote& quote) {
  if (doubt_ || quote.line <= end_line_) return Sign::kNone;
  doubt_ = Doubt{};
  return Sign::kPossible;
}

// Each rank that fails prints much the same, so an error opens nothing.
void AttemptFinder::note_opening(const LogLine& line) {
  if (opening_.lines.size() == kOpeningLines || trim(line.body).empty()) return;
  const bool is_error = line.body.starts_with(' ') || contains(line.body, "rror") || contains(line.body, "Traceback");
  opening_.lines.push_back(is_error ? "" : words_of(line));
  opening_.time = std::max(opening_.time, line.time);
}

bool AttemptFinder::wants_line(std::int64_t number) const {
  return end_line_ > 0 && number <= end_line_ + kLinesAfterEnd;
}

Sign AttemptFinder::read(const LogLine& line) {
  if (!wants_line(line.number) || trim(line.body).empty()) return Sign::kNone;
  const std::string first = std::exchange(opening_.previous, words_of(line));
  const auto is_pair = [&](const std::string& a, const std::string& b) {
    return a == first && b == opening_.previous && a != b;
  };
  if (first.empty() || std::ranges::adjacent_find(opening_.lines, is_pair) == opening_.lines.end() ||
      (doubt_ && doubt_->reopened))
    return Sign::kNone;
  // Another rank's buffer holds the same words, but not a later time.
  if (between(opening_.time, line.time) > 2 * kWindingDown) {
    opening_.time = line.time;
    return begin_anew(Sign::kHere);
  }
  doubt_ = Doubt{.reopened = true};
  return Sign::kPossible;
}

// A job may hang on after a failure until it is cancelled, but it does not start to work again.
Sign AttemptFinder::read_stop(const Life& life) {
  const bool worked =
      doubt_ && doubt_->work.count > kStepsOfWindingDown && between(exit_time_, life.quote.time) > kWindingDown;
  const bool is_soon = (exit_time_ || cancel_time_) && life.quote.time &&
                       std::abs(between(std::max(exit_time_, cancel_time_), life.quote.time)) < 10 * kSecond;
  const bool is_new = life.launcher && (worked || (doubt_ && doubt_->reopened && !is_soon));
  const Sign sign = is_new ? begin_anew(Sign::kCertain) : Sign::kNone;
  if (life.launcher) cancel_time_ = life.quote.time;
  has_stop_ = true;
  return sign;
}

// One launcher or rank may be slow to start, so only a second start of the same one counts, or the first of its kind.
Sign AttemptFinder::read_start(const Life& life) {
  const Who& who = life.who;
  const Role role = life.launcher ? Role::kLauncher : who.rank ? Role::kRank : Role::kProcess;
  const Name name{role, role == Role::kLauncher ? who.task : role == Role::kRank ? who.rank : who.pid};
  const auto peer = starts_.lower_bound({role, std::nullopt});
  bool is_new = (has_exit_ || has_stop_) && role != Role::kProcess &&
                (peer == starts_.end() || std::get<Role>(peer->first) != role);
  if (const auto earlier = starts_.find(name); earlier != starts_.end()) {
    const Start& start = earlier->second;
    is_new = who.pid && start.pid && role != Role::kLauncher ? who.pid != start.pid || has_exit_
                                                             : end_line_ > 0 || work_.count > start.steps;
  }
  const Sign sign = is_new ? begin_anew(Sign::kHere) : Sign::kNone;
  if (starts_.size() < kMostNames) starts_[name] = {who.pid, work_.count};
  return sign;
}

Sign AttemptFinder::read_exit(const Life& life) {
  const Who& who = life.who;
  const std::tuple name(who.rank, who.rank ? std::nullopt : who.task);
  // torchrun first gives a local rank alone, which every node has, and its summary later.
  const bool is_last_word = who.rank || !who.local_rank;
  const auto earlier = exits_.find(name);
  const bool exits_again = is_last_word && earlier != exits_.end() && who.pid && earlier->second != who.pid;
  const bool is_new =
      doubt_ && (exits_again || ((doubt_->went_back || doubt_->reopened) && has_finish_ && !has_exit_) ||
                 (doubt_->reopened && between(cancel_time_, life.quote.time) > kWindingDown));
  const Sign sign = is_new ? begin_anew(Sign::kCertain) : Sign::kNone;
  if (is_last_word) doubt_.reset();
  if (who.rank && who.pid && exits_.size() < kMostNames) exits_[name] = who.pid;
  has_exit_ = true;
  // What outlives its launcher is still of the same run.
  if (!life.launcher) exit_time_ = std::max(exit_time_, life.quote.time);
  return sign;
}

Sign AttemptFinder::read(const Life& life) {
  Sign sign = Sign::kNone;
  if (life.change == Change::kStarted) return read_start(life);
  if (life.change == Change::kExited) {
    sign = read_exit(life);
  } else if (life.change == Change::kToldToStop) {
    sign = read_stop(life);
  } else if (life.change == Change::kFinished) {
    if (doubt_ && !has_finish_ && (doubt_->reopened || (has_exit_ && (doubt_->went_back || doubt_->is_later))))
      sign = begin_anew(Sign::kCertain);
    if (work_.count == 0) return sign;
    has_finish_ = true;
  } else {
    return sign;
  }
  end_line_ = life.quote.line;
  return sign;
}

Sign AttemptFinder::read(const Progress& progress) {
  if (!progress.group.empty()) return Sign::kNone;
  const auto [step, time] = std::pair(progress.step, progress.quote.time);
  const bool goes_back = step && step < work_.latest;
  const Sign sign = has_exit_ || cancel_time_ || (end_line_ > 0 && goes_back) ? doubt(progress.quote) : Sign::kNone;
  Work& work = doubt_ ? doubt_->work : work_;
  work.count += !step || step != work.latest;
  work.latest = step;
  if (!work.first) work.first = step;
  if (!doubt_) return sign;
  if (work.count == 1) doubt_->went_back = goes_back;
  const Duration since_exit = between(exit_time_, time);
  doubt_->is_later |= since_exit > kSecond;
  const bool works_again = between(cancel_time_, time) > 10 * kWindingDown || since_exit > kWindingDown ||
                           (doubt_->is_later && (has_stop_ || doubt_->went_back));
  const bool got_further = doubt_->went_back && work.first <= work_.first && step &&
                           *step - kStepsOfWindingDown > work_.latest && !has_finish_;
  return work.count > kStepsOfWindingDown && (works_again || got_further) ? begin_anew(Sign::kCertain) : sign;
}

Sign AttemptFinder::read(const Event& event) {
  if (!event.captures.contains(mark::kRaised) || event.captures.contains(mark::kHandled)) return Sign::kNone;
  if (has_exit_) return doubt(event.quote);
  const Sign sign = doubt_ && has_finish_ ? begin_anew(Sign::kCertain) : Sign::kNone;
  if (!has_stop_) doubt_.reset();
  end_line_ = event.quote.line;
  return sign;
}

Sign AttemptFinder::read(const Member& member) {
  const bool joins = member.stage == Stage::kEntered || member.stage == Stage::kJoined;
  return has_exit_ && joins ? doubt(member.quote) : Sign::kNone;
}

}  // namespace faultline
