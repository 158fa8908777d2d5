// Nodes that gave no answer, or that restarted.
#include <algorithm>

#include "base/strings.h"
#include "report/wording/words.h"

namespace faultline::wording {
namespace {

constexpr std::size_t kMostQuotes = 5;

Finding finding_on_nodes(std::string id, const Words& words) {
  return {.id = std::move(id), .summary = words.deed, .explanation = words.why, .advice = words.advice, .count = 0};
}

void add_node(const std::string& node, const Quote& quote, Finding& finding) {
  finding.where.push_back({.node = node, .host = node});
  if (finding.evidence.size() < kMostQuotes) finding.evidence.push_back(quote);
  ++finding.count;
}

}  // namespace

Words words_of(Absence how) {
  switch (how) {
    case Absence::kDown:
      return {
          {"down, says Slurm", "Slurm 报告已宕机"},
          {"Slurm has lost contact with it, so its own logs could not be read.",
           "Slurm 已与它失去联系，无法读取它本机的日志。"},
          {{"Look at its console and BMC log. Once it is back, run this again: the journal may have its last words.",
            "查看它的控制台和 BMC 日志。恢复后再次运行本命令：系统日志里可能有它最后的记录。"}}};
    case Absence::kHung:
      return {
          {"hung while its logs were collected", "收集日志时卡住"},
          {"It took the request and never finished. A stuck driver or file system does that, but so do very large "
           "logs.",
           "它接受了请求却始终没有完成。驱动或文件系统卡死会这样，日志特别大也会。"},
          {{"On it, look for processes in state D (`ps -eo stat,wchan,cmd`) and read `dmesg -T`; or raise --timeout.",
            "在该节点上查找 D 状态的进程（`ps -eo stat,wchan,cmd`）并查看 `dmesg -T`；或调大 --timeout。"}}};
    case Absence::kUnreachable:
      return {{"could not be reached", "无法连接"},
              {"Nothing could be started on it from here. It may be down, or only the way to it.",
               "无法从这里在它上面启动程序。可能是它宕机了，也可能只是到它的通路不通。"},
              {{"Check that it is up and that its slurmd or sshd runs, then run this again.",
                "确认它已开机且 slurmd 或 sshd 正常，然后再次运行本命令。"}}};
    case Absence::kPartial:
      return {{"sent only part of its digest", "只发回了部分摘要"},
              {"Of that part only its own faults were used: a rank whose wait was cut off would look like a culprit.",
               "只使用了其中它自身的故障：等待记录被截掉的 rank 会被误认为根因。"},
              {{"Run this again, or run `faultline collect` on it.",
                "再次运行本命令，或在该节点上运行 `faultline collect`。"}}};
    case Absence::kNotAsked:
      break;
  }
  return {
      {"could not be asked", "无法发起收集"},
      {"It is busy, drained or closed to this user, or faultline cannot run there. That says nothing of its health.",
       "它被占用、已排空、不允许当前用户访问，或无法运行 faultline。这并不说明它有故障。"},
      {{"Try --via clush or --via pdsh, as root --via slurmd, or run `faultline collect` on it.",
        "可尝试 --via clush 或 --via pdsh，root 可用 --via slurmd，或在该节点上运行 `faultline collect`。"}}};
}

Words words_of_restart() {
  return {{"the machine restarted during the job, or just after", "机器在作业期间或刚结束时重启过"},
          {"A panic, a power loss or a watchdog ends all of a node's ranks without a line in their logs.",
           "内核崩溃、断电或看门狗复位会终止该节点的所有 rank，且不会在它们的日志里留下记录。"},
          {{"On it, read `journalctl -k -b -1`, /var/crash and the BMC's log.",
            "在该节点上查看 `journalctl -k -b -1`、/var/crash 和 BMC 日志。"}}};
}

Text name_nodes_briefly(const std::vector<Place>& places) {
  constexpr std::size_t kMostNamed = 12;
  if (places.size() == 1) return describe(places.front());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(places.size(), kMostNamed); ++i) names.push_back(places[i].node);
  const Text listed = say("nodes {}", "节点 {}", join(names, ", "));
  return names.size() == places.size() ? listed
                                       : say("{} and {} more", "{} 及另外 {} 个", listed, places.size() - names.size());
}

void add_collection(const Collection& seen, Report& report) {
  if (!seen.reboots.empty()) {
    Finding finding = finding_on_nodes(collection_key::kRebooted, words_of_restart());
    finding.category = Category::kProcessCrash;
    for (const Quote& reboot : seen.reboots) add_node(reboot.node.str(), reboot, finding);
    report.findings.insert(report.findings.begin(), std::move(finding));
  }
  std::map<Absence, Finding> findings;
  for (const auto& [node, absent] : seen.absent) {
    if (!findings.contains(absent.how))
      findings[absent.how] = finding_on_nodes(fmt::format("collect.{}", name_of(absent.how)), words_of(absent.how));
    add_node(node, absent.quote, findings[absent.how]);
  }
  for (auto& [how, finding] : findings) {
    report.coverage.missing.push_back(
        {say("the logs of {} ({}): {}", "{} 的日志（{}）：{}", name_nodes_briefly(finding.where), finding.summary,
             finding.evidence.front().text),
         finding.where});
    finding.role = Role::kSymptom;
    finding.confidence = how == Absence::kDown ? Confidence::kMedium : Confidence::kLow;
    finding.summary = say("No digest: {}", "没有摘要：{}", finding.summary);
    report.findings.push_back(std::move(finding));
  }
  if (seen.mixes_redactions) {
    report.coverage.notes.push_back({"Collect again: the digests were not all redacted with one secret.",
                                     "请重新收集：这些摘要并非用同一个密钥脱敏。"});
  }
  for (Finding& finding : report.findings) seen.name_hosts(finding.where);
}

}  // namespace faultline::wording
