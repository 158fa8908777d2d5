#include "diagnose/nodes/instance_links.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "diagnose/causes/explain.h"
#include "model/attribute_keys.h"
#include "model/state_keys.h"
#include "read/nodes/serving.h"

namespace faultline {
namespace {

constexpr std::size_t kMostQuotes = 6;

bool is_of_instance(const JobVerdict& job, const std::string& instance) { return job.name == "job " + instance; }

bool failed_by_itself(const Verdict& verdict) {
  return verdict.outcome == Outcome::kFailed && verdict.category && verdict.category != Category::kRemote &&
         verdict.category != Category::kUnknown;
}

Verdict blame_instance(const Verdict& own, const std::string& instance, const Verdict& theirs) {
  Verdict verdict = theirs;
  verdict.summary = say("This instance lost its link to {}, which failed by itself.",
                        "本实例与 {} 的链路中断，而后者自身发生了故障。", instance);
  verdict.confidence = std::min(theirs.confidence, Confidence::kMedium);
  verdict.evidence.insert(verdict.evidence.end(), own.evidence.begin(), own.evidence.end());
  return verdict;
}

}  // namespace

InstanceLinks::InstanceLinks(const Digest& digest) {
  if (!shows_serving(digest)) return;
  using FileKey = std::pair<std::string_view, std::string_view>;
  using ProcessKey = std::pair<std::string_view, std::optional<int>>;
  std::map<FileKey, std::string_view> instance_of;
  std::map<ProcessKey, std::optional<int>> device_of;
  for (const Attribute& one : digest.attributes) {
    if (one.key == attribute::kJobId) instance_of[{one.quote.node, one.quote.file}] = one.value;
    if (one.key == attribute::kPhysicalDevice) device_of[{one.quote.node, one.who.pid}] = to_int(one.value);
  }
  std::map<ProcessKey, const End*> end_of;
  for (const Attribute& one : digest.attributes) {
    const bool of_process = one.key == attribute::kDeviceAddress;
    if (!of_process && (one.key != state::kAddress || ends_.contains(one.value))) continue;
    const ProcessKey process(one.quote.node, one.who.pid);
    End& end = ends_[one.value] = {{.kind = PlaceKind::kDevice,
                                    .node = one.quote.node.str(),
                                    .device = of_process ? device_of[process] : one.who.device},
                                   std::string(instance_of[{one.quote.node, one.quote.file}])};
    if (of_process) end_of[process] = &end;
  }
  std::map<std::pair<FileKey, std::int64_t>, const Event*> event_at;
  for (const Event& event : digest.events)
    event_at.try_emplace({{event.quote.node, event.quote.file}, event.quote.line}, &event);
  for (const Accusation& one : digest.accusations) {
    if (one.charge != Charge::kUnreachable || one.subjects.size() != 1) continue;
    const End* near = end_of[{one.quote.node, one.who.pid}];
    const auto far = ends_.find(one.subjects[0].address);
    if (near == nullptr || far == ends_.end()) continue;
    const Event* event = event_at[{{one.quote.node, one.quote.file}, one.quote.line}];
    failures_.push_back({event != nullptr ? *event : Event{.who = one.who, .quote = one.quote}, near, &far->second});
  }
}

// The one end that several failed links share, over all instances; else both ends of this instance's.
std::vector<Place> InstanceLinks::ends_to_blame(const std::vector<const Failure*>& own) const {
  std::vector<Place> places;
  for (const End* end : {own[0]->near, own[0]->far}) {
    const auto touches = [&](const Failure& failure) { return failure.near == end || failure.far == end; };
    if (std::ranges::all_of(failures_, touches)) places.push_back(end->place);
  }
  if (!places.empty()) return places;
  std::set<const End*> seen;
  for (const Failure* failure : own) {
    for (const End* end : {failure->near, failure->far}) {
      if (seen.insert(end).second) places.push_back(end->place);
    }
  }
  return places;
}

Verdict InstanceLinks::blame_network(const std::vector<const Failure*>& own, const Digest& node_facts,
                                     const Knowledge& knowledge) const {
  const Event& first = own[0]->event;
  const Meaning meaning = knowledge.meaning(first.rule, first.captures).value_or(Meaning());
  Verdict verdict{
      .outcome = Outcome::kFailed,
      .category = Category::kNetwork,
      .why = {"Neither instance logged a fault of its own, which leaves the ports, cables and switches between them.",
              "两个实例都没有记录自身的故障，因此问题在它们之间的网口、线缆或交换机上。"},
      .certainty = {"the far instance may also have stopped without a word",
                    "对端实例也可能是在没有留下日志的情况下停止的"},
      .culprits = ends_to_blame(own),
      .advice = meaning.advice};
  verdict.confidence = Confidence::kMedium;
  verdict.summary = say("A link between inference instances failed, at {}.", "推理实例之间的链路发生故障，涉及{}。",
                        describe(verdict.culprits));

  // The instances of one service are taken to keep the same time.
  Focus focus{.has_job = true, .culprits = verdict.culprits, .own_fault = &first, .knowledge = &knowledge};
  for (const End* end : {own[0]->near, own[0]->far}) focus.nodes[end->place.node] = {.job_stopped = first.quote.time};
  std::vector<Occurrence> occurrences = {
      {&first, knowledge.unfilled_meaning(first.rule, first.captures), own[0]->near->place, first.quote.time, true}};
  for (const Event& event : node_facts.events) {
    if (!focus.nodes.contains(event.quote.node.str())) continue;
    occurrences.push_back({&event,
                           knowledge.unfilled_meaning(event.rule, event.captures),
                           {.node = event.quote.node.str(), .device = event.who.device},
                           event.quote.time});
  }
  if (const Explanation explanation = explain_faults(occurrences, focus); explanation.root.value_or(0) != 0) {
    const Finding& root = explanation.findings.front();
    verdict.category = root.category;
    verdict.why = say("{}. {}", "{}。{}", root.summary, root.explanation);
    verdict.certainty = {"the node's own log holds a fault at that end and time",
                         "节点自身的日志里有一个故障，位置和时间都相符"};
    verdict.culprits = explanation.chain.front().where;
    verdict.chain = explanation.chain;
    verdict.evidence = {root.evidence.front()};
    verdict.advice = root.advice;
  }
  for (std::size_t i = 0; i < own.size() && i < kMostQuotes; ++i) verdict.evidence.push_back(own[i]->event.quote);
  return verdict;
}

void InstanceLinks::revise(Report& report, const Digest& node_facts, const Knowledge& knowledge) const {
  if (failures_.empty()) return;
  std::map<std::string, Verdict> failed_instances;
  for (const JobVerdict& job : report.jobs) {
    failed_instances.erase(job.name);  // only its last attempt counts
    if (failed_by_itself(job.verdict)) failed_instances[job.name] = job.verdict;
  }
  const auto is_known = [&](const Place& place) { return ends_.contains(place.address); };
  for (JobVerdict& job : report.jobs) {
    std::vector<const Failure*> own;
    for (const Failure& failure : failures_) {
      if (failure.near->instance.empty() || is_of_instance(job, failure.near->instance)) own.push_back(&failure);
    }
    if (own.empty() || job.verdict.category != Category::kRemote ||
        !std::ranges::all_of(job.verdict.culprits, is_known))
      continue;
    const auto peer = failed_instances.find("job " + own[0]->far->instance);
    const bool leads = report.leading_job == static_cast<std::size_t>(&job - report.jobs.data());
    job.verdict = peer != failed_instances.end() ? blame_instance(job.verdict, own[0]->far->instance, peer->second)
                                                 : blame_network(own, node_facts, knowledge);
    if (!leads) continue;
    report.verdict = job.verdict;
    std::erase_if(report.coverage.missing, [&](const Missing& missing) {
      return !missing.where.empty() && std::ranges::all_of(missing.where, is_known);
    });
  }
}

}  // namespace faultline
