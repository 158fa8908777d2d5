// What became of a rank that the others wait for and that logged no fault: late, cut off, gone, or stuck.
#include <algorithm>
#include <set>

#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/suspects.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

using Ids = std::vector<ProcessId>;

class SilentEnds {
 public:
  SilentEnds(const Case& c, Suspects suspects) : c_(c), job_(c.job), found_(std::move(suspects)) {}

  Judgement judge() && {
    if (found_.by_hints && found_.ids.size() > 1) return too_many_suspects();
    blame(job_, found_.ids, judgement_);
    if (!explain_absence() && !explain_disappearance()) explain_hang();
    rate();
    return std::move(judgement_);
  }

 private:
  [[nodiscard]] bool all(const auto& test) const { return std::all_of(found_.ids.begin(), found_.ids.end(), test); }

  Judgement too_many_suspects() {
    Verdict& verdict = judgement_.verdict;
    const Text who = describe(job_.places_of(found_.ids));
    judgement_.blamed = found_.ids;
    judgement_.deed = {"a rank stopped taking part", "有 rank 不再参与通信"};
    verdict.category = Category::kHang;
    verdict.why = say("It is one of {}, which logged no timeout.", "它是 {} 之一，这些 rank 没有记录超时。", who);
    verdict.certainty = {"their launchers ended them all at once, so the victims among them had no time to report",
                         "启动器同时结束了它们，其中的受害者来不及报告"};
    verdict.advice = advice_for(Category::kHang, who);
    verdict.advice.push_back(advice_for(Category::kRemote, who).back());
    judgement_.quote(job_.processes[found_.ids[0]].stop->quote);
    return std::move(judgement_);
  }

  void conclude(Category category, Text deed, Text why) {
    Verdict& verdict = judgement_.verdict;
    verdict.category = category;
    judgement_.deed = std::move(deed);
    verdict.why = std::move(why);
    verdict.advice =
        advice_for(category, describe(verdict.culprits.empty() ? job_.places_of(found_.ids) : verdict.culprits));
  }

  // How much later than a rank that did join this one entered the group.
  [[nodiscard]] std::optional<Duration> entry_delay(ProcessId id, GroupId group) const {
    const Membership* own = job_.processes[id].membership(group);
    if (own == nullptr || own->fact == nullptr || !own->fact->quote.time) return std::nullopt;
    std::optional<Duration> delay;
    for (const auto& [rank, other] : job_.groups[group].by_rank) {
      const Membership* theirs = job_.processes[other].membership(group);
      if (c_.waits.marks[other].roll_call != nullptr || theirs == nullptr || theirs->fact == nullptr ||
          !theirs->fact->quote.time)
        continue;
      const Duration difference =
          job_.aligned(id, *own->fact->quote.time) - job_.aligned(other, *theirs->fact->quote.time);
      if (job_.share_a_clock(id, other)) return difference;
      if (!delay) delay = difference;
    }
    return delay;
  }

  [[nodiscard]] bool only_roots_machine_joined(ProcessId root) const {
    const std::optional<MachineId> own = job_.processes[root].machine;
    std::set<std::optional<MachineId>> absent;
    for (const ProcessId id : found_.ids) absent.insert(job_.processes[id].machine);
    return own && absent.size() > 1 && !absent.contains(own) &&
           std::all_of(c_.waits.blame.victims.begin(), c_.waits.blame.victims.end(),
                       [&](ProcessId id) { return job_.processes[id].machine == own; });
  }

