#include "diagnose/collection_facts.h"

#include <algorithm>

#include "base/strings.h"

namespace faultline {
namespace {

struct AbsenceWords {
  Text what;
  Text why;
  Text advice;
};

AbsenceWords words_for(Absence how) {
  switch (how) {
    case Absence::kDown:
      return {{"down, says Slurm", "Slurm 报告已宕机"},
              {"Slurm has lost contact with it, so its own logs could not be read.",
               "Slurm 已与它失去联系，无法读取它本机的日志。"},
              {"Look at its console and BMC log. Once it is back, run this again: the journal may have its last words.",
               "查看它的控制台和 BMC 日志。恢复后再次运行本命令：系统日志里可能有它最后的记录。"}};
    case Absence::kHung:
      return {
          {"hung while its logs were collected", "收集日志时卡住"},
          {"It took the request and never finished. A stuck driver or file system does that, but so do very large "
           "logs.",
           "它接受了请求却始终没有完成。驱动或文件系统卡死会这样，日志特别大也会。"},
          {"On it, look for processes in state D (`ps -eo stat,wchan,cmd`) and read `dmesg -T`; or raise --timeout.",
           "在该节点上查找 D 状态的进程（`ps -eo stat,wchan,cmd`）并查看 `dmesg -T`；或调大 --timeout。"}};
    case Absence::kUnreachable:
      return {{"could not be reached", "无法连接"},
              {"Nothing could be started on it from here. It may be down, or only the way to it.",
               "无法从这里在它上面启动程序。可能是它宕机了，也可能只是到它的通路不通。"},
              {"Check that it is up and that its slurmd or sshd runs, then run this again.",
               "确认它已开机且 slurmd 或 sshd 正常，然后再次运行本命令。"}};
    case Absence::kPartial:
      return {{"sent only part of its digest", "只发回了部分摘要"},
              {"Of that part only its own faults were used: a rank whose wait was cut off would look like a culprit.",
               "只使用了其中它自身的故障：等待记录被截掉的 rank 会被误认为根因。"},
              {"Run this again, or run `faultline collect` on it.",
               "再次运行本命令，或在该节点上运行 `faultline collect`。"}};
    case Absence::kNotAsked:
      break;
  }
  return {
      {"could not be asked", "无法发起收集"},
      {"It is busy, drained or closed to this user, or faultline cannot run there. That says nothing of its health.",
       "它被占用、已排空、不允许当前用户访问，或无法运行 faultline。这并不说明它有故障。"},
      {"Try --via clush or --via pdsh, as root --via slurmd, or run `faultline collect` on it.",
       "可尝试 --via clush 或 --via pdsh，root 可用 --via slurmd，或在该节点上运行 `faultline collect`。"}};
}

// An attribute's quote is no line of a file, but what the launcher or scheduler said.
void quote_first(Verdict& verdict, const Quote& quote) {
  verdict.evidence.insert(verdict.evidence.begin(), quote);
  if (verdict.evidence.size() > kMostVerdictEvidence) verdict.evidence.pop_back();
}

// "node n1", or "nodes n1, n2, n3 and 40 more".
Text name_nodes_briefly(const std::vector<Place>& places) {
  constexpr std::size_t kMostNamed = 12;
  if (places.size() == 1) return describe(places.front());
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(places.size(), kMostNamed); ++i) names.push_back(places[i].node);
  const Text listed = say("nodes {}", "节点 {}", join(names, ", "));
  return names.size() == places.size() ? listed
                                       : say("{} and {} more", "{} 及另外 {} 个", listed, places.size() - names.size());
}

bool names_any_node(const Verdict& verdict) {
  return std::ranges::any_of(verdict.culprits, [](const Place& place) { return !place.node.empty(); });
}

bool rests_on_silence(const Verdict& verdict) {
  return verdict.category == Category::kHang || verdict.category == Category::kProcessCrash ||
         verdict.category == Category::kRemote;
}

}  // namespace

