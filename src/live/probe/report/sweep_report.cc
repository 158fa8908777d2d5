#include "live/probe/report/sweep_report.h"

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "report/probe/findings.h"

namespace faultline::probe {
namespace {

constexpr std::size_t kQuotedTests = 3;
constexpr std::size_t kQuotedControls = 1;
constexpr double kCoarse = 0.15;

Text certainty_of(const Diagnosis& diagnosis) {
  const Fault& fault = diagnosis.fault;
  Text text = say("{0} of {1} retests at {2} moments were bad, and {3} of {4} control paths good",
                  "{2} 个时刻的 {1} 次复测中 {0} 次异常，{4} 条对照路径中 {3} 条正常", fault.bad_tests,
                  fault.tests.size(), fault.moments, fault.good_controls, fault.controls.size());
  if (diagnosis.path_moved)
    text += {"; but routes changed during the sweep, so probe again", "；但探测期间路由发生了变化，请重新探测"};
  return text;
}

Text nobody_to_blame() {
  return {"All paths are affected alike, so no part is to blame.", "所有路径受到同样的影响，因此不指认任何部件。"};
}

class Builder {
 public:
  explicit Builder(const SweepRecord& record) : record_(record), network_(record.survey.network) {}

  Report build() && {
    add_dropouts();
    std::vector<ProbedFault> faults;
    for (std::size_t i = 0; i < record_.sweep.diagnoses.size(); ++i) {
      const Diagnosis& diagnosis = record_.sweep.diagnoses[i];
      faults.push_back(
          fault_of(record_.survey, diagnosis, record_.hindsight ? record_.hindsight->onsets[i] : std::nullopt));
      add_fault(faults.back(), diagnosis);
    }
    for (const Finding& finding : record_.earlier_findings) {
      add(finding, Outcome::kDegraded, {"it recurred over several windows", "在多个探测窗口中反复出现"},
          finding.confidence != Confidence::kLow);
    }
    add_fleet_changes();
    add_common_trouble();
    add_unsettled();
    add_coverage();
    if (!judged_) judge_clean();
    report_.sections.push_back(section_of(record_, faults));
    return std::move(report_);
  }

 private:
  // The first live cause gives the verdict; all of them give culprits.
  void add(Finding finding, Outcome outcome, Text certainty, bool blames) {
    Verdict& verdict = report_.verdict;
    const bool live = finding.role == Role::kCause && !finding.cleared;
    if (live && !judged_) {
      judged_ = true;
      verdict = {.outcome = outcome,
                 .category = finding.category,
                 .confidence = finding.confidence,
                 .summary = finding.summary,
                 .why = finding.explanation,
                 .certainty = std::move(certainty),
                 .evidence = finding.evidence,
                 .advice = finding.advice};
    }
    for (const Place& place : finding.where) {
      if (live && blames && std::ranges::count(verdict.culprits, place) == 0) verdict.culprits.push_back(place);
    }
    report_.findings.push_back(std::move(finding));
  }

  [[nodiscard]] Quote quote(std::string_view node, std::string_view text) const {
    return {.node = node, .file = "probe", .time = record_.occasion.time, .text = text};
  }

  void add_dropouts() {
    const Text partial = {"rank 0 saw it, but cannot tell the host from the way to it",
                          "由 rank 0 观察到，但无法区分是主机还是其网络的问题"};
    const std::vector<int>& absent = record_.attendance.absent_ranks;
    if (!absent.empty()) {
      Finding finding{
          .id = "probe.absent-host",
          .explanation = {"It did not start, could not reach the seed, or has another secret or job id.",
                          "进程未启动、无法连接会合地址，或密钥、作业号不一致。"},
          .advice = {{"Read the launcher's output for those ranks; if they only start slowly, raise --meet-timeout.",
                      "查看启动器中这些 rank 的输出；若只是启动较慢，请增大 --meet-timeout。"}}};
      for (const int rank : absent) finding.where.push_back({.kind = PlaceKind::kRank, .rank = rank});
      finding.summary = say("Rank{} {} never came to the sweep.", "rank {1} 始终未加入探测。",
                            absent.size() > 1 ? "s" : "", format_ranges(absent));
      finding.evidence.push_back(quote("", "absent from the rendezvous: " + format_ranges(absent)));
      add(std::move(finding), Outcome::kFailed, partial, true);
    }
    for (const Dropout& dropout : record_.attendance.dropouts) {
      add({.id = "probe.lost-host",
           .summary =
               say("Node {} dropped out of the sweep: {}.", "节点 {} 退出了探测：{}。", dropout.node, dropout.why),
           .explanation = {"Its paths were left out, and the other hosts went on.",
                           "其路径已被排除，其余主机继续完成探测。"},
           .where = {{.kind = PlaceKind::kNode, .node = dropout.node, .host = dropout.node, .rank = dropout.rank}},
           .evidence = {quote(dropout.node, fmt::format("rank {}: {}", dropout.rank, dropout.why.en))},
           .advice = {say("Check that {} is up, and read its output and kernel log.",
                          "确认 {} 是否在线，并查看其输出和内核日志。", dropout.node)}},
          Outcome::kFailed, partial, true);
    }
  }

