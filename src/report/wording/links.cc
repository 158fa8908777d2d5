#include "report/wording/links.h"

#include <algorithm>
#include <set>

#include "fabric/report/fabric_report.h"
#include "fabric/report/findings.h"
#include "fabric/report/rail_grid.h"
#include "fabric/report/wording.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kMostLinksShown = 16;

bool is_about_network(const Verdict& verdict) {
  return verdict.category == Category::kNetwork || verdict.category == Category::kLinkDegraded ||
         verdict.category == Category::kCongestion;
}

Text state_of(const Survey& survey, const HostLink& link, const SuspectLink* suspect) {
  if (suspect != nullptr) {
    return describe_reasons(survey.topology, *suspect) +
           (suspect->tense >= Tense::kHistory ? Text{" (history)", "（历史累计）"} : Text{});
  }
  const bool measured = survey.health_of(link.adapter_port) != nullptr || survey.health_of(link.switch_port) != nullptr;
  return measured ? Text{"its counters show nothing unusual", "计数器没有异常"}
                  : Text{"the dumps have no counters for it", "导出文件中没有它的计数器"};
}

std::vector<HostLink> explain(const JobFabric& fabric, Verdict& verdict) {
  if (!is_about_network(verdict)) return {};
  const Topology& topology = fabric.survey().topology;
  std::vector<HostLink> all;
  std::set<PortId> seen;
  for (Place& culprit : verdict.culprits) {
    const std::vector<HostLink> links = fabric.links_of(culprit, verdict.evidence);
    const bool lacks_switch = std::ranges::all_of(culprit.ends, &std::string::empty, &LinkEnd::switch_name);
    if (culprit.kind == PlaceKind::kLink && links.size() == 1 && culprit.ends.size() < 2 && lacks_switch) {
      const std::vector<LinkEnd> ends = place_of_link(topology, links[0].adapter_port).ends;
      if (culprit.ends.empty()) culprit.ends.push_back(ends[0]);
      culprit.ends.push_back(ends[1]);
    }
    std::ranges::copy_if(links, std::back_inserter(all),
                         [&](const HostLink& link) { return seen.insert(link.adapter_port).second; });
  }
  const auto sick =
      std::ranges::find_if(all, [&](const HostLink& link) { return fabric.suspect_at(link.adapter_port); });
  if (sick == all.end() && all.size() != 1) return all;

  const HostLink& link = sick != all.end() ? *sick : all.front();
  const SuspectLink* suspect = fabric.suspect_at(link.adapter_port);
  verdict.why += say(" In the fabric, {}: {}.", "在网络中，{}：{}。", describe_link(topology, link.adapter_port),
                     state_of(fabric.survey(), link, suspect));
  const Quote quote =
      topology.quote(suspect != nullptr ? suspect->symptoms.front().origin : topology.port(link.adapter_port).origin);
  if (verdict.evidence.size() >= kMostVerdictEvidence) verdict.evidence.resize(kMostVerdictEvidence - 1);
  verdict.evidence.push_back(quote);
  if (suspect != nullptr) verdict.advice.insert(verdict.advice.begin(), advice_for(topology, *suspect));
  return all;
}

}  // namespace

Report own_report(const JobFabric& fabric, Language language) {
  Report report = make_report(fabric.survey(), fabric.found(), language);
  if (!fabric.has_silent_files()) return report;
  // A sound fabric says nothing of a job whose logs told nothing.
  if (report.verdict.outcome == Outcome::kHealthy) report.verdict.outcome = Outcome::kInconclusive;
  report.verdict.summary += {" The other files tell nothing of a job.", "其他文件中没有关于作业的信息。"};
  return report;
}

void add_links(const JobFabric& fabric, Report& report, Language language) {
  const Topology& topology = fabric.survey().topology;
  const std::vector<HostLink> links = explain(fabric, report.verdict);
  for (JobVerdict& job : report.jobs) std::ignore = explain(fabric, job.verdict);

  Section section{.key = "fabric",
                  .data = to_json(fabric.survey(), fabric.found(), language),
                  .title = {"The culprit's links", "故障对象的链路"}};
  Json::Array culprit_links;
  for (const HostLink& link : links) {
    const Text state = state_of(fabric.survey(), link, fabric.suspect_at(link.adapter_port));
    culprit_links.push_back(link_with_counters(fabric.survey(), link.adapter_port).add("summary", state.in(language)));
    if (section.lines.size() == kMostLinksShown) continue;
    section.lines.push_back(say("{}: {}", "{}：{}", describe_link(topology, link.adapter_port), state));
  }
  section.data.add("culprit_links", std::move(culprit_links));
  report.sections.push_back(std::move(section));
  report.sections.push_back(rail_grid_section(topology, fabric.found()));

  const bool any_in_fabric = std::ranges::any_of(
      report.verdict.culprits, [&](const Place& culprit) { return fabric.host_of(culprit) != nullptr; });
  if (is_about_network(report.verdict) && !report.verdict.culprits.empty() && !any_in_fabric) {
    report.coverage.notes.push_back(
        {"No adapter in the fabric dumps has the culprit's host name, so its switch is not known.",
         "网络导出文件中没有网卡带有故障对象的主机名，因此无法确定其交换机。"});
  }
  for (Fault& fault : list_faults(fabric.survey(), fabric.found())) report.findings.push_back(std::move(fault.finding));
  const Coverage& own = fabric.survey().coverage;
  report.coverage.skipped.insert(report.coverage.skipped.end(), own.skipped.begin(), own.skipped.end());
  report.coverage.notes.insert(report.coverage.notes.end(), own.notes.begin(), own.notes.end());
}

}  // namespace faultline::fabric