CollectionFacts::CollectionFacts(Digest& digest) {
  std::erase_if(digest.attributes, [&](const Attribute& one) {
    if (!one.key.starts_with(collection_key::kPrefix)) return false;
    if (one.key == collection_key::kHost) host_by_node_[one.quote.node.str()] = one.value;
    if (one.key == collection_key::kAlias) {
      const auto [entry, is_new] = node_by_alias_.try_emplace(one.value, one.quote.node);
      if (entry->second != one.quote.node) entry->second.clear();
    }
    if (one.key == collection_key::kRedaction) redactions_.insert(one.value);
    if (one.key == collection_key::kRebooted) {
      reboots_.push_back(
          {.node = one.quote.node, .file = one.quote.node.str() + "/proc/stat", .text = "booted at " + one.value});
    }
    if (one.key == collection_key::kJobState) job_state_ = one;
    if (one.key == collection_key::kAbsent) {
      absent_[one.quote.node.str()] = {from_name<Absence>(one.value).value_or(Absence::kNotAsked), one.quote};
    }
    return true;
  });
  // Its digest may have been fetched by hand since.
  std::erase_if(absent_, [&](const auto& entry) { return host_by_node_.contains(entry.first); });
  if (absent_.empty()) return;
  std::set<std::string_view> with_job;
  for (const Life& life : digest.lives) {
    if (life.who.pid || life.who.rank) with_job.insert({life.quote.node, life.who.host});
  }
  const auto count =
      std::ranges::count_if(host_by_node_, [&](const auto& entry) { return with_job.contains(entry.first); });
  any_node_was_empty_ = count > 0 && count < std::ssize(host_by_node_);
}

void CollectionFacts::list_absent_nodes(Report& report) const {
  constexpr std::size_t kMostQuotes = 5;
  std::map<Absence, Finding> findings;
  for (const auto& [node, absent] : absent_) {
    Finding& finding = findings[absent.how];
    finding.where.push_back({.node = node, .host = node});
    if (finding.evidence.size() < kMostQuotes) finding.evidence.push_back(absent.quote);
  }
  for (auto& [how, finding] : findings) {
    const AbsenceWords words = words_for(how);
    const Text who = name_nodes_briefly(finding.where);
    finding.id = fmt::format("collect.{}", name_of(how));
    finding.role = Role::kSymptom;
    finding.confidence = how == Absence::kDown ? Confidence::kMedium : Confidence::kLow;
    finding.summary = say("No digest: {}", "没有摘要：{}", words.what);
    finding.explanation = words.why;
    finding.advice = {words.advice};
    finding.count = std::ssize(finding.where);
    report.coverage.missing.push_back(
        {say("the logs of {} ({}): {}", "{} 的日志（{}）：{}", who, words.what, finding.evidence.front().text),
         finding.where});
    report.findings.push_back(std::move(finding));
  }
}