  void add_fault(const ProbedFault& probed, const Diagnosis& diagnosis) {
    const Fault& fault = diagnosis.fault;
    Finding finding = finding_of(probed);
    const auto cite = [&](const char* kind, const std::vector<Observation>& all, std::size_t most) {
      for (std::size_t i = 0; i < std::min(all.size(), most); ++i) {
        const Flow& flow = record_.survey.plan(traffic_of(fault.metric)).routes[all[i].route].flow;
        finding.evidence.push_back(
            quote(network_.hosts[network_.ports[flow.from].host],
                  fmt::format("{} {} -> {}{}: {} {}", kind, name_of_end(network_, {.port = flow.from}),
                              name_of_end(network_, {.port = flow.to}),
                              flow.label == 0 ? "" : fmt::format(" from port {}", flow.label), name_of(fault.metric),
                              format_value(fault.metric, *value_of(fault.metric, all[i].reading)))));
      }
    };
    cite("retest", fault.tests, kQuotedTests);
    cite("control", fault.controls, kQuotedControls);
    if (diagnosis.busy_host) finding.figures.push_back({"cpu_wait_percent", std::round(100 * diagnosis.waiting)});
    // A link that loses packets is slow too; that is one fault.
    if (std::ranges::count(report_.findings, finding.where, &Finding::where) > 0) finding.role = Role::kSymptom;
    add(std::move(finding), Outcome::kDegraded, certainty_of(diagnosis), probed.cause != ProbedCause::kPath);
  }

  void add_fleet_changes() {
    const Text nobody = nobody_to_blame();
    for (const FleetChange& change : record_.hindsight ? record_.hindsight->changes : std::vector<FleetChange>()) {
      Finding finding{
          .id = "probe.fleet-change",
          .category = Category::kNetwork,
          .summary = say("Fleet-wide change: {0} is {1} against a baseline of {2}, on {3} of {4} links since {5} UTC.",
                         "全局变化：自 {5} UTC 起，{4} 条链路中 {3} 条的{0}为 {1}，基线为 {2}。", label(change.metric),
                         format_value(change.metric, change.value), format_value(change.metric, change.baseline),
                         change.links, change.of_links, format_time(change.since)),
          .explanation = change.software_is.empty()
                             ? nobody
                             : nobody + say(" Hosts went from [{}] to [{}].", "主机已由 [{}] 变为 [{}]。",
                                            change.software_was, change.software_is),
          .advice = {{"Find what changed everywhere: driver, firmware, MTU, switch settings or load. If it is meant, "
                      "pin it with --accept.",
                      "排查全局性变更：驱动、固件、MTU、交换机配置或负载。若属预期，用 --accept 固定为新基线。"}},
          .began = change.since,
          .figures = {
              {json_unit(change.metric).key, in_json_unit(change.metric, change.value)},
              {std::string("baseline_") + json_unit(change.metric).key, in_json_unit(change.metric, change.baseline)}}};
      add(std::move(finding), Outcome::kDegraded,
          {"one sweep, compared with the pinned baseline", "依据一次探测与固定基线的对比"}, false);
    }
  }

  void add_common_trouble() {
    for (const Measured& measured : record_.sweep.metrics) {
      const std::optional<double> usual = common_trouble(record_.sweep, measured);
      if (!usual) continue;
      Finding finding{
          .category = Category::kNetwork,
          .explanation = nobody_to_blame(),
          .advice = {{"Check for a firewall or a policer between the hosts, for a wrong MTU, and for congestion.",
                      "检查主机之间的防火墙或限速策略、MTU 是否一致，以及是否存在拥塞。"}},
          .figures = {{json_unit(measured.metric).key, in_json_unit(measured.metric, *usual)}}};
      if (measured.metric == Metric::kLoss) {
        finding.id = "probe.common-loss";
        finding.summary = say("Most paths lose {} of their echoes.", "多数路径的回显丢包率为 {}。",
                              format_value(Metric::kLoss, *usual));
      } else {
        finding.id = "probe.no-streams";
        finding.summary = {"On most paths no stream gets through.", "多数路径上的数据流无法通过。"};
      }
      add(std::move(finding), Outcome::kDegraded, {"one sweep", "依据一次探测"}, false);
    }
  }

