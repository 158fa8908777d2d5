#include "diagnose/performance/laggards.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace faultline::performance {
namespace {

// 1 if a late rank may show more time in the timer than the others, -1 if less.
std::vector<double> signs_of(TimerKind kind) {
  if (kind == TimerKind::kOwnWork) return {1};
  if (kind == TimerKind::kWaiting) return {-1};
  // Ranks wait in a backward pass sooner than between timers.
  return kind == TimerKind::kEither ? std::vector<double>{-1, 1} : std::vector<double>{1, -1};
}

bool is_telling(const Timer& timer) { return timer.kind == TimerKind::kOwnWork || timer.kind == TimerKind::kWaiting; }

Values differences(const Values& own, const Values& others, Rows rows) {
  Values result;
  result.reserve(rows.size());
  for (const std::size_t row : rows) result.push_back(own[row] - others[row]);
  return result;
}

double offset_in(const Values& own, const Values& others, Rows rows) {
  const double offset = typical(differences(own, others, rows));
  return std::isnan(offset) ? 0 : offset;
}

// The few highest scores, if a clear gap parts them from all the others.
std::optional<Laggards> split_off(const Values& scores, double least_gap) {
  std::vector<std::size_t> order;
  for (std::size_t rank = 0; rank < scores.size(); ++rank) {
    if (!std::isnan(scores[rank])) order.push_back(rank);
  }
  if (order.size() < 2) return std::nullopt;
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t rank) { return scores[rank]; });
  const Values sorted = pick(scores, order);
  std::size_t count = 1;
  for (std::size_t k = 2; 2 * k <= sorted.size(); ++k) {
    if (sorted[k - 1] - sorted[k] > sorted[count - 1] - sorted[count]) count = k;
  }
  const Values rest = Stretch{count, sorted.size()}.of(sorted);
  const double gap = sorted[count - 1] - median(rest);
  if (gap < least_gap || gap < 5 * spread(rest) || sorted[count - 1] - sorted[count] < gap / 2) return std::nullopt;
  const bool half = 2 * count == order.size();
  order.resize(count);
  return Laggards{.ranks = std::move(order), .gap = gap, .could_be_rest = half};
}

void measure(Laggards& found, const Timer& timer, double sign, Rows slow, Rows normal) {
  std::vector<Values> others = timer.ranks;
  for (const std::size_t rank : found.ranks) std::ranges::fill(others[rank], kUnknown);
  const Values& own = timer.ranks[found.ranks.front()];
  found.timer = &timer;
  found.others_median = across(others, 0.5);
  found.own = typical(pick(own, slow));
  found.others = typical(pick(found.others_median, slow));
  const double usual = offset_in(own, found.others_median, normal);
  const auto showing = std::ranges::count_if(differences(own, found.others_median, slow), [&](double difference) {
    return sign * (difference - usual) > found.gap / 3;
  });
  found.consistency = static_cast<double>(showing) / static_cast<double>(slow.size());
  found.could_be_rest = found.could_be_rest && !is_telling(timer);
}

}  // namespace

std::optional<Laggards> find_laggards(const StepTable& table, Rows slow, Rows normal, double least_gap) {
  std::vector<Laggards> candidates;
  double widest = 0;
  for (const Timer& timer : table.timers) {
    Values now;
    Values before;
    for (const Values& rank : timer.ranks) {
      now.push_back(typical(differences(rank, timer.median, slow)));
      before.push_back(offset_in(rank, timer.median, normal));
    }
    for (const double sign : signs_of(timer.kind)) {
      // The change is what counts, since ranks may have different work. Where the normal rows are too noisy to show
      // it, a rank must stand out both by its change and by its level.
      Values change;
      Values both;
      for (std::size_t rank = 0; rank < now.size(); ++rank) {
        change.push_back(sign * (now[rank] - before[rank]));
        both.push_back(std::max(0.0, std::min(change.back(), sign * now[rank])));
      }
      auto found = split_off(change, least_gap);
      if (!found && !normal.empty()) found = split_off(both, least_gap);
      if (!found) continue;
      measure(*found, timer, sign, slow, normal);
      widest = std::max(widest, found->gap);
      candidates.push_back(std::move(*found));
    }
  }
  std::erase_if(candidates, [&](const Laggards& found) { return found.gap < widest / 2; });
  if (candidates.empty()) return std::nullopt;
  return std::move(*std::ranges::min_element(
      candidates, {}, [](const Laggards& found) { return std::pair(!is_telling(*found.timer), found.ranks.size()); }));
}

std::optional<MovingLag> find_moving_lag(const StepTable& table, Rows slow, Rows normal) {
  std::optional<MovingLag> best;
  if (table.ranks.size() < 3) return best;
  for (const Timer& timer : table.timers) {
    for (const double sign : signs_of(timer.kind)) {
      MovingLag lag{.timer = &timer, .latest = timer.median};
      std::vector<std::size_t> who(table.steps.size());
      for (std::size_t rank = 0; rank < timer.ranks.size(); ++rank) {
        for (std::size_t row = 0; row < who.size(); ++row) {
          if (!(sign * timer.ranks[rank][row] > sign * lag.latest[row])) continue;
          lag.latest[row] = timer.ranks[rank][row];
          who[row] = rank;
        }
      }
      lag.gap = sign * (offset_in(lag.latest, timer.median, slow) - offset_in(lag.latest, timer.median, normal));
      std::map<std::size_t, double> shares;
      for (const std::size_t row : slow) shares[who[row]] += 1.0 / static_cast<double>(slow.size());
      lag.ranks = shares.size();
      for (const auto& [rank, share] : shares) lag.top_share = std::max(lag.top_share, share);
      const auto weight = [](const MovingLag& one) { return one.gap * (is_telling(*one.timer) ? 1.5 : 1); };
      if (!best || weight(lag) > weight(*best)) best = std::move(lag);
    }
  }
  return best;
}

Growth largest_growth(const StepTable& table, Rows slow, Rows normal) {
  Growth largest;
  for (const Timer& timer : table.timers) {
    if (timer.kind == TimerKind::kWholeStep) continue;
    const double seconds = typical(pick(timer.median, slow)) - typical(pick(timer.median, normal));
    if (seconds > largest.seconds) largest = {&timer, seconds};
  }
  return largest;
}

}  // namespace faultline::performance
