#include <algorithm>
#include <map>
#include <set>

#include "ascend_fd/fault_label.h"
#include "ascend_fd/sections.h"
#include "ascend_fd/site_rules.h"
#include "base/strings.h"
#include "read/ascend_fd/catalogue_codes.h"
#include "read/ascend_fd/cleaned.h"

namespace faultline::ascend_fd {
namespace {

constexpr std::size_t kMostDevicesOfASymptom = 16;

struct PlacedEvent {
  const Event* event = nullptr;
  Place place;
};

class FaultList {
 public:
  FaultList(const Judged& judged, const Knowledge& knowledge, const Json::Object& entities)
      : judged_(judged), knowledge_(knowledge), entities_(entities) {
    for (const Event& event : judged.node_facts.events) {
      const std::string node = event.quote.node.empty() ? event.who.host : event.quote.node.str();
      events_[event.rule].push_back({&event, {.node = node, .device = event.who.device}});
    }
    for (analysis::ProcessId id = 0; judged.run != nullptr && id < judged.run->job.processes.size(); ++id) {
      const analysis::Process& process = judged.run->job.processes[id];
      const Place place = judged.run->job.place_of(id);
      for (const Event* event : process.events) events_[event->rule].push_back({event, place});
      if (process.fault) events_[process.fault->event->rule].push_back({process.fault->event, place});
    }
  }

  // Findings that have one code are one fault, in the words of the first.
  void add(const Finding& finding) {
    const Event* lead = finding.evidence.empty() ? nullptr : event_at(finding.id, finding.evidence.front());
    const FaultLabel label = label_of(finding, lead);
    auto fault = std::ranges::find(faults_, label.code, [](const Listed& one) { return one.label.code; });
    if (fault != faults_.end() && finding.id == kForeignEventRule) return;
    if (fault == faults_.end()) fault = faults_.insert(fault, {.label = label, .finding = &finding});

    const std::size_t earlier = fault->sources.size();
    const bool is_custom = !entity_of(finding.id).is_null();
    for (const auto& [name, event] : events_of(finding, lead)) {
      if (finding.role == Role::kSymptom && fault->sources.size() >= kMostDevicesOfASymptom) break;
      if (!fault->add_source(name)) continue;
      fault->events.emplace_back(name, Json().push(to_event(*event.event, event.place, label.code, is_custom)));
    }
    for (const Place& place : lead == nullptr ? std::span(finding.where) : std::span<const Place>())
      fault->add_source(place.device ? device_name(place, judged_) : place.node);
    if (!finding.chain.empty() && fault->sources.size() > earlier)
      fault->chains.emplace_back(
          Json::Object{{"worker", Json().push(fault->sources[earlier])}, {"chains", chain_of(finding)}});
  }

  // While the findings that were added live.
  [[nodiscard]] Json::Array all() const {
    Json::Array all;
    for (const Listed& one : faults_) {
      const FaultLabel& label = one.label;
      Json& fault = all.emplace_back(
          Json::Object{{"code", label.code}, {"component", label.component}, {"module", label.module}});
      const Json& own = entity_of(one.finding->id)["attribute"];
      own.is_null() ? add_wording(fault, *one.finding, judged_.language) : add_own_wording(fault, own);
      fault.add("class", label.kind)
          .add("event_attr", one.events)
          .add("fault_source", one.sources)
          .add("fault_chains", one.chains);
    }
    return all;
  }

 private:
  struct Listed {
    FaultLabel label;
    const Finding* finding = nullptr;
    Json::Object events;
    Json::Array sources;
    Json::Array chains;
    std::set<std::string> seen;

    bool add_source(const std::string& name) {
      if (!seen.insert(name).second) return false;
      sources.emplace_back(name);
      return true;
    }
  };

  [[nodiscard]] const Json& entity_of(const std::string& rule_id) const {
    const Rule* rule = knowledge_.find(rule_id);
    return entities_[rule != nullptr ? entity_code_of(*rule) : ""];
  }

  [[nodiscard]] const Event* event_at(const std::string& rule, const Quote& quote) {
    for (const PlacedEvent& one : events_[rule]) {
      if (one.event->quote == quote || one.event->last == quote) return one.event;
    }
    return nullptr;
  }

