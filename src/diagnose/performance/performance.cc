#include "diagnose/performance/performance.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "diagnose/performance/congestion.h"
#include "diagnose/performance/contention.h"
#include "diagnose/performance/measured.h"
#include "diagnose/performance/steps.h"
#include "diagnose/performance/throttling.h"

namespace faultline {
namespace {

using namespace performance;

template <typename T>
void add_new(std::vector<T>& to, const std::vector<T>& more) {
  for (const T& one : more) {
    if (std::ranges::find(to, one) == to.end()) to.push_back(one);
  }
}

// Whether a fault at `resource` would slow `rank`. A rank's device is taken from the usual numbering if it is not
// known.
bool serves(const Place& resource, const Place& rank, int ranks_on_node) {
  if (resource.node != rank.node && (resource.host.empty() || resource.host != rank.host)) return false;
  if (resource.rank && rank.rank) return resource.rank == rank.rank;
  if (resource.pid && rank.pid) return resource.pid == rank.pid;
  if (resource.device && rank.device) return resource.device == rank.device;
  return !resource.device || !rank.rank || ranks_on_node < 2 || *resource.device == *rank.rank % ranks_on_node;
}

// Logs keep local time and samplers Unix time, so two measurements that never overlap say nothing about each other's
// times.
bool at_the_same_time(const Slowdown& left, const Slowdown& right) {
  if (!left.period || !right.period || !left.observed->overlaps(*right.observed)) return true;
  constexpr double kSampling = 30;
  return Period{left.period->from - kSampling, left.period->to + kSampling}.overlaps(*right.period);
}

bool explains(const Slowdown& resource, const Slowdown& steps) {
  if (resource.weight == Weight::kRemark || resource.finding.role != Role::kCause || !at_the_same_time(resource, steps))
    return false;
  if (steps.finding.where.empty()) return steps.finding.id == "slow.job-wide" && steps.weight != Weight::kRemark;
  return std::ranges::any_of(steps.finding.where, [&](const Place& rank) {
    const auto on_node = [&](const Place& other) { return other.node == rank.node; };
    const auto count =
        std::ranges::count_if(steps.finding.where, on_node) + std::ranges::count_if(steps.victims, on_node);
    return std::ranges::any_of(resource.finding.where,
                               [&](const Place& place) { return serves(place, rank, static_cast<int>(count)); });
  });
}

// Makes the resource's fault the cause, and the slow steps its symptom.
void join(Slowdown& resource, Slowdown& steps) {
  Finding& cause = resource.finding;
  steps.finding.role = Role::kSymptom;
  if (!resource.cost.empty()) return;
  resource.cost = steps.cost;
  resource.weight = Weight::kDirect;
  cause.chain = {{cause.id, cause.summary, cause.where, cause.evidence.front(), cause.began},
                 {steps.finding.id, steps.finding.summary, steps.finding.where, steps.finding.evidence.front(),
                  steps.finding.began}};
  cause.summary += say(" Meanwhile {}.", "同期{}。", steps.cost);
  cause.figures.insert(cause.figures.end(), steps.finding.figures.begin(), steps.finding.figures.end());
  add_new(cause.evidence, steps.finding.evidence);
  resource.victims.insert(resource.victims.end(), steps.victims.begin(), steps.victims.end());
  if (steps.finding.where.size() == 1 && cause.where.size() == 1 && cause.where.front().kind == PlaceKind::kRank) {
    if (!cause.where.front().rank) cause.where.front().rank = steps.finding.where.front().rank;
  } else {
    add_new(cause.where, steps.finding.where);
  }
}

// Wrong numbers come before lost time, and time that is known to be lost before a fault that may have cost none.
auto order_of(const Slowdown& slowdown) {
  const Finding& finding = slowdown.finding;
  return std::tuple(slowdown.weight == Weight::kRemark, finding.role, finding.category != Category::kNumerics,
                    slowdown.cost.empty() || finding.category == Category::kUnknown,
                    -static_cast<int>(finding.confidence), finding.category, -slowdown.size);
}

Verdict degraded_by(const std::vector<Slowdown>& slowdowns) {
  const Slowdown& lead = slowdowns.front();
  const Finding& finding = lead.finding;
  Verdict verdict{.outcome = Outcome::kDegraded,
                  .category = finding.category,
                  .confidence = finding.confidence,
                  .summary = finding.summary,
                  .why = finding.explanation,
                  .certainty = lead.certainty,
                  .culprits = finding.where,
                  .victims = lead.victims,
                  .chain = finding.chain,
                  .evidence = finding.evidence,
                  .advice = finding.advice};
  // Two hot devices and a capped one are one answer.
  for (const Slowdown& other : std::span(slowdowns).subspan(1)) {
    const Finding& also = other.finding;
    if (other.weight == Weight::kRemark || also.role != Role::kCause || also.category != finding.category) continue;
    if (other.cost.empty() != lead.cost.empty() || also.confidence < finding.confidence || other.size < lead.size / 4)
      continue;
    if (verdict.culprits.size() == finding.where.size()) verdict.summary += Text{" ", ""} + also.summary;
    add_new(verdict.culprits, also.where);
    if (verdict.evidence.size() < kMostVerdictEvidence) add_new(verdict.evidence, also.evidence);
    if (verdict.advice.size() < 6) add_new(verdict.advice, also.advice);
  }
  std::erase_if(verdict.victims, [&](const Place& place) { return std::ranges::count(verdict.culprits, place) > 0; });
  verdict.evidence.resize(std::min(verdict.evidence.size(), kMostVerdictEvidence));
  return verdict;
}

void note_if_calm(Performance& result, std::span<const Series> series, Subject subject,
                  const std::vector<Slowdown>& found, const char* english, const char* chinese) {
  std::set<std::tuple<SharedString, Who, std::string>> measured;
  for (const Series& one : series) {
    if (one.subject == subject && (one.x.size() > 1 || subject == Subject::kDevice))
      measured.insert({one.quote.node, one.who, one.name});
  }
  if (found.empty() && !measured.empty()) result.notes.push_back(say(english, chinese, measured.size()));
}

}  // namespace

Performance analyse_performance(std::span<const Series> series, std::span<const Attribute> attributes) {
  Performance result;
  std::vector<Slowdown> all = check_clocks(series);
  const std::vector<Slowdown> cpus = check_cpus(series);
  const std::vector<Slowdown> ports = check_ports(series, attributes);
  note_if_calm(result, series, Subject::kDevice, all, "No throttling in the samples of devices ({}).",
               "设备（{} 个）的采样中没有降频。");
  note_if_calm(result, series, Subject::kProcess, cpus, "No CPU contention in the samples of processes ({}).",
               "进程（{} 个）的采样中没有 CPU 争用。");
  note_if_calm(result, series, Subject::kPort, ports, "No congestion or link errors in the counters of ports ({}).",
               "端口（{} 个）的计数中没有拥塞或链路错误。");
  all.insert(all.end(), cpus.begin(), cpus.end());
  all.insert(all.end(), ports.begin(), ports.end());

  StepFindings steps = check_steps(series);
  for (Slowdown& resource : all) {
    for (Slowdown& slow : steps.slowdowns) {
      if (slow.finding.category != Category::kNumerics && explains(resource, slow)) join(resource, slow);
    }
    // Use of the CPU falls on the nodes that wait for a straggler too.
    const bool timed =
        steps.steady ? !resource.period || !steps.observed || resource.period->overlaps(*steps.observed)
                     : std::ranges::any_of(steps.slowdowns, [](const Slowdown& slow) { return !slow.cost.empty(); });
    if (resource.weight == Weight::kIndirect && timed) resource.weight = Weight::kRemark;
  }
  std::ranges::move(steps.slowdowns, std::back_inserter(all));
  std::ranges::stable_sort(all, {}, order_of);
  result.verdict = !all.empty() && all.front().weight != Weight::kRemark ? degraded_by(all) : steps.steady;
  if (result.verdict)
    result.verdict->picture = std::make_shared<const RunPicture>(picture_of_measured(series, result.verdict->culprits));
  for (Slowdown& slowdown : all) {
    if (slowdown.weight == Weight::kRemark) slowdown.finding.role = Role::kHarmless;
    result.findings.push_back(std::move(slowdown.finding));
  }
  return result;
}

}  // namespace faultline
