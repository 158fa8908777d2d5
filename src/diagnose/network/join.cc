#include "diagnose/network/join.h"

#include <algorithm>
#include <set>

#include "base/hosts.h"
#include "base/strings.h"
#include "report/probe/findings.h"

namespace faultline::probe {
namespace {

constexpr Duration kStale = 7 * kDay;

std::set<std::string> machines_of(std::span<const Place> places) {
  std::set<std::string> names;
  for (const Place& place : places) {
    names.insert({host_key(place.node), host_key(place.host)});
    for (const LinkEnd& end : place.ends) names.insert(host_key(end.node));
  }
  names.erase("");
  return names;
}

bool share_machine(std::span<const Place> one, std::span<const Place> other) {
  const std::set<std::string> names = machines_of(one);
  return std::ranges::any_of(machines_of(other), [&](const std::string& name) { return names.contains(name); });
}

bool share_port(std::span<const Place> one, std::span<const Place> other) {
  const auto ports_of = [](std::span<const Place> places) {
    std::set<LinkEnd> ends;
    for (const Place& place : places) {
      for (const LinkEnd& end : place.ends) {
        if (end.port.empty()) continue;
        ends.insert({host_key(end.node), end.switch_name, end.port});
        if (!end.node.empty() && !place.host.empty()) ends.insert({host_key(place.host), "", end.port});
      }
    }
    return ends;
  };
  const std::set<LinkEnd> ends = ports_of(one);
  return std::ranges::any_of(ports_of(other), [&](const LinkEnd& end) { return ends.contains(end); });
}

Text sweep_name(const ProbeSweep& sweep) {
  if (!sweep.quote.time) return {"a probe", "一次探测"};
  return say("the probe of {} UTC", "{} UTC 的探测", format_time(*sweep.quote.time));
}

bool is_stale(const ProbeSweep& sweep, const Finding& finding) {
  const std::optional<Time> when = finding.began || finding.evidence.empty() ? finding.began : finding.evidence[0].time;
  return when && has_year(*when) && sweep.quote.time && std::abs(*when - *sweep.quote.time) > kStale;
}

bool is_open(const Finding& finding) { return !finding.cleared && finding.role != Role::kHarmless; }

class Joiner {
 public:
  explicit Joiner(Report& report) : report_(report), others_(report.findings.size()) {}

  // The newest first.
  void add(const ProbeSweep& sweep) {
    for (const ProbedFault& fault : sweep.faults) {
      if (fault.where.empty() || !seen_.insert(describe(fault.where).en + name_of(fault.metric).data()).second)
        continue;
      Finding finding = finding_of(fault);
      finding.evidence = {sweep.quote};
      finding.evidence[0].text = finding.evidence[0].text.str() + ": " + finding.summary.en;
      finding.cleared = was_looked_at_again(sweep, fault);
      if (!finding.cleared) weigh(sweep, fault, finding);
      report_.findings.push_back(std::move(finding));
    }
    if (later_.empty()) acquit(sweep);
    later_.push_back(&sweep);
  }

 private:
  [[nodiscard]] std::span<const Finding> others() const { return std::span(report_.findings).first(others_); }

  [[nodiscard]] bool was_looked_at_again(const ProbeSweep& sweep, const ProbedFault& fault) const {
    std::vector<std::string> needed;
    for (const Place& place : fault.where) {
      if (!place.node.empty()) needed.push_back(place.node);
    }
    if (needed.empty()) needed = sweep.hosts;
    return std::ranges::any_of(later_, [&](const ProbeSweep* later) {
      const std::set<std::string> hosts(later->hosts.begin(), later->hosts.end());
      return later->transport == sweep.transport && std::ranges::count(later->metrics, fault.metric) > 0 &&
             std::ranges::all_of(needed, [&](const std::string& host) { return hosts.contains(host); });
    });
  }