  [[nodiscard]] FaultLabel label_of(const Finding& finding, const Event* event) const {
    return fault_label(finding, event, knowledge_, entity_of(finding.id));
  }

  void add_own_wording(Json& fault, const Json& attributes) const {
    const auto lines = [](const Json& value) { return value.items().empty() ? Json().push(value) : value; };
    const auto either = [&](std::string_view key) -> const Json& {
      const Json& wanted = attributes[in_language(key, judged_.language)];
      const Language other = judged_.language == Language::kChinese ? Language::kEnglish : Language::kChinese;
      return wanted.is_null() ? attributes[in_language(key, other)] : wanted;
    };
    std::vector<std::string> description;
    const Json given = lines(either("description"));
    for (const Json& line : given.items()) description.emplace_back(line.string());
    fault.add(in_language("cause", judged_.language), either("cause"))
        .add(in_language("description", judged_.language), join(description, "\n"))
        .add(in_language("suggestion", judged_.language), lines(either("suggestion")));
    for (const char* key : {"error_case", "fixed_case"}) {
      if (!attributes[key].is_null()) fault.add(key, lines(attributes[key]));
    }
  }

  // With the names of their devices, `lead` first.
  [[nodiscard]] std::vector<std::pair<std::string, PlacedEvent>> events_of(const Finding& finding, const Event* lead) {
    if (lead == nullptr) return {};
    std::set<std::pair<std::string_view, std::optional<int>>> places;
    for (const Place& place : finding.where) places.emplace(place.node, place.device);
    std::vector<PlacedEvent> alike = events_[lead->rule];
    std::ranges::stable_partition(alike, [&](const PlacedEvent& one) { return one.event == lead; });
    std::vector<std::pair<std::string, PlacedEvent>> named;
    for (PlacedEvent& one : alike) {
      // A bus id in the line may have told the device.
      if (one.event == lead && finding.where.size() == 1 && !one.place.device)
        one.place.device = finding.where[0].device;
      const Place& place = one.place;
      const bool is_member = !one.event->cleared && captured_code(one.event) == captured_code(lead) &&

                             places.contains({place.node, place.device});
      if (one.event != lead && !is_member) continue;
      const bool of_node = one.event->source > Source::kService && !place.device && !place.node.empty();
      named.emplace_back(of_node ? place.node : device_name(place, judged_), one);
    }
    return named;
  }

  [[nodiscard]] Json to_event(const Event& event, const Place& place, const std::string& code, bool is_custom) {
    const auto time_of = [](const Quote& quote) {
      return quote.time ? stamp_of(*quote.time - quote.shift * kMinute, ' ') : "";
    };
    Json::Array occurrences = {Json::Array{time_of(event.quote), event.quote.text}};
    if (event.last) occurrences.emplace_back(Json::Array{time_of(*event.last), event.last->text});
    return Json::Object{{"event_code", code},
                        {"key_info", event.quote.text},
                        {"is_custom_event", is_custom},
                        {"source_device", place.device ? std::to_string(*place.device) : "Unknown"},
                        {"source_file", base_name(event.quote.file)},
                        {"occur_time", time_of(event.quote)},
                        {"type", log_kind_of(event)},
                        {"occurrence", std::move(occurrences)},
                        {"event_id", fmt::format("key{}", ++events_written_)}};
  }

  [[nodiscard]] std::string chain_of(const Finding& finding) {
    std::vector<std::string> steps;
    for (const ChainStep& step : finding.chain) {
      const Event* event = step.evidence ? event_at(step.id, *step.evidence) : nullptr;
      steps.push_back(fmt::format("{}({})", label_of({.id = step.id}, event).code, step.summary.in(judged_.language)));
    }
    return join(steps, "-> ");
  }

