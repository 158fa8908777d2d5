#include "diagnose/analysis/node_causes.h"

#include <algorithm>
#include <memory_resource>
#include <unordered_set>

#include "base/large_vector.h"
#include "diagnose/analysis/advice.h"
#include "diagnose/causes/explain.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

Occurrence occurrence_of(const Event& event, Place place, const Knowledge& knowledge, bool in_job) {
  return {.event = &event,
          .meaning = knowledge.unfilled_meaning(event.rule, event.captures),
          .place = std::move(place),
          .time = event.quote.time,
          .in_job = in_job};
}

std::vector<Occurrence> node_occurrences(const Digest& facts, const Knowledge& knowledge, const Job* job) {
  // A kernel log pasted into a file of its own is of the job's machine, if the job has only one.
  const Machine* only = job != nullptr && job->machines.size() == 1 ? job->machines.data() : nullptr;
  std::vector<Occurrence> occurrences;
  for (const Event& event : facts.events) {
    Place place{.kind = event.who.device ? PlaceKind::kDevice : PlaceKind::kNode,
                .node = event.quote.node.empty() ? event.who.host : event.quote.node.str(),
                .host = event.who.host,
                .device = event.who.device};
    if (place.node.empty() && only != nullptr) place.node = job->place_of_machine(0).node;
    occurrences.push_back(occurrence_of(event, std::move(place), knowledge, false));
  }
  return occurrences;
}

void widen(std::optional<Time>& earliest, std::optional<Time> time) {
  if (time) earliest = std::min(earliest.value_or(*time), *time);
}

Focus focus_of(const Job& job, const Digest& node_facts, const Judgement& judgement, const Knowledge& knowledge) {
  Focus focus{.has_job = true,
              .failed = judgement.verdict.outcome == Outcome::kFailed,
              .culprits = judgement.verdict.culprits,
              .own_fault = judgement.own_fault,
              .knowledge = &knowledge};
  // When the work stopped is the same moment on every node, though the culprit's own lines may not show it.
  std::optional<Time> stopped;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    const Place place = job.place_of(id);
    NodeSpan& span = focus.nodes[place.node];
    for (const Life* life : process.lives) {
      widen(span.job_began, life->quote.time);
      span.logs_end = std::max(span.logs_end, life->quote.time);
    }
    std::optional<Time> own =
        process.fault && process.fault->weight > Weight::kSurvivable ? process.fault->event->quote.time : std::nullopt;
    if (process.exit != nullptr) widen(own, process.exit->quote.time);
    for (const Waiting& waiting : process.waiting) {
      span.logs_end = std::max(span.logs_end, waiting.reported);
      const bool timed_out = waiting.end == WaitEnd::kTimedOut && waiting.reported && waiting.timeout;
      widen(own, waiting.since ? waiting.since
                 : timed_out   ? std::optional(*waiting.reported - *waiting.timeout)
                               : waiting.reported);
    }
    widen(span.job_stopped, own);
    if (own) widen(stopped, job.aligned(id, *own));
    if (const std::string_view bus = process.value_of(attribute::kBusId); !bus.empty() && place.device) {
      focus.buses.push_back({place.node, *place.device, std::string(bus)});
    }
  }
  for (MachineId id = 0; id < job.machines.size() && stopped; ++id) {
    NodeSpan& span = focus.nodes[job.place_of_machine(id).node];
    if (!span.job_stopped || job.machines[id].clock_offset)
      span.job_stopped = *stopped + job.machines[id].clock_offset.value_or(0);
  }
  for (auto& [node, span] : focus.nodes) {
    if (span.job_began) widen(span.job_began, span.job_stopped);
    if (span.logs_end) span.logs_end = std::max(span.logs_end, span.job_stopped);
  }
  for (const Attribute& one : node_facts.attributes) {
    if (one.key == "state.bus-id" && one.who.device)
      focus.buses.push_back({one.quote.node.str(), *one.who.device, one.value});
  }
  return focus;
}

void lead_with(const Finding& root, const Explanation& explanation, Verdict& verdict) {
  verdict.category = root.category;
  verdict.why = root.explanation;
  verdict.advice = root.advice;
  std::vector<Quote> evidence;
  for (const ChainStep& step : explanation.chain) {
    if (step.evidence) evidence.push_back(*step.evidence);
  }
  evidence.insert(evidence.end(), root.evidence.begin(), root.evidence.end());
  evidence.insert(evidence.end(), verdict.evidence.begin(), verdict.evidence.end());
  verdict.evidence.clear();
  for (Quote& quote : evidence) {
    if (std::find(verdict.evidence.begin(), verdict.evidence.end(), quote) == verdict.evidence.end())
      verdict.evidence.push_back(std::move(quote));
  }
}

// The ranks on the device or node at which a fault from the node's logs lies.
std::vector<Place> struck_by(const Job& job, const Finding& root) {
  std::vector<Place> places = root.where;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Place own = job.place_of(id);
    const bool is_struck = std::any_of(root.where.begin(), root.where.end(), [&](const Place& place) {
      return place.node == own.node &&
             ((place.pid && place.pid == own.pid) || (place.device && place.device == own.device));
    });
    if (!is_struck || !own.rank) continue;
    std::erase_if(places, [&](const Place& place) { return place.kind != PlaceKind::kRank || !place.rank; });
    if (std::find(places.begin(), places.end(), own) == places.end()) places.push_back(own);
  }
  return places;
}

