// What saved sweeps of the probe add to the report on a job.
#include <algorithm>

#include "base/strings.h"
#include "report/probe/findings.h"
#include "report/wording/words.h"

namespace faultline::wording {

Text name_sweep(const ProbeSweep& sweep) {
  if (!sweep.quote.time) return {"a probe", "一次探测"};
  return say("the probe of {} UTC", "{} UTC 的探测", format_time(*sweep.quote.time));
}

Finding finding_of(const Probed& probed, std::span<const Finding> others) {
  const ProbedFault& fault = *probed.fault;
  Finding finding = probe::finding_of(fault);
  finding.cleared = probed.cleared;
  finding.evidence = {probed.sweep->quote};
  finding.evidence[0].text = probed.sweep->quote.text.str() + ": " + finding.summary.en;
  for (const Finding& other : others) {
    const bool is_open = !other.cleared && other.role != Role::kHarmless && other.category == Category::kLinkDegraded;
    const std::optional<Time> when = other.began || other.evidence.empty() ? other.began : other.evidence[0].time;
    if (!is_open || fault.cause == ProbedCause::kBusyHost || !probed.concerns(other.where, when)) continue;
    const bool same_port = probed.is_on_a_port_of(other.where);
    finding.explanation += same_port ? say(" Its counters agree: {}", "其计数器与之吻合：{}", other.summary)
                                     : say(" On the same node, perhaps another port: {}",
                                           "同一节点上（可能是另一端口）：{}", other.summary);
    if (!other.evidence.empty()) finding.evidence.push_back(other.evidence[0]);
    if (same_port && fault.where.size() == 1 && fault.cause == ProbedCause::kPart)
      finding.confidence = Confidence::kHigh;
  }
  return finding;
}

void add_sweeps(const analysis::Backdrop& backdrop, Report& report) {
  const std::vector<ProbeSweep>& sweeps = backdrop.sweeps;
  if (sweeps.empty()) return;
  const std::size_t others = report.findings.size();
  for (const Probed& probed : backdrop.probed)
    report.findings.push_back(finding_of(probed, std::span(report.findings).first(others)));
  // What the newest sweep found in order is worth knowing too.
  const ProbeSweep& sweep = *std::ranges::max_element(sweeps, {}, [](const ProbeSweep& one) { return one.quote.time; });
  std::vector<Text>& notes = report.coverage.notes;
  if (const std::vector<std::string> sound = hosts_acquitted(sweep, report.verdict.culprits); !sound.empty()) {
    notes.push_back(say("In {0}, the ports of {1} did as well as their peers'.", "在{0}中，{1} 的端口与同类相当。",
                        name_sweep(sweep), join(sound, ", ")));
  } else if (sweep.faults.empty()) {
    notes.push_back(say("In {0}, no link among {1} hosts was worse than its peers.",
                        "在{0}中，{1} 台主机之间没有差于同类的链路。", name_sweep(sweep), sweep.hosts.size()));
  }
}

}  // namespace faultline::wording