  const Judged& judged_;
  const Knowledge& knowledge_;
  Json entities_;
  std::map<std::string, std::vector<PlacedEvent>> events_;  // by rule
  std::vector<Listed> faults_;
  int events_written_ = 0;
};

// As in ascend-fd, what follows from another fault shows only in that one's chain, or if there is nothing else.
std::vector<const Finding*> findings_to_list(const Judged& judged) {
  std::vector<const Finding*> standing;
  std::vector<const ChainStep*> effects;
  for (const Finding& finding : judged.findings) {
    if (finding.role == Role::kHarmless || finding.cleared || finding.id == "unknown-error") continue;
    // A script that drains nodes must not meet last week's fault here.
    if (is_about_speed(finding) || finding.outside_job) continue;
    standing.push_back(&finding);
    for (std::size_t i = 1; i < finding.chain.size(); ++i) effects.push_back(&finding.chain[i]);
  }
  std::vector<const Finding*> causes;
  std::vector<const Finding*> symptoms;
  for (const Finding* finding : standing) {
    const auto is_it = [&](const ChainStep* step) { return step->id == finding->id && step->where == finding->where; };
    if (finding == standing.front() || !finding->chain.empty() || std::ranges::none_of(effects, is_it))
      (finding->role == Role::kCause ? causes : symptoms).push_back(finding);
  }
  std::ranges::stable_partition(symptoms, [](const Finding* one) { return one->id.starts_with("hccl."); });
  const bool only_doubts =
      std::ranges::all_of(causes, [](const Finding* one) { return one->confidence == Confidence::kLow; });
  if (only_doubts && judged.verdict.outcome != Outcome::kHealthy)
    causes.insert(causes.end(), symptoms.begin(), symptoms.end());
  return causes;
}

Json::Object versions_of(const Digest& facts) {
  Json::Object versions;
  for (const auto& [key, component] : kVersionKeys) {
    const std::string wanted = fmt::format("version.{}", component);
    std::map<std::string_view, int> counts;
    for (const Attribute& attribute : facts.attributes) {
      if (attribute.key == wanted && !attribute.value.empty()) ++counts[attribute.value];
    }
    const auto commonest = std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
    if (commonest != counts.end()) versions.emplace_back(key, commonest->first);
  }
  return versions;
}

std::string note_on(const Judged& judged, const std::vector<const Finding*>& listed, const Coverage& coverage) {
  constexpr std::size_t kMostSkipped = 10;
  std::vector<Text> notes;
  if (std::ranges::count(listed, Role::kSymptom, &Finding::role) > 0) {
    notes.push_back(say(
        "For lack of a clear cause, symptoms are listed, each with up to {} devices. Those may be only victims.",
        "因未发现明确的根因故障，列出了超时等现象，每项最多 {} 张卡；这些卡可能只是受害者。", kMostDevicesOfASymptom));
  }
  notes.insert(notes.end(), coverage.notes.begin(), coverage.notes.end());
  if (const auto outside = std::ranges::count(judged.findings, true, &Finding::outside_job); outside > 0) {
    notes.push_back(say("{} findings from before or after the job are left out; `faultline diagnose` lists them.",
                        "另有 {} 项发现位于作业之前或之后，未列出；可用 `faultline diagnose` 查看。", outside));
  }
  for (const Missing& missing : coverage.missing) notes.push_back(say("Missing: {}", "缺少：{}", missing.what));
  for (const Skipped& one : std::span(coverage.skipped).first(std::min(coverage.skipped.size(), kMostSkipped)))
    notes.push_back(say("Not read: {}: {}", "未读取：{}：{}", one.file, one.reason));
  if (coverage.skipped.size() > kMostSkipped)
    notes.push_back(say("Not read: {} more files", "未读取：另有 {} 个文件", coverage.skipped.size() - kMostSkipped));
  std::vector<std::string> lines;
  for (const Text& note : notes) lines.push_back(note.in(judged.language));
  return join(lines, "\n");
}

}  // namespace

Json knowledge_graph(const Judged& judged, const Coverage& coverage, const Knowledge& knowledge,
                     const Json::Object& entities) {
  FaultList list(judged, knowledge, entities);
  const Finding none{.id = std::string(kNoFaultCode),
                     .summary = {"No known fault was found", "未发现已知故障"},
                     .explanation = judged.verdict.summary,
                     .advice = judged.verdict.advice};
  const std::vector<const Finding*> findings = findings_to_list(judged);
  for (const Finding* finding : findings) list.add(*finding);
  if (findings.empty()) list.add(none);
  return Json::Object{{"analyze_success", true},
                      {"version_info", versions_of(judged.node_facts)},
                      {"note", note_on(judged, findings, coverage)},
                      {"fault", list.all()}};
}

}  // namespace faultline::ascend_fd
