#include <algorithm>

#include "base/strings.h"
#include "report/wording/wording.h"
#include "report/wording/words.h"

namespace faultline {
namespace {

using namespace analysis;
using namespace wording;

Text sentence(Text text) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const bool is_name = text.en.size() > 1 && is_letter(text.en[1]) && !is_small(text.en[1]);  // "vLLM"
  if (!text.en.empty() && is_small(text.en[0]) && !is_name) text.en[0] = static_cast<char>(text.en[0] - 'a' + 'A');
  return text + Text{".", "。"};
}

Text summary_of(const Decision& decision, const Text& deed) {
  const Story& story = decision.story;
  if (!story.instance.empty()) {
    return say("This instance lost its link to {}, which failed by itself.",
               "本实例与 {} 的链路中断，而后者自身发生了故障。", story.instance);
  }
  if (decision.outcome == Outcome::kInconclusive && story.kind == Kind::kUnknownError)
    return say("The logs do not show how the job ended, but end in an error: {}",
               "日志无法说明作业是如何结束的，但以一条错误结尾：{}", deed);
  if (decision.culprits.empty()) {
    const bool is_shared = story.event != nullptr && story.at.size() > 1;
    return sentence(is_shared ? say("{} processes alike: {}", "{} 个进程均出现：{}", story.at.size(), deed) : deed);
  }
  const std::size_t victims = decision.victims.size();
  Text text = say("{}: {}", "{}：{}", describe(decision.culprits), deed);
  if (victims > 0) {
    text += say(victims == 1 ? "; 1 other rank is only a victim" : "; {} other ranks are only victims",
                "；其他 {} 个 rank 只是受害者", victims);
  }
  return sentence(text);
}

void mention_absent_nodes(const Story& story, const Collection& seen, Verdict& verdict,
                          std::vector<const Quote*>& evidence) {
  if (seen.absent.empty() || story.kind == Kind::kAbsentNode) return;
  std::vector<Place> all;
  for (const auto& [node, absent] : seen.absent) {
    all.push_back({.node = node});
    const bool is_blamed = std::ranges::count(verdict.culprits, node, &Place::node) > 0;
    if (is_blamed && story.event == nullptr && absent.how != Absence::kNotAsked)
      evidence.insert(evidence.begin(), &absent.quote);
  }
  const Words words = words_of(seen.absent.begin()->second.how);
  verdict.advice.insert(story.is_placed_by_absence ? verdict.advice.begin() : verdict.advice.end(),
                        say("{}: {}", "{}：{}", all.front().node, words.advice.front()));
  verdict.summary +=
      story.is_placed_by_absence
          ? say(" That address is taken to be node {}: {}.", "推断该地址即节点 {}：{}。", all.front().node, words.deed)
          : say(" No logs came from {}.", "未能取得{} 的日志。", name_nodes_briefly(all));
}

void mention_other_sources(const Situation& s, const Story& story, Verdict& verdict) {
  if (const Explanation& explanation = *story.explanation;
      explanation.tie == Tie::kCircumstantial && verdict.outcome == Outcome::kFailed) {
    const Finding& finding = explanation.findings.front();
    verdict.advice.push_back(say("{} also logged a fault that can stop a job, though nothing ties it to this one: {}.",
                                 "{} 还记录了一个足以中断作业的故障，但没有证据表明它与本次失败有关：{}。",
                                 describe(finding.where), finding.summary));
  }
  if (story.probed == nullptr) return;
  const Finding finding = finding_of(*story.probed, s.performance.findings);
  std::ranges::copy(finding.evidence, std::back_inserter(verdict.evidence));
  if (story.kind == Kind::kProbed) return;
  const Text found = say("{} found: {}", "{}发现：{}", name_sweep(*story.probed->sweep), finding.summary);
  if (story.doubts.contains(Doubt::kProbedAtAnotherTime)) {
    verdict.why = say("On the straggler's node, {}", "在慢节点上，{}", found);
    verdict.advice.insert(verdict.advice.begin(), finding.advice.front());
  } else {
    verdict.why += say(" Besides, {}", "此外，{}", found);
  }
}

// The node's chain goes before what the job saw of it.
void lead_with(const Explanation& explanation, std::vector<ChainStep>& chain, std::vector<const Quote*>& evidence) {
  std::vector<const Quote*> first;
  for (const ChainStep& step : explanation.chain) first.push_back(&*step.evidence);
  for (const Quote& quote : explanation.findings.front().evidence) first.push_back(&quote);
  evidence.insert(evidence.begin(), first.begin(), first.end());
  std::erase_if(chain, [&](const ChainStep& step) {
    return std::ranges::count(explanation.chain, step.evidence, &ChainStep::evidence) > 0;
  });
  if (!chain.empty() || explanation.chain.size() > 1)
    chain.insert(chain.begin(), explanation.chain.begin(), explanation.chain.end());
}

std::vector<Quote> each_once(const std::vector<const Quote*>& quotes) {
  std::vector<Quote> kept;
  for (const Quote* quote : quotes) {
    const auto is_same = [&](const Quote& other) { return other.text == quote->text && other.file == quote->file; };
    if (kept.size() < kMostVerdictEvidence && std::ranges::none_of(kept, is_same)) kept.push_back(*quote);
  }
  return kept;
}

}  // namespace

Verdict verdict_of(const Decision& decision) {
  const Situation& s = *decision.situation;
  const Story& story = decision.story;
  const Words words = words_of(s, story);
  Verdict verdict{.outcome = decision.outcome,
                  .phase = decision.phase,
                  .category = decision.category,
                  .confidence = decision.confidence,
                  .summary = words.summary.empty() ? summary_of(decision, words.deed) : words.summary,
                  .why = words.why,
                  .certainty = certainty_of(decision),
                  .culprits = decision.culprits,
                  .victims = s.job.places_of(decision.victims),
                  .advice = words.advice};
  std::vector<const Quote*> evidence = story.rests_on;
  if (decision.rival && !decision.rival->rests_on.empty()) evidence.push_back(decision.rival->rests_on.front());
  verdict.chain = chain_of(decision, words.deed, evidence);
  if (story.is_led_by_node || story.kind == Kind::kNodeFault)
    lead_with(story.is_led_by_node ? *story.explanation : s.backdrop.worst_of_nodes, verdict.chain, evidence);
  if (s.run.is_last) mention_absent_nodes(story, s.backdrop.collection, verdict, evidence);
  verdict.evidence = each_once(evidence);
  mention_other_sources(s, story, verdict);
  if (story.kind == Kind::kMeasured) {
    verdict.victims = s.performance.verdict->victims;
    verdict.chain = s.performance.verdict->chain;
    verdict.picture = s.performance.verdict->picture;
  } else if (!s.job.processes.empty()) {
    verdict.picture = std::make_shared<const RunPicture>(picture_of(decision, words.deed, verdict.evidence));
  }
  s.backdrop.collection.name_hosts(verdict.victims);
  return verdict;
}

}  // namespace faultline
