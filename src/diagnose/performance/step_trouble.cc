#include "diagnose/performance/step_trouble.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "diagnose/performance/episodes.h"

namespace faultline::performance {
namespace {

// A slowdown that one rank's timers account for is believed sooner than one that only the step time shows.
constexpr double kLeastWithLaggard = 0.04;
constexpr double kLeastJobWide = 0.05;
constexpr double kLeastThroughout = 0.15;
constexpr double kLeastGap = 0.03;  // of a normal step; ranks of a healthy job differ by up to 2%
constexpr std::size_t kManySteps = 30;

// How many steps the rows stand for, when not every step was logged or kept.
double steps_in(const StepTable& table, Rows rows) {
  double count = 0;
  for (const std::size_t row : rows) {
    const std::size_t later = std::max<std::size_t>(row, 1);
    count += table.steps[later] - table.steps[later - 1];
  }
  return count;
}

double all_steps(const StepTable& table) { return table.steps.back() - 2 * table.steps[0] + table.steps[1]; }

StepTrouble measured(const StepTable& table, const Values& times, std::vector<std::size_t> rows, double normal) {
  StepTrouble trouble{.rows = std::move(rows), .normal = normal};
  trouble.slow = typical(pick(times, trouble.rows));
  trouble.lost = (trouble.slow - normal) * steps_in(table, trouble.rows);
  return trouble;
}

void find_cause(StepTrouble& trouble, const StepTable& table, Rows normal_rows) {
  const double delay = trouble.slow - trouble.normal;
  trouble.growth = largest_growth(table, trouble.rows, normal_rows);
  // If most ranks' own work grew, the few that differ are those that were spared.
  if (trouble.growth.timer != nullptr && trouble.growth.seconds > delay / 2 &&
      trouble.growth.timer->kind == TimerKind::kOwnWork && table.ranks.size() > 2) {
    const auto half = find_laggards(table, trouble.rows, normal_rows, delay / 2);
    if (half && half->timer->kind == TimerKind::kOwnWork) trouble.laggards = half;
    return;
  }
  auto laggards = find_laggards(table, trouble.rows, normal_rows, std::max(kLeastGap * trouble.normal, 0.05 * delay));
  auto moving = find_moving_lag(table, trouble.rows, normal_rows);
  const bool moves = moving && moving->gap > delay / 2 && moving->top_share < 0.6;
  if (laggards && laggards->consistency >= 0.35 && (!moves || laggards->gap > moving->gap / 2)) {
    trouble.laggards = std::move(laggards);
  } else if (moves) {
    trouble.moving = std::move(moving);
  }
}

// Healthy jobs have slow moments too. `past` is the typical step before it, earlier slowdowns aside.
bool matters(const StepTrouble& trouble, const StepTable& table, double past) {
  const double rise = trouble.slow / trouble.normal - 1;
  const double length_share = steps_in(table, trouble.rows) / all_steps(table);
  const bool goes_on = trouble.rows.back() + 1 == table.steps.size();
  const bool costly = rise * length_share >= 0.05 || (goes_on && rise >= 0.25) || (trouble.lost >= 600 && rise >= 0.1);
  const bool many = trouble.rows.size() >= kManySteps;
  // Every job is slow while it warms up.
  if (trouble.rows.front() == 0) return many && length_share >= 0.25 && rise >= (trouble.laggards ? 0.1 : 0.25);
  if (trouble.laggards) return rise >= kLeastWithLaggard && (costly || length_share >= 0.1) && (many || rise >= 0.2);
  return rise >= kLeastJobWide && trouble.slow / past - 1 >= kLeastGap && (costly || length_share >= 0.15) &&
         (many || rise >= 1 || (trouble.lost >= 30 && rise >= 0.1));
}

std::vector<std::size_t> blamed_in(const StepTrouble& trouble) {
  std::vector<std::size_t> ranks = trouble.laggards ? trouble.laggards->ranks : std::vector<std::size_t>();
  std::ranges::sort(ranks);
  return ranks;
}

// Of all but the few longest, which saved or evaluated.
double mean_of(Values times) {
  std::ranges::sort(times);
  times.resize(times.size() - (times.size() + 25) / 50);
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

// Where steps are very uneven, the fastest stretch is luck; and where the same stalls are only spread over more steps,
// the typical step grows though no time is lost.
bool loses_time(const StepTrouble& trouble, const Values& times, Rows normal_rows) {
  const Values normal = pick(times, normal_rows);
  const double unevenness = (quantile(normal, 0.8) - quantile(normal, 0.2)) / 1.68;  // as a standard deviation
  const double chance = unevenness * std::sqrt(1.0 / normal.size() + 1.0 / trouble.rows.size());
  const double delay = trouble.slow - trouble.normal;
  const bool corroborated = trouble.laggards && trouble.laggards->consistency >= 0.8;
  return delay > (corroborated ? 1 : 4) * chance && mean_of(pick(times, trouble.rows)) - mean_of(normal) >= delay / 2;
}

// Episodes with the same cause are judged together, so that a fault that comes and goes is not lost in small pieces.
std::vector<StepTrouble> troubles_in(const StepTable& table, const Values& times, const Episodes& episodes) {
  std::vector<StepTrouble> troubles;
  std::map<std::vector<std::size_t>, std::vector<StepTrouble>> by_cause;
  for (const Stretch& stretch : episodes.slow) {
    StepTrouble one = measured(table, times, stretch.rows(), episodes.normal);
    find_cause(one, table, episodes.normal_rows);
    if (!loses_time(one, times, episodes.normal_rows)) continue;
    if (stretch.first == 0 && !matters(one, table, kUnknown)) continue;
    by_cause[blamed_in(one)].push_back(std::move(one));
  }
  for (auto& [ranks, parts] : by_cause) {
    const StepTrouble& worst = *std::ranges::max_element(parts, {}, &StepTrouble::lost);
    std::vector<std::size_t> rows;
    std::size_t count = 0;
    for (const StepTrouble& part : parts) {
      // Without a rank in common, only parts that are long and slow by themselves are more than chance.
      const bool minor = part.lost < worst.lost / 5 ||
                         (ranks.empty() && part.rows.size() < kManySteps && part.slow < 1.5 * part.normal);
      if (minor && &part != &worst) continue;
      rows.insert(rows.end(), part.rows.begin(), part.rows.end());
      ++count;
    }
    StepTrouble all = measured(table, times, rows, episodes.normal);
    all.episodes = count;
    all.laggards = worst.laggards;
    all.moving = worst.moving;
    all.growth = worst.growth;
    const double past = median(Stretch{0, rows.front()}.of(times));
    if (matters(all, table, std::min(past, typical(Stretch{0, rows.front()}.of(times)))))
      troubles.push_back(std::move(all));
  }
  return troubles;
}

// Saving and evaluating come at even intervals all through a run.
bool is_routine(const StepTable& table, Rows rows) {
  Values gaps;
  for (std::size_t i = 1; i < rows.size(); ++i) gaps.push_back(table.steps[rows[i]] - table.steps[rows[i - 1]]);
  const double usual = median(gaps);
  const auto even = std::ranges::count_if(gaps, [&](double gap) { return std::abs(gap - usual) <= 0.1 * usual; });
  const bool throughout = table.steps[rows.back()] - table.steps[rows.front()] + 2 * usual >= 0.8 * all_steps(table);
  // In a thinned series the intervals cannot be seen.
  const bool thinned = table.ranks.front()->first().samples > std::ssize(table.ranks.front()->first().x);
  return throughout && (thinned || 2 * even >= std::ssize(gaps));
}

std::optional<StepTrouble> find_stalls(const StepTable& table, double normal) {
  const Values& times = table.whole().median;
  double limit = std::max(1.25 * normal, normal + 5 * spread(times));
  // Small hiccups of other causes would blur who is behind the large ones.
  Values long_steps = times;
  std::erase_if(long_steps, [&](double time) { return time <= limit; });
  limit = std::fmax(limit, (normal + median(long_steps)) / 2);
  std::vector<std::size_t> stalls;
  std::vector<std::size_t> others;
  for (std::size_t row = 0; row < times.size(); ++row) (times[row] > limit ? stalls : others).push_back(row);
  if (stalls.size() < 10 || others.size() < stalls.size() || is_routine(table, stalls)) return std::nullopt;
  StepTrouble trouble = measured(table, times, stalls, typical(pick(times, others)));
  trouble.pattern = Pattern::kStalls;
  trouble.laggards = find_laggards(table, stalls, others, (trouble.slow - trouble.normal) / 2);
  if (trouble.lost < 0.05 * normal * all_steps(table) || !trouble.laggards || trouble.laggards->consistency < 0.7)
    return std::nullopt;
  return trouble;
}

std::optional<StepTrouble> find_lag_throughout(const StepTable& table) {
  const Values& times = table.whole().median;
  StepTrouble trouble{.pattern = Pattern::kThroughout, .rows = Stretch{0, times.size()}.rows(), .slow = typical(times)};
  double gap = 0;
  if (auto found = find_laggards(table, trouble.rows, {}, kLeastThroughout * trouble.slow);
      found && found->consistency >= 0.8) {
    gap = found->gap;
    if (found->timer->kind == TimerKind::kWholeStep) trouble.slow = std::max(found->own, found->others);
    trouble.laggards = std::move(found);
  } else if (auto moving = find_moving_lag(table, trouble.rows, {});
             moving && moving->gap >= 0.25 * trouble.slow && moving->top_share < 0.6) {
    gap = moving->gap;
    trouble.moving = std::move(moving);
  } else {
    return std::nullopt;
  }
  trouble.normal = std::max(trouble.slow - gap, 0.01 * trouble.slow);
  trouble.lost = (trouble.slow - trouble.normal) * all_steps(table);
  return trouble;
}

}  // namespace

std::vector<StepTrouble> find_step_trouble(const StepTable& table) {
  const Episodes episodes = find_episodes(table.whole().median);
  std::vector<StepTrouble> troubles = troubles_in(table, table.whole().median, episodes);
  if (troubles.empty() && table.ranks.size() > 2) {
    // Where the step timer leaves out the wait for others, only the late rank's own shows the slowdown.
    const Values slowest = across(table.whole().ranks, 1);
    troubles = troubles_in(table, slowest, find_episodes(slowest));
    std::erase_if(troubles, [](const StepTrouble& trouble) { return !trouble.laggards; });
  }
  if (std::ranges::any_of(troubles, [](const StepTrouble& trouble) { return trouble.laggards.has_value(); }))
    return troubles;
  // Frequent stalls of one rank also lift the typical step, and then look like an episode that is nobody's.
  auto other = find_stalls(table, episodes.normal);
  if (other) {
    std::erase_if(troubles, [&](const StepTrouble& trouble) { return trouble.lost < 2 * other->lost; });
  } else {
    other = find_lag_throughout(table);
  }
  if (other && (other->laggards || troubles.empty())) troubles.push_back(std::move(*other));
  return troubles;
}

}  // namespace faultline::performance