  void add_unsettled() {
    for (const Measured& measured : record_.sweep.metrics) {
      if (measured.unsettled.empty()) continue;
      Finding finding{
          .id = "probe.unsettled",
          .confidence = Confidence::kLow,
          .summary =
              say("{0} suspected links could be neither convicted nor cleared for their {1}.",
                  "{0} 条可疑链路的{1}既未能确认也未能排除。", measured.unsettled.size(), label(measured.metric)),
          .explanation = {"Their control paths were bad too, or they could not all be retested.",
                          "其对照路径同样异常，或未能全部完成复测。"},
          .advice = {{"Probe again while the hosts and the network are idle.", "请在主机和网络空闲时重新探测。"}}};
      for (const int link : measured.unsettled) finding.where.push_back(place_of_cable(network_, cable_of(link)));
      add(std::move(finding), Outcome::kInconclusive, {"the retests disagree", "复测结果不一致"}, false);
    }
  }

  void add_unmeasured_ports() {
    const std::vector<Place> places = unmeasured_ports(record_.survey, record_.sweep);
    if (places.empty()) return;
    report_.coverage.missing.push_back({say("any measurement of {}", "{} 的测量结果", describe(places)), places});
  }

  void judge_clean() {
    Verdict& verdict = report_.verdict;
    const bool has_past = record_.hindsight && record_.hindsight->compared_links > 0;
    if (!judged_by_peers(record_.sweep) && !has_past) {
      verdict.summary = {"There are too few paths to compare with each other.", "路径太少，无法相互比较。"};
      verdict.certainty = say("a norm takes {} like paths", "至少需要 {} 条同类路径才能确定常态", kLeastPeers);
      verdict.advice = {{"Probe with three hosts or more, or keep a --history to compare with.",
                         "请使用至少三台主机，或用 --history 与历史对比。"}};
      return;
    }
    verdict.outcome = Outcome::kHealthy;
    verdict.summary =
        say("No slow, late or lossy link among {0} hosts over {1}.",
            "{0} 台主机之间（{1}）未发现慢速、高时延或丢包的链路。", network_.hosts.size(), record_.occasion.transport);
    if (record_.sweep.find(Metric::kBandwidth) == nullptr) {
      verdict.summary = say("No late or lossy link among {} hosts; bandwidth was not measured.",
                            "{} 台主机之间未发现高时延或丢包的链路；未测量带宽。", network_.hosts.size());
    }
    verdict.why = has_past
                      ? Text{"No link stays worse than its peers or its baseline.", "没有链路持续差于同类或自身基线。"}
                      : Text{"No link stays worse than its peers.", "没有链路持续差于同类。"};
    verdict.confidence = Confidence::kMedium;
    if (record_.sweep.host_limited_share > 0.5) {
      verdict.certainty = {"the hosts' processors set the pace, so a link may be slow and still keep up",
                           "速度受限于主机处理器，链路即使变慢也可能测不出来"};
    } else if (const double least = least_visible_slowdown(record_.sweep); least > kCoarse) {
      verdict.certainty = say("paths vary so much that a link less than {:.0f}% slow would not show",
                              "各路径波动较大，变慢不足 {:.0f}% 的链路无法发现", 100 * least);
    } else if (!report_.coverage.missing.empty() || !record_.survey.limits.empty()) {
      verdict.certainty = {"not everything could be measured; see below", "部分内容未能测量，见下文"};
    } else {
      verdict.confidence = Confidence::kHigh;
      verdict.certainty = {"every port was measured, and no suspicion survived its retests",
                           "所有端口均已测量，复测排除了全部疑点"};
    }
  }

  void add_coverage() {
    std::vector<Text>& notes = report_.coverage.notes;
    notes = record_.survey.limits;
    if (network_.layout == Layout::kUnknown) {
      notes.push_back({"The paths between the hosts are not known, so only hosts' ports can be named.",
                       "主机之间的路径未知，只能定位到主机端口。"});
    } else if (network_.layout == Layout::kCabled) {
      notes.push_back(
          {"Cabling does not tell which uplink a flow takes: a leaf's uplinks are judged as one, and one slow uplink "
           "among many may be missed.",
           "仅凭布线无法得知流量走哪条上行链路：叶交换机的上行链路作为整体判断，其中单条变慢可能无法发现。"});
    }
    int odd = 0;
    for (const Measured& measured : record_.sweep.metrics) odd += measured.odd_paths;
    if (odd > 0)
      notes.push_back(say("Bad readings that no link explains: {}.", "无法由任何链路解释的异常读数：{} 个。", odd));
    add_unmeasured_ports();
    if (record_.sweep.failed_flows > 0) {
      report_.coverage.missing.push_back(
          {say("{} flows could not be started.", "{} 条流未能启动。", record_.sweep.failed_flows)});
    }
    if (record_.hindsight && record_.hindsight->pinned) {
      notes.push_back({"This sweep is now the baseline, except on links that it flagged.",
                       "本次探测已固定为基线（被标记的链路除外）。"});
    }
  }

  const SweepRecord& record_;
  const Network& network_;
  Report report_;
  bool judged_ = false;
};

}  // namespace

Report report_of(const SweepRecord& record) { return Builder(record).build(); }

}  // namespace faultline::probe