void adopt_root(const Job& job, const Explanation& explanation, const Occurrence& root, Judgement& judgement) {
  Verdict& verdict = judgement.verdict;
  const Finding& finding = explanation.findings.front();
  if (explanation.tie == Tie::kCircumstantial) {
    verdict.advice.push_back(say("{} also logged a fault that can stop a job, though nothing ties it to this one: {}.",
                                 "{} 还记录了一个足以中断作业的故障，但没有证据表明它与本次失败有关：{}。",
                                 describe(finding.where), finding.summary));
    return;
  }
  if (root.event == judgement.own_fault || root.in_job || explanation.tie == Tie::kNone) return;
  const bool had_culprits = !verdict.culprits.empty() && verdict.category != Category::kRemote;
  const bool had_doubt = verdict.confidence == Confidence::kLow;
  lead_with(finding, explanation, verdict);
  if (!had_culprits || verdict.culprits.size() > 1) {
    std::vector<Place> struck = struck_by(job, finding);
    const bool narrows =
        std::any_of(struck.begin(), struck.end(), [](const Place& place) { return place.rank.has_value(); });
    if (!had_culprits || narrows) verdict.culprits = std::move(struck);
    std::erase_if(verdict.victims, [&](const Place& victim) {
      return std::find(verdict.culprits.begin(), verdict.culprits.end(), victim) != verdict.culprits.end();
    });
  }
  verdict.confidence = had_doubt ? std::min(explanation.confidence, Confidence::kMedium) : explanation.confidence;
  verdict.certainty = explanation.tie == Tie::kChained
                          ? Text{"the node's own log holds a fault that leads to what the job saw",
                                 "节点自身的日志里有一个故障，能推出作业看到的现象"}
                          : Text{"the node's own log holds a fault at the place and time at which the job stopped",
                                 "节点自身的日志里有一个故障，位置和时间都与作业停止相符"};
  std::vector<ChainStep> chain = explanation.chain;
  std::copy_if(verdict.chain.begin(), verdict.chain.end(), std::back_inserter(chain), [&](const ChainStep& step) {
    return std::none_of(explanation.chain.begin(), explanation.chain.end(),
                        [&](const ChainStep& other) { return step.evidence && step.evidence == other.evidence; });
  });
  verdict.chain = std::move(chain);
  judgement.deed = finding.summary;
  judgement.own_fault = nullptr;
  verdict.summary = summary_of(judgement);
}

}  // namespace

std::vector<Finding> explain_on_nodes(const Job& job, const Digest& node_facts, const Knowledge& knowledge,
                                      Judgement& judgement) {
  std::vector<Occurrence> occurrences = node_occurrences(node_facts, knowledge, &job);
  std::size_t most = occurrences.size();
  for (const Process& process : job.processes) most += process.events.size() + 1;
  reserve_large(occurrences, most);
  // Lines without a prefix may be given to several processes.
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<const Event*> seen(most, &memory);
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Process& process = job.processes[id];
    const Place place = job.place_of(id);
    const auto list = [&](const Event* event) {
      if (seen.insert(event).second) occurrences.push_back(occurrence_of(*event, place, knowledge, true));
    };
    std::ranges::for_each(process.events, list);
    if (process.fault) list(process.fault->event);
  }
  Explanation explanation = explain_faults(occurrences, focus_of(job, node_facts, judgement, knowledge));
  if (explanation.root && judgement.verdict.outcome == Outcome::kFailed)
    adopt_root(job, explanation, occurrences[*explanation.root], judgement);
  judgement.outside_job = std::move(explanation.outside_job);
  return std::move(explanation.findings);
}

std::vector<Finding> explain_without_job(const Digest& node_facts, const Knowledge& knowledge, Verdict& verdict) {
  const std::vector<Occurrence> occurrences = node_occurrences(node_facts, knowledge, nullptr);
  Explanation explanation = explain_faults(occurrences, {.knowledge = &knowledge});
  verdict = {.outcome = Outcome::kInconclusive};
  if (!explanation.root) {
    verdict.summary = {"No job shows in this input, and no fault.", "输入中没有作业，也没有故障。"};
    verdict.why = {"It holds no error, no step and no finish that faultline knows.",
                   "其中没有 faultline 认识的错误、训练步或结束标志。"};
    verdict.certainty = {"there is nothing to go on", "没有可用的信息"};
    verdict.advice = advice_for(Category::kRemote, {"the job's ranks", "作业各 rank"});
    return std::move(explanation.findings);
  }
  const Finding& worst = explanation.findings.front();
  lead_with(worst, explanation, verdict);
  verdict.culprits = worst.where;
  verdict.chain = explanation.chain.size() > 1 ? explanation.chain : std::vector<ChainStep>();
  verdict.summary = say("No job shows in this input. The worst fault is on {}: {}.",
                        "输入中没有作业。最严重的故障在{}：{}。", describe(worst.where), worst.summary);
  verdict.confidence = std::min(explanation.confidence, Confidence::kMedium);
  verdict.certainty = {"the fault is in the node's logs, but not whether it harmed a job",
                       "故障见于节点日志，但无法得知它是否影响了作业"};
  return std::move(explanation.findings);
}

}  // namespace faultline::analysis