void CollectionFacts::heed_the_scheduler(Verdict& verdict) const {
  const std::array failures = {"FAILED", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY", "TIMEOUT"};
  if (!job_state_ || std::ranges::count(failures, job_state_->value) == 0) return;
  if (verdict.outcome == Outcome::kFailed || verdict.outcome == Outcome::kDegraded) return;
  const std::string& state = job_state_->value;
  verdict.outcome = Outcome::kFailed;
  quote_first(verdict, job_state_->quote);
  if (!verdict.culprits.empty()) return;
  verdict.category = state == "OUT_OF_MEMORY" ? Category::kHostMemory
                     : state == "TIMEOUT"     ? Category::kScheduler
                                              : Category::kUnknown;
  verdict.confidence = Confidence::kLow;
  verdict.summary = say("Slurm says that the job ended as {}, but its logs show no fault.",
                        "Slurm 显示作业以 {} 结束，但日志中没有故障。", state);
  verdict.why = {"What failed may be the batch script itself, or a program whose output was not found.",
                 "失败的可能是作业脚本本身，或是某个未找到其输出的程序。"};
  verdict.certainty = {"only the scheduler tells of the failure", "只有调度器记录了这次失败"};
  verdict.advice = {{"Read the end of the job's output, and name any other logs with --logs.",
                     "查看作业输出的末尾，并用 --logs 指明其他日志的位置。"}};
}

void CollectionFacts::weigh_absent_culprits(Verdict& verdict) const {
  for (const Place& culprit : verdict.culprits) {
    const auto found = absent_.find(culprit.node);
    if (found == absent_.end() || !rests_on_silence(verdict)) continue;
    const AbsenceWords words = words_for(found->second.how);
    verdict.confidence = std::min(verdict.confidence, Confidence::kMedium);
    verdict.certainty += say("; its node's own logs are missing ({})", "；缺少它所在节点的日志（{}）", words.what);

    if (found->second.how != Absence::kNotAsked) quote_first(verdict, found->second.quote);
    return;
  }
}

void CollectionFacts::suspect_absent_nodes(Verdict& verdict) const {
  constexpr std::size_t kMostSuspects = 4;
  const bool node_failed = job_state_ && job_state_->value == "NODE_FAIL";

  // With ranks missing, what looks like a deadlock of the rest is more likely a wait for those.
  const bool seems_deadlock = verdict.category == Category::kCollectiveMismatch && verdict.culprits.empty() &&
                              verdict.confidence == Confidence::kLow;
  const bool others_wait = verdict.category == Category::kRemote || seems_deadlock;
  // The analysis names missing ranks with low confidence where one that did answer is as suspect.
  const bool has_rivals = others_wait && !verdict.culprits.empty() && verdict.confidence == Confidence::kLow;
  if (verdict.outcome != Outcome::kFailed || names_any_node(verdict) || has_rivals ||
      !(others_wait || (node_failed && verdict.culprits.empty())))
    return;
  Absence how = Absence::kNotAsked;
  for (const auto& [node, absent] : absent_) how = std::min(how, absent.how);
  std::vector<Place> suspects;
  for (const auto& [node, absent] : absent_) {
    if (absent.how == how) suspects.push_back({.node = node, .host = node});
  }
  // Many at once tell of our own way to them, or of a rack or switch.
  if (how == Absence::kNotAsked || suspects.size() > kMostSuspects || (!others_wait && how != Absence::kDown)) return;

  const AbsenceWords words = words_for(how);
  const Text who = name_nodes_briefly(suspects);
  const bool is_only_gap = absent_.size() == 1 && !any_node_was_empty_;
  const bool is_only_one = suspects.size() == 1 && (is_only_gap || how == Absence::kDown);
  // That we could not reach it adds nothing to what the logs say of where the waits lead.
  const bool is_borne_out =
      how <= Absence::kHung || (how == Absence::kUnreachable && verdict.confidence != Confidence::kLow);
  verdict.confidence = is_only_one && is_borne_out ? Confidence::kMedium : Confidence::kLow;
  verdict.summary = others_wait ? say("The ranks that answered wait for, or lost, others; the suspect is {}: {}.",
                                      "已应答的 rank 都在等待其他 rank 或与之失联；可疑的是{}：{}。", who, words.what)
                                : say("Slurm ended the job for a failed node; the suspect is {}: {}.",
                                      "Slurm 因节点故障终止了作业；可疑的是{}：{}。", who, words.what);
  verdict.why = words.why;
  if (others_wait)
    verdict.why = Text{"No node that answered shows a cause. ", "已应答的节点上都没有根因。"} + words.why;
  verdict.certainty =
      is_only_one ? Text{"the failure points away from the nodes that answered, but this one's own logs were not seen",
                         "故障不在已应答的节点上，但没有看到该节点自己的日志"}
                  : Text{"several nodes gave no logs, and any of them may be at fault",
                         "有多个节点没有给出日志，其中任何一个都可能是根因"};
  verdict.advice = {say("{}: {}", "{}：{}", suspects.front().node, words.advice)};
  verdict.category = Category::kRemote;
  for (const Place& suspect : suspects) quote_first(verdict, absent_.at(suspect.node).quote);
  verdict.chain.insert(verdict.chain.begin(), {.id = fmt::format("collect.{}", name_of(how)),
                                               .summary = say("{}: {}", "{}：{}", who, words.what),
                                               .where = suspects,
                                               .evidence = verdict.evidence.front()});
  // With one node absent, the ranks that left no line can be nowhere else. With more, they need not be on these.
  if (!is_only_gap) verdict.culprits.clear();
  for (Place& rank : verdict.culprits) rank.node = rank.host = suspects.front().node;
  std::erase_if(verdict.culprits, [](const Place& place) { return place.kind == PlaceKind::kNode; });
  verdict.culprits.insert(verdict.culprits.begin(), suspects.begin(), suspects.end());
}

// The others may know a culprit by its address alone. If no node that answered has that, the one that did not has.
void CollectionFacts::place_on_absent_node(Verdict& verdict) const {
  const auto& [node, absent] = *absent_.begin();
  if (absent_.size() > 1 || absent.how == Absence::kNotAsked || verdict.category == Category::kRemote) return;
  std::set<std::string_view> strangers;
  for (const Place& place : verdict.culprits) {
    if (place.node.empty() && !place.address.empty()) strangers.insert(place.address);
  }
  // The address may be a device's own, which its node does not list.
  if (strangers.size() != 1 || any_node_was_empty_) return;
  verdict.summary += say(" {} is taken to be node {}: {}.", "推断 {} 即节点 {}：{}。", *strangers.begin(), node,
                         words_for(absent.how).what);
  verdict.confidence = std::min(verdict.confidence, Confidence::kMedium);
  for (Place& place : verdict.culprits) {
    if (place.node.empty() && !place.address.empty()) place.node = place.host = node;
  }
  verdict.advice.insert(verdict.advice.begin(), say("{}: {}", "{}：{}", node, words_for(absent.how).advice));
}

// A node that crashed is often back, and answers, by the time that somebody asks.
void CollectionFacts::weigh_reboots(Report& report) const {
  constexpr std::size_t kMostQuotes = 5;
  Finding finding{
      .id = collection_key::kRebooted,
      .category = Category::kProcessCrash,
      .summary = {"The machine restarted during the job, or just after", "机器在作业期间或刚结束时重启过"},
      .explanation = {"A panic, a power loss or a watchdog ends all of a node's ranks without a line in their logs.",
                      "内核崩溃、断电或看门狗复位会终止该节点的所有 rank，且不会在它们的日志里留下记录。"},
      .advice = {{"On it, read `journalctl -k -b -1`, /var/crash and the BMC's log.",
                  "在该节点上查看 `journalctl -k -b -1`、/var/crash 和 BMC 日志。"}},
      .count = std::ssize(reboots_)};
  for (const Quote& reboot : reboots_) {
    finding.where.push_back({.node = reboot.node.str()});
    if (finding.evidence.size() < kMostQuotes) finding.evidence.push_back(reboot);
  }
  Verdict& verdict = report.verdict;
  const auto is_there = [&](const Place& place) { return place.node == reboots_.front().node; };
  const bool node_failed = job_state_ && job_state_->value == "NODE_FAIL";
  const bool is_open = !names_any_node(verdict) && (node_failed || verdict.category == Category::kRemote);
  const bool is_silent_end =
      !verdict.culprits.empty() && std::ranges::all_of(verdict.culprits, is_there) && rests_on_silence(verdict);
  const bool may_be_cause = reboots_.size() == 1 && verdict.outcome == Outcome::kFailed;
  if (may_be_cause && (is_open || is_silent_end)) quote_first(verdict, reboots_.front());
  if (may_be_cause && is_open) {
    verdict.culprits = finding.where;
    verdict.category = finding.category;
    verdict.confidence = Confidence::kMedium;
    verdict.summary = say("Node {} restarted, and the job failed with it.", "节点 {} 发生重启，作业随之失败。",
                          reboots_.front().node);
    verdict.why = finding.explanation;
    verdict.certainty = {"it alone restarted, but somebody may have done that after the failure",
                         "只有它重启过，但也可能是故障之后人为重启的"};
    verdict.advice = finding.advice;
  }
  report.findings.insert(report.findings.begin(), std::move(finding));
}

void CollectionFacts::name_hosts(std::vector<Place>& places) const {
  for (Place& place : places) {
    if (const auto owner = node_by_alias_.find(place.address); place.node.empty() && owner != node_by_alias_.end()) {
      place.node = owner->second;
    }
    const auto found = host_by_node_.find(place.node);
    if (found != host_by_node_.end()) place.host = found->second;
  }
}

void CollectionFacts::revise(Report& report) const {
  Verdict& verdict = report.verdict;
  name_hosts(verdict.culprits);
  heed_the_scheduler(verdict);
  if (!reboots_.empty()) weigh_reboots(report);
  if (!absent_.empty()) {
    list_absent_nodes(report);
    const Text summary = verdict.summary;
    place_on_absent_node(verdict);
    weigh_absent_culprits(verdict);
    suspect_absent_nodes(verdict);
    if (verdict.summary == summary) {
      std::vector<Place> all;
      for (const auto& [node, absent] : absent_) all.push_back({.node = node});
      verdict.advice.push_back(
          say("{}: {}", "{}：{}", all.front().node, words_for(absent_.begin()->second.how).advice));
      verdict.summary += say(" No logs came from {}.", "未能取得{} 的日志。", name_nodes_briefly(all));
    }
    if (verdict.outcome == Outcome::kHealthy && verdict.confidence == Confidence::kHigh) {
      verdict.confidence = Confidence::kMedium;
      verdict.certainty = {"its finish is in the logs, but not every node gave its own",
                           "日志里有结束标志，但并非每个节点都给出了日志"};
    }
  }
  if (redactions_.size() > 1) {
    const Text warning = {
        "the digests were not all redacted with one secret, so their names and addresses do not match",
        "这些摘要并非用同一个密钥脱敏，其中的名称和地址对不上"};
    report.coverage.notes.push_back(say("Collect again: {}.", "请重新收集：{}。", warning));
    verdict.confidence = Confidence::kLow;
    verdict.certainty = warning;
  }
  if (report.leading_job && (!absent_.empty() || !reboots_.empty() || job_state_ || redactions_.size() > 1))
    report.jobs[*report.leading_job].verdict = verdict;
  name_hosts(verdict.victims);
  for (JobVerdict& job : report.jobs) name_hosts(job.verdict.culprits);
  for (Finding& finding : report.findings) name_hosts(finding.where);
}

}  // namespace faultline