  void weigh(const ProbeSweep& sweep, const ProbedFault& fault, Finding& finding) {
    const Finding* straggler = nullptr;
    for (const Finding& other : others()) {
      if (!is_open(other) || is_stale(sweep, other)) continue;
      const bool same_port = share_port(other.where, finding.where);
      if (!same_port && !share_machine(other.where, finding.where)) continue;
      if (other.category == Category::kStraggler) straggler = &other;
      if (other.category != Category::kLinkDegraded || fault.cause == ProbedCause::kBusyHost) continue;
      finding.explanation += same_port ? say(" Its counters agree: {}", "其计数器与之吻合：{}", other.summary)
                                       : say(" On the same node, perhaps another port: {}",
                                             "同一节点上（可能是另一端口）：{}", other.summary);
      if (!other.evidence.empty()) finding.evidence.push_back(other.evidence[0]);
      if (same_port && fault.where.size() == 1 && fault.cause == ProbedCause::kPart)
        finding.confidence = Confidence::kHigh;
    }

    Verdict& verdict = report_.verdict;
    const bool concerns_culprit =
        share_port(verdict.culprits, finding.where) || share_machine(verdict.culprits, finding.where);
    const bool blames = fault.cause != ProbedCause::kPath;
    const Text found = say("{} found: {}", "{}发现：{}", sweep_name(sweep), finding.summary);
    if (report_.jobs.empty() && verdict.culprits.empty() && verdict.outcome != Outcome::kFailed && !leads_) {
      leads_ = true;
      verdict = {.outcome = Outcome::kDegraded,
                 .category = finding.category,
                 .confidence = finding.confidence,
                 .summary = finding.summary,
                 .why = finding.explanation,
                 .certainty = say("from {}", "依据{}", sweep_name(sweep)),
                 .advice = finding.advice};
    } else if (straggler != nullptr && concerns_culprit && blames && verdict.category == Category::kStraggler) {
      verdict.category = finding.category;
      verdict.confidence = std::min(finding.confidence, Confidence::kMedium);
      verdict.why = say("On the straggler's node, {}", "在慢节点上，{}", found);
      verdict.certainty = {"the job's timers and the probe point at the same node, but were taken at different times",
                           "作业计时与探测指向同一节点，但两者的采集时间不同"};
      verdict.advice.insert(verdict.advice.begin(), finding.advice.front());
    } else if (!leads_) {
      const bool about_network = verdict.category == Category::kNetwork ||
                                 verdict.category == Category::kLinkDegraded ||
                                 verdict.category == Category::kCongestion;
      if (!concerns_culprit || !(about_network || verdict.category == finding.category)) return;
      verdict.why += say(" Besides, {}", "此外，{}", found);
      verdict.evidence.push_back(finding.evidence[0]);
      return;
    }
    verdict.evidence.insert(verdict.evidence.end(), finding.evidence.begin(), finding.evidence.end());
    for (const Place& place : finding.where) {
      if (blames && std::ranges::count(verdict.culprits, place) == 0) verdict.culprits.push_back(place);
    }
  }

  // What the newest sweep found in order is worth knowing too.
  void acquit(const ProbeSweep& sweep) {
    Verdict& verdict = report_.verdict;
    if (!sweep.faults.empty() && leads_) return;
    const std::set<std::string> blamed = machines_of(verdict.culprits);
    std::set<std::string> faulty;
    for (const ProbedFault& fault : sweep.faults) faulty.merge(machines_of(fault.where));
    std::vector<std::string> sound;
    for (const std::string& host : sweep.hosts) {
      if (blamed.contains(host_key(host)) && !faulty.contains(host_key(host))) sound.push_back(host);
    }
    if (!sound.empty()) {
      report_.coverage.notes.push_back(say("In {0}, the ports of {1} did as well as their peers'.",
                                           "在{0}中，{1} 的端口与同类相当。", sweep_name(sweep), join(sound, ", ")));
    } else if (sweep.faults.empty()) {
      report_.coverage.notes.push_back(say("In {0}, no link among {1} hosts was worse than its peers.",
                                           "在{0}中，{1} 台主机之间没有差于同类的链路。", sweep_name(sweep),
                                           sweep.hosts.size()));
    }
  }

  Report& report_;
  std::size_t others_;  // findings that were there before
  std::vector<const ProbeSweep*> later_;
  std::set<std::string> seen_;
  bool leads_ = false;
};

}  // namespace

void join_sweeps(std::span<const ProbeSweep> sweeps, Report& report) {
  std::vector<const ProbeSweep*> newest_first;
  for (const ProbeSweep& sweep : sweeps) newest_first.push_back(&sweep);
  std::ranges::stable_sort(newest_first, std::greater(), [](const ProbeSweep* sweep) { return sweep->quote.time; });
  const auto job = std::ranges::find_if(
      report.jobs, [&](const JobVerdict& one) { return one.verdict.summary == report.verdict.summary; });
  Joiner joiner(report);
  for (const ProbeSweep* sweep : newest_first) joiner.add(*sweep);
  if (!sweeps.empty() && job != report.jobs.end()) job->verdict = report.verdict;
}

}  // namespace faultline::probe
