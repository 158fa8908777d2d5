#include "diagnose/performance/steps.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "diagnose/performance/episodes.h"
#include "diagnose/performance/step_trouble.h"
#include "model/metrics.h"

namespace faultline::performance {
namespace {

Text name_of(const Timer& timer) {
  if (timer.kind == TimerKind::kUntimed) return {"time outside the timers", "计时项之外的耗时"};
  if (timer.kind == TimerKind::kWholeStep) return {"step time", "单步耗时"};
  return say("{} time", "{} 耗时", timer.name);
}

Chart step_chart(const Text& title, const StepTable& table, const Values& values, const Values& peers = {}) {
  Chart chart = make_chart(title, "ms", table.steps, values, peers);
  chart.by_step = true;
  for (double& value : chart.values) value *= 1000;
  for (double& value : chart.peers) value *= 1000;
  return chart;
}

Period observed_in(const StepTable& table) { return {quantile(table.times, 0), quantile(table.times, 1)}; }

Text span_of(const StepTrouble& trouble, const StepTable& table) {
  const double first = table.steps[trouble.rows.front()];
  const double last = table.steps[trouble.rows.back()];
  if (trouble.pattern == Pattern::kThroughout) return {"throughout the run", "在整个运行期间"};
  if (trouble.pattern == Pattern::kStalls) {
    return say("in {} single steps from {:.0f} to {:.0f}", "在第 {1:.0f} 至 {2:.0f} 步之间的 {0} 个步骤中",
               trouble.rows.size(), first, last);
  }
  if (trouble.episodes > 1) {
    return say("{} times between steps {:.0f} and {:.0f}", "在第 {1:.0f} 至 {2:.0f} 步之间先后 {0} 次",
               trouble.episodes, first, last);
  }
  if (last == table.steps.back()) return say("from step {:.0f} on", "自第 {:.0f} 步起", first);
  return say("from step {:.0f} to {:.0f}", "在第 {:.0f} 至 {:.0f} 步", first, last);
}

Text cost_of(const StepTrouble& trouble) {
  const double ratio = trouble.slow / trouble.normal;
  const Text more = ratio < 2 ? say("{:.0f}% longer", "延长 {:.0f}%", 100 * (ratio - 1))
                              : say("{:.1f} times as long", "变为 {:.1f} 倍", ratio);
  const Text about = trouble.pattern == Pattern::kThroughout ? Text{"about ", "约"} : Text{};
  return say("steps took {0}{1} ({2} against {3}), which cost {0}{4}",
             "单步耗时{0}{1}（{2}，正常为 {3}），共损失{0} {4}", about, more, in_words(trouble.slow),
             in_words(trouble.normal), in_words(trouble.lost));
}

// Whether the late ranks are just those of a pipeline stage, or, where stages are not known, could be.
bool is_a_stage(const std::vector<std::size_t>& late, const StepTable& table) {
  const std::string& stage = table.ranks[late.front()]->first().name;
  const auto in_stage = [&](const Track* track) { return track->first().name == stage; };
  if (!std::ranges::all_of(table.ranks, in_stage)) {
    return std::ranges::count_if(table.ranks, in_stage) == std::ssize(late) &&
           std::ranges::all_of(late, [&](std::size_t rank) { return in_stage(table.ranks[rank]); });
  }
  const auto [low, high] = std::ranges::minmax(late);
  return late.size() > 1 && high - low + 1 == late.size() && low % late.size() == 0 &&
         table.ranks.size() % late.size() == 0;
}

void blame_laggards(Slowdown& slowdown, const StepTrouble& trouble, const StepTable& table, double first, double last) {
  const Laggards& late = *trouble.laggards;
  Finding& finding = slowdown.finding;
  const std::set<std::size_t> blamed(late.ranks.begin(), late.ranks.end());
  std::optional<Quote> contrast;
  for (std::size_t rank = 0; rank < table.ranks.size(); ++rank) {
    const Track& track = *table.ranks[rank];
    (blamed.contains(rank) ? finding.where : slowdown.victims).push_back(track.place(PlaceKind::kRank));
    if (blamed.contains(rank) && finding.evidence.size() < 4) finding.evidence.push_back(track.quote(first, last));
    if (!blamed.contains(rank) && !contrast) contrast = track.quote(first, last);
  }
  finding.evidence.push_back(*contrast);
  const Text who = describe(finding.where);
  const Place latest = table.ranks[late.ranks.front()]->place(PlaceKind::kRank);
  finding.id = "slow.straggler";
  finding.summary = say("{} held up the job {}: {}.", "{} {}拖慢了作业：{}。", sentence_subject(finding.where),
                        span_of(trouble, table), slowdown.cost);
  finding.explanation =
      say("The {0} of {1} was {2} a step, against {3} on the other ranks", "{1} 每步的 {0}为 {2}，其他 rank 为 {3}",
          name_of(*late.timer), describe(latest), in_words(late.own), in_words(late.others)) +
      (late.own < late.others ? Text{", which includes their wait for it.", "，其中包含等待它的时间。"}
                              : Text{".", "。"});
  const bool explains = late.gap >= (trouble.slow - trouble.normal) / 2;
  const bool plain = explains && late.consistency >= 0.8 && trouble.pattern == Pattern::kEpisode;
  finding.confidence = late.could_be_rest ? Confidence::kLow : plain ? Confidence::kHigh : Confidence::kMedium;
  slowdown.certainty =
      say("It stands apart from the other {} ranks in {:.0f}% of those steps.",
          "在这些步骤的 {1:.0f}% 中，它都明显异于其余 {0} 个 rank。", slowdown.victims.size(), 100 * late.consistency);
  if (late.could_be_rest) {
    slowdown.certainty = {"The ranks fall into two equal halves, and no timer shows for sure which half waits.",
                          "各 rank 分成数量相等的两组，没有计时项能确定哪一组在等待。"};
  } else if (trouble.pattern == Pattern::kThroughout) {
    slowdown.certainty += {" It did so from the start, so it may also have been given more work.",
                           "这一差异从一开始就存在，也可能是它分到了更多工作。"};
  } else if (!explains) {
    slowdown.certainty += {" The difference covers only a part of the delay.", "该差异只能解释一部分延迟。"};
  }
  if (late.timer->kind == TimerKind::kOwnWork) {
    finding.advice.push_back(say("Check the data loader of {}: its workers, their CPU, and the storage that they read.",
                                 "检查 {} 的数据加载：加载进程、其 CPU 以及所读的存储。", who));
  }
  finding.advice.push_back(
      say("Look for other processes on the device and CPU cores of {}; `faultline record` on its node shows them, and "
          "the device's clock.",
          "查看 {} 的设备和 CPU 核上是否有其他进程；在该节点运行 `faultline record` 可记录这些进程和设备频率。", who));
  finding.advice.push_back({"Move the rank to another device: if the delay stays with the device, drain it.",
                            "把该 rank 换到其他设备：如果延迟仍留在原设备上，请将其下线。"});
  add_figure(finding, "own_timer_ms", 1000 * late.own);
  add_figure(finding, "peers_timer_ms", 1000 * late.others);
  finding.charts.push_back(step_chart(say("{} of {}", "{1} 的 {0}", name_of(*late.timer), describe(latest)), table,
                                      late.timer->ranks[late.ranks.front()], late.others_median));

  if (trouble.pattern == Pattern::kThroughout && is_a_stage(late.ranks, table)) {
    finding.id = "slow.uneven-stages";
    finding.confidence = Confidence::kLow;
    finding.summary =
        say("The other ranks waited for {} in every step, as they would for a pipeline stage with more work: {}.",
            "其他 rank 每一步都在等待 {}，这与某个流水线阶段负载偏重的表现一致：{}。", who, slowdown.cost);
    finding.advice = {
        {"If these ranks are one pipeline stage, give it fewer layers; if not, check the node that they share.",
         "如果这些 rank 属于同一流水线阶段，请减少该阶段的层数；否则请检查它们所在的节点。"}};
    slowdown.weight = Weight::kRemark;
  }
}

void blame_nobody(Slowdown& slowdown, const StepTrouble& trouble, const StepTable& table) {
  Finding& finding = slowdown.finding;
  if (const auto& lag = trouble.moving) {
    finding.id = "slow.moving-straggler";
    finding.summary = say("The late rank changed from step to step {}: {}.", "{}，拖后的 rank 逐步变换：{}。",
                          span_of(trouble, table), slowdown.cost);
    finding.explanation =
        say("Each step's latest rank was {} behind in its {}; {} ranks took turns, so the work is uneven and no host "
            "is at fault.",
            "每一步最慢的 rank 在 {1}上落后 {0}；先后有 {2} 个 rank 如此，说明负载不均，而非某台主机故障。",
            in_words(lag->gap), name_of(*lag->timer), lag->ranks);
    finding.advice = {
        {"Even out the work of a step: balance sequence lengths across ranks, prefetch more data, and collect garbage "
         "on all ranks at once.",
         "均衡每一步的负载：在各 rank 间平衡序列长度、增加数据预取，并让所有 rank 同时做垃圾回收。"}};
    slowdown.certainty = say("No rank was the latest in more than {:.0f}% of those steps.",
                             "没有哪个 rank 在超过 {:.0f}% 的步骤中最慢。", 100 * lag->top_share);
    finding.charts.push_back(step_chart(say("{} of the latest rank", "最慢 rank 的 {}", name_of(*lag->timer)), table,
                                        lag->latest, lag->timer->median));
    if (trouble.pattern == Pattern::kThroughout) slowdown.weight = Weight::kRemark;
    return;
  }
  const bool compared = table.ranks.size() > 1 && table.timers.size() > 1;
  finding.id = "slow.job-wide";
  finding.category = Category::kUnknown;
  finding.summary =
      say("The whole job slowed down {}: {}.", "整个作业{}变慢：{}。", span_of(trouble, table), slowdown.cost);
  finding.explanation =
      compared ? say("None of the {} ranks stands out from the others.", "{} 个 rank 中没有哪个明显异于其他。",
                     table.ranks.size())
               : Text{"Step time is the same on all ranks, so it shows when the job slowed, and not who slowed it.",
                      "各 rank 的单步耗时相同，只能说明作业何时变慢，不能说明是谁造成的。"};
  const Growth& growth = trouble.growth;
  if (growth.seconds > (trouble.slow - trouble.normal) / 2) {
    finding.explanation +=
        say(" The {} grew by {} a step.", "每步的 {}增加了 {}。", name_of(*growth.timer), in_words(growth.seconds));
    if (growth.timer->kind == TimerKind::kOwnWork) {
      finding.advice.push_back({"Check what all data loaders share: the storage, and the hosts' CPU and memory.",
                                "检查各数据加载进程的共用资源：存储，以及主机的 CPU 和内存。"});
    }
  }
  finding.advice.push_back(
      say("Look for what changed at step {:.0f}: the data's shape, a setting, or another job on the same network or "
          "storage.",
          "查看第 {:.0f} 步发生了什么变化：数据形状、配置，或共用网络、存储的其他作业。",
          table.steps[trouble.rows.front()]));
  finding.advice.push_back(
      {"Run `faultline record` on each node during the job, to see clocks, CPU contention and congestion.",
       "作业运行时在每个节点上执行 `faultline record`，以查看频率、CPU 争用和网络拥塞。"});
  if (!compared)
    finding.advice.push_back({"Have every rank log its data and compute time for each step.",
                              "让每个 rank 记录每一步的数据加载耗时和计算耗时。"});
  slowdown.certainty = {"The slowdown is measured; its cause is not in the input.",
                        "变慢是实测结果；输入中看不出其原因。"};
}

Slowdown put_in_words(const StepTrouble& trouble, const StepTable& table) {
  Slowdown slowdown{.finding = {.category = Category::kStraggler}, .cost = cost_of(trouble), .size = trouble.lost};
  Finding& finding = slowdown.finding;
  const double first = table.steps[trouble.rows.front()];
  const double last = table.steps[trouble.rows.back()];
  set_period(slowdown, {table.times[trouble.rows.front()], table.times[trouble.rows.back()]}, observed_in(table));
  add_figure(finding, "slowdown_percent", 100 * (trouble.slow / trouble.normal - 1));
  add_figure(finding, "first_step", first);
  add_figure(finding, "last_step", last);
  add_figure(finding, "step_ms", 1000 * trouble.slow);
  add_figure(finding, "normal_step_ms", 1000 * trouble.normal);
  add_figure(finding, "lost_seconds", trouble.lost);
  // Lines are quoted from the longest unbroken stretch, since those between two stretches show nothing.
  std::vector<bool> flags(table.steps.size());
  for (const std::size_t row : trouble.rows) flags[row] = true;
  const Stretch longest = std::ranges::max(stretches(flags, 1), {}, &Stretch::size);
  if (trouble.laggards) {
    blame_laggards(slowdown, trouble, table, table.steps[longest.first], table.steps[longest.end - 1]);
  } else {
    blame_nobody(slowdown, trouble, table);
    finding.evidence.push_back(table.ranks.front()->quote(table.steps[longest.first], table.steps[longest.end - 1]));
  }
  if (trouble.rows.front() > 0) {
    const Track& shown = *table.ranks[trouble.laggards ? trouble.laggards->ranks.front() : 0];
    finding.evidence.push_back(shown.quote(table.steps.front(), table.steps[trouble.rows.front() - 1]));
  }
  finding.charts.push_back(step_chart(name_of(table.whole()), table, table.whole().median));
  return slowdown;
}

Verdict steady_verdict(const StepTable& table) {
  const Values& times = table.whole().median;
  Verdict verdict{.outcome = Outcome::kHealthy, .confidence = Confidence::kMedium};
  verdict.summary = say("Steps {:.0f} to {:.0f} ran at a steady {} each.", "第 {:.0f} 至 {:.0f} 步运行平稳，每步 {}。",
                        table.steps.front(), table.steps.back(), in_words(typical(times)));
  verdict.why = table.ranks.size() > 1
                    ? say("There was no lasting slowdown, and none of the {} ranks held up the others for long.",
                          "没有持续的变慢，{} 个 rank 中也没有哪个长期拖慢其他 rank。", table.ranks.size())
                    : Text{"There was no lasting slowdown.", "没有持续的变慢。"};
  verdict.certainty = {"Step timers cannot show how the job ended, nor that all of it could have been faster.",
                       "单步计时看不出作业如何结束，也看不出整个作业是否本可以更快。"};
  verdict.evidence.push_back(table.ranks.front()->quote(table.steps.front(), table.steps.back()));
  return verdict;
}

// Loss scaling lets a step or two overflow, so only a loss that stays bad to the end counts.
std::optional<Slowdown> check_loss(const std::vector<const Track*>& run) {
  std::vector<std::pair<double, const Track*>> onsets;
  for (const Track* track : run) {
    const Values bad = track->column(metric::kBadLoss);
    std::size_t count = 0;
    double onset = 0;
    for (std::size_t row = bad.size(); row > 0 && bad[row - 1] != 0; --row) {
      if (std::isnan(bad[row - 1])) continue;
      ++count;
      onset = track->x[row - 1];
    }
    if (count >= 3) onsets.emplace_back(onset, track);
  }
  if (onsets.empty()) return std::nullopt;
  std::ranges::stable_sort(onsets, {}, [](const auto& onset) { return onset.first; });
  const auto [step, track] = onsets.front();
  Slowdown slowdown{.finding = {.id = "numerics.loss-not-finite", .category = Category::kNumerics}};
  Finding& finding = slowdown.finding;
  finding.summary =
      say("The loss has been NaN or infinite since step {:.0f}, and the job ran on to step {:.0f}.",
          "自第 {:.0f} 步起 loss 一直为 NaN 或无穷大，作业仍继续运行到第 {:.0f} 步。", step, track->x.back());
  finding.explanation = {
      "Such steps train nothing, and one rank's bad gradients reach all the others in the same step.",
      "这样的步骤没有训练效果，而且一个 rank 的异常梯度会在同一步传给所有其他 rank。"};
  slowdown.certainty = {"The bad losses are in the log; what produced them is not.",
                        "日志中可见异常的 loss，但看不出其来源。"};
  if (run.size() > 2 && (onsets.size() == 1 || onsets[1].first > step) && track->first().who.rank &&
      std::ranges::all_of(run, [&, step = step](const Track* other) {
        return !std::isnan(other->column_at(metric::kBadLoss, {step}, 0)[0]);
      })) {
    finding.where.push_back(track->place(PlaceKind::kRank));
    finding.explanation = say("It began on {}, while the other ranks' losses were still numbers.",
                              "异常始于 {}，当时其他 rank 的 loss 仍然正常。", describe(finding.where));
  }
  finding.advice = {say("Stop the job and resume from a checkpoint before step {:.0f}.",
                        "停止作业，并从第 {:.0f} 步之前的检查点恢复。", step),
                    {"If it returns at the same step, check that batch, the learning rate and the loss scale; if at "
                     "another, test the devices.",
                     "如果在同一步复现，请检查该批数据、学习率和 loss scale；如果出现在其他步，请检测设备。"}};
  finding.evidence.push_back(track->quote(step, step));
  if (finding.evidence.front().line != track->quote(step, track->x.back()).line)
    finding.evidence.push_back(track->quote(step, track->x.back()));
  finding.began = clock_time(track->column_at(metric::kTime, {step}, 0)[0]);
  add_figure(finding, "first_step", step);
  add_figure(finding, "last_step", track->x.back());
  return slowdown;
}

}  // namespace

StepFindings check_steps(std::span<const Series> series) {
  const std::vector<Track> tracks = tracks_of(series, Subject::kSteps);
  StepFindings found;
  // One job may be in the input twice, as in a log and a file of timers. The larger run comes first, and says it
  // better.
  std::set<std::string> told;
  const auto add = [&](Slowdown slowdown) {
    if (slowdown.finding.id == "slow.job-wide" && told.contains("slow.straggler")) return;
    if (told.insert(slowdown.finding.id + describe(slowdown.finding.where).en).second)
      found.slowdowns.push_back(std::move(slowdown));
  };
  for (const std::vector<const Track*>& run : runs_of(tracks)) {
    if (auto bad_loss = check_loss(run)) add(std::move(*bad_loss));
    const StepTable table = line_up(run);
    if (table.steps.size() < kFewestSteps) continue;
    for (const StepTrouble& trouble : find_step_trouble(table)) add(put_in_words(trouble, table));
    for (const Slowdown& slowdown : found.slowdowns)
      told.insert(slowdown.finding.where.empty() ? "" : slowdown.finding.id);
    if (found.steady) continue;
    found.steady = steady_verdict(table);
    if (clock_time(observed_in(table).from)) found.observed = observed_in(table);
  }
  if (std::ranges::any_of(found.slowdowns, [](const Slowdown& one) { return one.weight != Weight::kRemark; }))
    found.steady.reset();
  return found;
}

}  // namespace faultline::performance
