// When the input holds only victims: say so, and say whose logs are needed.
#include <algorithm>
#include <set>

#include "base/strings.h"
#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"

namespace faultline::analysis {
namespace {

// A rank that its launcher stopped before it logged any wait is as silent as one whose log is missing.
void admit_silent_ranks(const Case& c, const Text& missing, Judgement& judgement) {
  std::ranges::copy_if(c.waits.blame.ends, std::back_inserter(judgement.not_cleared),
                       [&](Vertex end) { return end != c.waits.elsewhere && c.job.processes[end].has_log; });
  if (judgement.not_cleared.empty()) return;
  const Text silent = describe(c.job.places_of(judgement.not_cleared));
  Verdict& verdict = judgement.verdict;
  judgement.deed = say("the cause lies there, in logs that are not in the input, or with {}",
                       "根因在那里（输入中没有它的日志），或者在 {}", silent);
  verdict.why = say("The others timed out. There is no log of {}, and that of {} shows no wait.",
                    "其他 rank 都超时了。输入中没有 {} 的日志，而 {} 的日志里没有等待记录。", missing, silent);
  verdict.confidence = Confidence::kLow;
  verdict.certainty = {"a rank that hangs and a victim that is stopped before it can report leave the same log",
                       "卡住的 rank 与来不及报告就被终止的受害者，留下的日志是一样的"};
}

}  // namespace

std::optional<Judgement> judge_missing_ends(const Case& c) {
  const Job& job = c.job;
  std::vector<ProcessId> missing;
  std::copy_if(c.waits.blame.ends.begin(), c.waits.blame.ends.end(), std::back_inserter(missing),
               [&](Vertex end) { return end != c.waits.elsewhere && !job.processes[end].has_log; });
  const bool only_lost_peers =
      !job.anyone_timed_out && std::any_of(job.processes.begin(), job.processes.end(), [](const Process& process) {
        return !process.waiting.empty() && process.waiting[0].end == WaitEnd::kPeerGone;
      });
  const bool only_still_waiting = !job.anyone_timed_out && !only_lost_peers && c.claims.empty() && !job.size_is_known;
  if ((missing.empty() && !c.waits.is_end(c.waits.elsewhere) && !only_lost_peers) || only_still_waiting)
    return std::nullopt;

  Judgement judgement;
  const std::vector<ProcessId> all_missing = missing;
  const auto keep_if_any = [&](const auto& test) {
    if (std::any_of(missing.begin(), missing.end(), test))
      std::erase_if(missing, [&](ProcessId id) { return !test(id); });
  };
  const auto is_named = [&](ProcessId id) {
    return c.waits.marks[id].is_named || c.waits.marks[id].roll_call != nullptr;
  };
  keep_if_any([&](ProcessId id) { return job.processes[id].rank && (job.size_is_known || is_named(id)); });
  // Without the job's size, a gap among the ranks shows only that the input is partial.
  std::erase_if(missing, [&](ProcessId id) { return !job.size_is_known && !is_named(id); });
  blame(job, missing, judgement);
  judgement.blamed = all_missing;
  judgement.blamed.push_back(c.waits.elsewhere);

  std::vector<int> unjoined;
  std::set<std::string> lost_hosts;
  for (const Claim& claim : c.claims) {
    const Charge charge = claim.fact->charge;
    const bool is_about_missing = std::none_of(claim.subjects.begin(), claim.subjects.end(),
                                               [&](ProcessId id) { return job.processes[id].has_log; });
    if (charge == Charge::kPresent || (is_about_missing && charge != Charge::kDifferent)) {
      if (judgement.verdict.evidence.size() < 4) judgement.quote(claim.fact->quote);
    }
    for (const Peer& peer : claim.fact->subjects) {
      if (charge == Charge::kAbsent && peer.rank) unjoined.push_back(*peer.rank);
      if (is_about_missing && !peer.host.empty() && lost_hosts.size() < 4) lost_hosts.insert(peer.host);
    }
  }

  Verdict& verdict = judgement.verdict;
  Text who = !verdict.culprits.empty() ? describe(verdict.culprits)
             : !unjoined.empty()       ? say("the group's members {}", "通信域成员 {}", format_ranges(unjoined))
                                       : Text{"the job's other ranks", "作业的其他 rank"};
  const std::vector<std::string> hosts(lost_hosts.begin(), lost_hosts.end());
  if (!hosts.empty() && !contains(who.en, hosts[0])) who += say(" (at {})", "（位于 {}）", join(hosts, ", "));
  verdict.category = Category::kRemote;
  judgement.deed = verdict.culprits.empty() ? Text{"these logs hold only victims", "这些日志里只有受害者"}
                                            : Text{"the cause lies there, in logs that are not in the input",
                                                   "根因在那里，但输入中没有它的日志"};
  verdict.why = say("Every rank here was waiting for {}, or lost contact; what went wrong there is not in the input.",
                    "这里的 rank 都在等待 {} 或与之失去联系；那里出了什么问题，输入中没有记录。", who);
  verdict.confidence = verdict.culprits.empty() ? Confidence::kLow : Confidence::kMedium;
  verdict.certainty = missing.size() == 1
                          ? Text{"the waits lead there, but it may be waiting for another in its turn",
                                 "等待关系指向那里，但它可能也在等待别的 rank"}
                          : Text{"any one of them, or the network, may be at fault, and the rest are victims too",
                                 "其中任何一个或网络都可能是根因，其余的也是受害者"};
  verdict.advice = advice_for(Category::kRemote, who);
  const bool missing_are_accused = std::ranges::any_of(missing, is_named) || !lost_hosts.empty();
  if (job.anyone_timed_out && !missing.empty() && !missing_are_accused) admit_silent_ranks(c, who, judgement);
  judgement.missing.push_back({say("the logs of {}", "{} 的日志", who), verdict.culprits});
  return judgement;
}

}  // namespace faultline::analysis