  // For ranks that tried to join a group and could not reach its root.
  bool explain_absence() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    const Claim* cut_off = c_.waits.marks[id].cut_off;
    if (const Claim* roll_call = c_.waits.marks[id].roll_call) judgement_.quote(roll_call->fact->quote);
    if (!all([&](ProcessId one) { return c_.waits.marks[one].cut_off != nullptr; })) return false;
    judgement_.quote(cut_off->fact->quote);
    judgement_.verdict.phase = Phase::kInit;
    const std::optional<Duration> delay = cut_off->group ? entry_delay(id, *cut_off->group) : std::nullopt;
    if (const Membership* own = cut_off->group ? process.membership(*cut_off->group) : nullptr;
        own != nullptr && own->fact != nullptr)
      judgement_.quote(own->fact->quote);
    const bool is_whole_machine = process.machine && job_.workers_on(*process.machine).size() <= found_.ids.size();
    const Attribute* own_interface = process.attribute(attribute::kInterface);
    const Claim* roll_call = c_.waits.marks[id].roll_call;
    const std::string_view usual =
        roll_call == nullptr ? "" : job_.processes[roll_call->writer].value_of(attribute::kInterface);
    is_guess_ = is_whole_machine;
    if (roll_call != nullptr && only_roots_machine_joined(roll_call->writer)) {
      const ProcessId root = roll_call->writer;
      blame(job_, job_.workers_on(*job_.processes[root].machine), judgement_);
      conclude(
          Category::kNetwork, {"no other node could reach it", "其他节点都无法连接它"},
          {"Only the root's own ranks joined, so the fault is in the address that it announced, or in its firewall.",
           "只有 root 所在节点的 rank 加入了，问题出在它公布的地址或它的防火墙。"});
      judgement_.verdict.advice = {
          {"On that node, set HCCL_SOCKET_IFNAME to an interface that the others can reach, and open ports 60000 to "
           "60031.",
           "在该节点上把 HCCL_SOCKET_IFNAME 设为其他节点可达的网卡，并放通 60000 至 60031 端口。"}};
      return true;
    }
    if (own_interface != nullptr && !usual.empty() && usual != own_interface->value && is_whole_machine) {
      judgement_.quote(own_interface->quote);
      conclude(Category::kConfig, {"could not reach the root", "无法连接 root 节点"},
               say("It took {} as its host interface, where the root uses {}.",
                   "它选用了 {} 作为主机网卡，而 root 用的是 {}。", own_interface->value, usual));
      judgement_.verdict.advice = {
          say("On every node, name the interface that reaches the others: HCCL_SOCKET_IFNAME, or NCCL_SOCKET_IFNAME. "
              "The root's is {}.",
              "在每个节点上用 HCCL_SOCKET_IFNAME（或 NCCL_SOCKET_IFNAME）指定能互通的网卡。root 用的是 {}。", usual)};
    } else if (!process.waiting.empty() && delay > process.waiting[0].timeout.value_or(0) / 10 * 9) {
      conclude(Category::kHang, {"came too late to join the others", "加入得太晚"},
               say("It began to set up the group {} after the others, when the root had given up.",
                   "它比其他 rank 晚 {} 才开始创建通信域，此时 root 已放弃等待。", format_duration(*delay)));
    } else {
      is_guess_ = true;
      conclude(Category::kNetwork, {"could not reach the root", "无法连接 root 节点"},
               {"It called in time, but its connection over the host network never came about.",
                "它按时发起了连接，但主机网络上的连接始终没有建立。"});
      judgement_.verdict.advice = {
          {"From that node, try the root's address and port (`nc -vz ADDRESS PORT`), and check the firewall and the "
           "routes of both.",
           "在该节点上测试 root 的地址和端口（`nc -vz ADDRESS PORT`），并检查两端的防火墙和路由。"}};
    }
    return true;
  }

  // For ranks that the others saw go, as opposed to stand still.
  bool explain_disappearance() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    if (found_.stuck.contains(id) || c_.waits.marks[id].late || process.had_to_be_killed) return false;
    const Life* signalled = process.machine ? job_.machines[*process.machine].launcher_stopped : nullptr;
    const bool others_went_on = std::any_of(job_.machines.begin(), job_.machines.end(),
                                            [](const Machine& m) { return m.launcher_stopped == nullptr; });
    if (signalled != nullptr && others_went_on && job_.workers_on(*process.machine).size() == found_.ids.size() &&
        !(signalled->quote.time && found_.first_report && !c_.waits.blame.victims.empty() &&
          job_.share_a_clock(id, c_.waits.blame.victims.front()) &&
          job_.aligned(id, *signalled->quote.time) > *found_.first_report)) {
      is_guess_ = true;
      judgement_.quote(signalled->quote);
      conclude(Category::kScheduler, {"was stopped from outside", "被外部终止"},
               {"Its launcher received a signal and ended its ranks, while the other nodes went on.",
                "它的启动器收到信号后结束了本节点的 rank，而其他节点仍在运行。"});
      judgement_.verdict.advice = {
          {"Ask the scheduler why it stopped that node: `sacct -j JOB`, or `kubectl describe pod`.",
           "向调度器查询该节点被终止的原因：`sacct -j JOB` 或 `kubectl describe pod`。"}};
      return true;
    }
    const auto lost = found_.lost.find(id);
    if (lost == found_.lost.end() && !(found_.only_lost_peers && process.stop == nullptr)) return false;
    is_guess_ = true;
    if (lost != found_.lost.end()) judgement_.quote(lost->second->fact->quote);
    const Ids siblings = process.machine ? job_.workers_on(*process.machine) : Ids();
    if (process.exit == nullptr && process.stop == nullptr &&
        std::any_of(siblings.begin(), siblings.end(),
                    [&](ProcessId one) { return job_.processes[one].exit != nullptr; })) {
      conclude(Category::kUserCode, {"left the job early, without an error", "没有报错就提前退出了作业"},
               {"The others saw it go, yet its launcher neither lists it as failed nor had to stop it: it ended with "
                "status 0.",
                "其他 rank 发现它已退出，而启动器既没有把它列为失败，也没有去终止它：它是以状态 0 结束的。"});
    } else {
      conclude(
          Category::kProcessCrash, {"vanished without a word", "毫无记录地消失了"},
          {"The others lost contact with it, and its own log simply ends: it was killed, or its machine went down.",
           "其他 rank 与它失去联系，它自己的日志也戛然而止：进程被杀，或机器宕机。"});
    }
    return true;
  }

  void explain_hang() {
    const ProcessId id = found_.ids[0];
    const Process& process = job_.processes[id];
    if (const auto stuck = found_.stuck.find(id); stuck != found_.stuck.end())
      judgement_.quote(stuck->second->fact->quote);
    for (const Life* life : process.lives) {
      if (life->change == Change::kHadToBeKilled) judgement_.quote(life->quote);
    }
    if (const std::optional<Duration> late = c_.waits.marks[id].late) {
      conclude(Category::kHang, {"arrived too late", "到得太晚"},
               say("It reached the collective {} after the others, when they had timed out.",
                   "它比其他 rank 晚 {} 才到达该集合通信，此时它们已经超时。", format_duration(*late)));
    } else if (c_.waits.marks[id].waits) {
      conclude(Category::kHang, {"fell behind the others", "集合通信进度落后"},
               {"It has not finished a collective that its peers have left behind, and waits for none of them: its "
                "device is stuck.",
                "它还没有完成其他 rank 已经完成的集合通信，却不在等待任何 rank：它的设备卡住了。"});
    } else {
      conclude(Category::kHang, {"stopped taking part", "不再参与通信"},
               process.has_log
                   ? Text{"It never reached the point at which the others wait, and it logged no error: it is stuck or "
                          "very slow.",
                          "它始终没有到达其他 rank 等待的位置，也没有记录任何错误：它卡住了，或者非常慢。"}
                   : Text{"It never reached the point at which the others wait: it is stuck or very slow. The input "
                          "has no line of its own.",
                          "它始终没有到达其他 rank 等待的位置：它卡住了，或者非常慢。输入中没有它自己的日志。"});
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(found_.ids.size(), 3); ++i)
      quote_last_words(job_.processes[found_.ids[i]]);
  }

  void quote_last_words(const Process& process) {
    judgement_.quote_wait(process);
    const Quote* last = nullptr;
    for (const Life* life : process.lives) {
      if (life->change == Change::kActive && (last == nullptr || comes_before(*last, life->quote).value_or(false)))
        last = &life->quote;
    }
    for (const Progress* progress : process.progress) {
      if (!progress->operation.empty()) last = &progress->quote;
    }
    if (last != nullptr && process.waiting.empty()) judgement_.quote(*last);
  }

  void rate() {
    Verdict& verdict = judgement_.verdict;
    const bool is_only_end = c_.waits.blame.ends.size() <= found_.ids.size() && c_.waits.blame.cycles.empty();
    const bool all_present = all([&](ProcessId id) { return job_.processes[id].has_log; });
    verdict.confidence = Confidence::kMedium;
    if (found_.by_hints || found_.unowned_waits ||
        (!found_.has_proof &&
         (found_.any_missing || !c_.waits.blame.cycles.empty() || c_.waits.blame.victims.size() < found_.ids.size()))) {
      verdict.confidence = Confidence::kLow;
      verdict.certainty = {"other ranks are silent or missing too, and only hints set this one apart",
                           "还有其他 rank 无记录或缺少日志，只有间接线索指向它"};
    } else if (is_guess_) {
      verdict.certainty = {"the waits lead to it, but the reason is inferred", "等待关系指向它，但原因是推断的"};
    } else if (is_only_end && all_present && job_.size_is_known &&
               c_.waits.blame.victims.size() >= 3 * found_.ids.size() && (found_.has_proof || found_.ids.size() == 1) &&
               job_.anyone_timed_out) {
      verdict.confidence = Confidence::kHigh;
      verdict.certainty = {"every chain of waits ends at it, and every other rank is accounted for",
                           "所有等待链都终止于它，且其他 rank 的状态都已查明"};
    } else {
      verdict.certainty = {"the waits lead to it, but not every rank's state is known",
                           "等待关系指向它，但并非所有 rank 的状态都已查明"};
    }
  }

  const Case& c_;
  const Job& job_;
  Suspects found_;
  bool is_guess_ = false;
  Judgement judgement_;
};

}  // namespace

std::optional<Judgement> judge_silent_ends(const Case& c) {
  std::optional<Suspects> suspects = find_suspects(c);
  return suspects ? std::optional(SilentEnds(c, *std::move(suspects)).judge()) : std::nullopt;
}

}  // namespace faultline::analysis
