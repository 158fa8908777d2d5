// What a verdict's confidence rests on, or what holds it back.
#include "report/wording/words.h"

namespace faultline::wording {
namespace {

using namespace analysis;

Text basis_of(const Decision& decision) {
  const Story& story = decision.story;
  if (story.is_led_by_node) {
    return story.explanation->tie == Tie::kChained
               ? Text{"the node's own log holds a fault that leads to what the job saw",
                      "节点自身的日志里有一个故障，能推出作业看到的现象"}
               : Text{"the node's own log holds a fault at the place and time at which the job stopped",
                      "节点自身的日志里有一个故障，位置和时间都与作业停止相符"};
  }
  switch (story.kind) {
    case Kind::kFault:
      return story.waiters > 0 ? Text{"it logged a fault of its own, and the others' waits lead to it",
                                      "它自己记录了故障，且其他 rank 的等待都指向它"}
                               : Text{"it logged a fault of its own, and nothing else explains the failure",
                                      "它自己记录了故障，且没有别的原因能解释这次失败"};
    case Kind::kComparedAndDiffered:
      return {"the ranks compared these values themselves, and this one is in the minority",
              "各 rank 自行比较了这些值，它属于少数"};
    case Kind::kOddOneOut:
      return {"it alone differs from the rest", "只有它与其余 rank 不同"};
    case Kind::kPathAtOneEnd:
      return {"several peers failed towards the same end", "多个对端都在通往同一端时失败"};
    case Kind::kStoppedFromOutside:
      return {"the scheduler says so, and no rank reports a fault of its own before it",
              "调度器如此报告，且此前没有 rank 报告自身的故障"};
    case Kind::kMeasured:
      return decision.situation->performance.verdict->certainty;
    case Kind::kProbed:
      return say("from {}", "依据{}", name_sweep(*story.probed->sweep));
    case Kind::kFinished:
      return {"its finish is in the logs, and nothing in them is unexplained",
              "日志里有结束标志，且没有无法解释的内容"};
    default:
      return {"every chain of waits ends at it, and every other rank is accounted for",
              "所有等待链都终止于它，且其他 rank 的状态都已查明"};
  }
}

Text rival_of(const Decision& decision) {
  const Story& rival = *decision.rival;
  const Text deed = words_of(*decision.situation, rival).deed;
  return say("something else fits nearly as well ({}), and only their order on one clock would tell the two apart",
             "另一种解释几乎同样成立（{}），只有同一时钟下的先后顺序才能区分两者",
             rival.places.empty() ? deed : say("{}: {}", "{}：{}", describe(rival.places), deed));
}

}  // namespace

Text certainty_of(const Decision& decision) {
  if (!decision.doubt) return basis_of(decision);
  switch (*decision.doubt) {
    case Doubt::kRival:
      return rival_of(decision);
    case Doubt::kReadInPart:
    case Doubt::kCauseMayBeCutOff:
      return say("the logs of {} were read only in part, and the cause may be in the rest",
                 "{} 的日志只读到了一部分，根因可能在其余部分里", describe(places_cut_short(decision.situation->job)));
    case Doubt::kLooseTie:
      return basis_of(decision);
    case Doubt::kMixedRedactions:
      return {"the digests were not all redacted with one secret, so their names and addresses do not match",
              "这些摘要并非用同一个密钥脱敏，其中的名称和地址对不上"};
    case Doubt::kOnlyWhere:
      return {"the logs show little more than where it went wrong", "日志只能说明问题出在哪里"};
    case Doubt::kOnlyHints:
      return {"other ranks are silent or missing too, and only hints set this one apart",
              "还有其他 rank 无记录或缺少日志，只有间接线索指向它"};
    case Doubt::kAllStoppedAtOnce:
      return {"their launchers ended them all at once, so the victims among them had no time to report",
              "启动器同时结束了它们，其中的受害者来不及报告"};
    case Doubt::kSilentOrMissing:
      return {"a rank that hangs and a victim that is stopped before it can report leave the same log",
              "卡住的 rank 与来不及报告就被终止的受害者，留下的日志是一样的"};
    case Doubt::kAnyOfTheMissing:
    case Doubt::kSeveralMissing:
      return {"any one of them, or the network, may be at fault, and the rest are victims too",
              "其中任何一个或网络都可能是根因，其余的也是受害者"};
    case Doubt::kNobodyStandsOut:
      return {"the job's own logs cannot name a rank here", "仅凭作业日志无法指认某个 rank"};
    case Doubt::kOnlyAftermath:
      return {"the logs show that the job failed, but only what followed from the cause",
              "日志表明作业失败了，但只有后果，没有根因"};
    case Doubt::kOneLook:
      return {"in a running job some rank is always last, and one that is behind may wait in another group",
              "正常运行的作业里也总有 rank 落后，而且落后者可能正在别的通信域里等待"};
    case Doubt::kOnlyTheScheduler:
      return {"only the scheduler tells of the failure", "只有调度器记录了这次失败"};
    case Doubt::kSeveralAbsent:
      return {"several nodes gave no logs, and any of them may be at fault",
              "有多个节点没有给出日志，其中任何一个都可能是根因"};
    case Doubt::kNoRuleKnowsIt:
      return {"only its place in the log speaks for it", "只有它在日志中的位置支持这一判断"};
    case Doubt::kEndNotKept:
      return {"the input lacks its log's last lines; if it is a digest of an earlier release, run `clean` again",
              "输入中没有日志的最后几行；如果这是旧版本生成的摘要，请重新运行 `clean`"};
    case Doubt::kNoFinish:
      return {"it was making progress, but a job that hangs or is killed ends just as quietly",
              "作业此前仍在推进，但卡死或被杀的作业也会这样悄无声息"};
    case Doubt::kTooLittle:
      return {"there is too little to go on", "可用的信息太少"};
    case Doubt::kNodeLogsMissing:
      return {"its node's own logs are missing", "缺少它所在节点自己的日志"};
    case Doubt::kNoReasonGiven:
      return {"the line shows that it failed, but not why", "该行只说明它失败了，没有说明原因"};
    case Doubt::kMayBeEnvironment:
      return {"the data or the environment can raise such an exception too", "数据或环境问题也会引发这类异常"};
    case Doubt::kWasHandled:
      return {"the program caught this exception, and its log goes on", "程序捕获了这个异常，之后日志仍在继续"};
    case Doubt::kEndUnconfirmed:
      return {"no launcher or other rank confirms that this is what ended the job",
              "没有启动器或其他 rank 证实是它结束了作业"};
    case Doubt::kMayBeLostPeer:
      return {"a kernel that communicates fails in the same way when a peer has gone",
              "带通信的算子在对端退出时也会以同样的方式失败"};
    case Doubt::kRuleUnconfirmed:
      return {"its rule has never been checked against a real log", "对应规则尚未用真实日志验证过"};
    case Doubt::kWaitsLeadElsewhere:
      return {"the other ranks' waits could not be followed to it", "无法沿其他 rank 的等待关系追到它"};
    case Doubt::kProgressAfter:
      return {"the log goes on after that line, and no launcher says that the job ended there",
              "该行之后日志仍在继续，也没有启动器说明作业在那里结束"};
    case Doubt::kWhichRank:
      return {"the fault is clear, but not which rank wrote it", "故障是明确的，但无法得知是哪个 rank 写的"};
    case Doubt::kRankAssumed:
      return {"the launcher gives only a local number, which is the rank if the job had one node",
              "启动器只给出了本机编号，只有单节点作业中它才等于 rank"};
    case Doubt::kWhichNode:
      return {"the scheduler lost a node, and does not say which", "调度器丢失了一个节点，但没有说明是哪一个"};
    case Doubt::kPlaceInferred:
      return {"the fault is clear, but that the waits lead to its writer is inferred",
              "故障是明确的，但等待关系指向它是推断的"};
    case Doubt::kReasonInferred:
      return {"the waits lead to it, but the reason is inferred", "等待关系指向它，但原因是推断的"};
    case Doubt::kStatesUnknown:
      return {"the waits lead to it, but not every rank's state is known",
              "等待关系指向它，但并非所有 rank 的状态都已查明"};
    case Doubt::kNoMajority:
      return {"the difference is certain, but neither side is a majority", "不一致是确定的，但双方都不占多数"};
    case Doubt::kSmallMajority:
      return {"it differs from the rest, but they may as well be the ones that are wrong",
              "它与其余 rank 不同，但出错的也可能是其余 rank"};
    case Doubt::kWhichEnd:
      return {"the logs cannot tell which end, or whether a switch between them, is at fault",
              "日志无法判断是哪一端还是中间的交换机有问题"};
    case Doubt::kFewPaths:
      return {"the failed transfers share this end, but too few were seen to rule out the others",
              "失败的传输都有这一端，但数量太少，不足以排除其他端"};
    case Doubt::kNoSwitches:
      return {"the job's logs do not show the switches", "作业日志里没有交换机的信息"};
    case Doubt::kWhoseOrder:
      return {"the ring is certain, but not which of them has the order wrong",
              "等待环是确定的，但无法判断是谁的顺序错了"};
    case Doubt::kMayWaitInTurn:
      return {"the waits lead there, but it may be waiting for another in its turn",
              "等待关系指向那里，但它可能也在等待别的 rank"};
    case Doubt::kWhoStoppedIt:
      return {"the job was ended from outside, and these logs do not say by whom",
              "作业被外部终止，这些日志没有说明是谁所为"};
    case Doubt::kMayHaveHung:
      return {"the scheduler says so, but the logs do not show that the job was still working",
              "调度器如此报告，但日志无法说明作业当时仍在推进"};
    case Doubt::kMayBeBuffered:
      return {"output that was still in a buffer when the job was killed would leave the same gap",
              "若作业被杀时仍有输出留在缓冲区里，也会留下同样的空白"};
    case Doubt::kHarmUnknown:
      return {"the fault is in the node's logs, but not whether it harmed a job",
              "故障见于节点日志，但无法得知它是否影响了作业"};
    case Doubt::kFarEndUnseen:
      return {"the far instance may also have stopped without a word", "对端实例也可能是在没有留下日志的情况下停止的"};
    case Doubt::kMayBeRestartedLater:
      return {"it alone restarted, but somebody may have done that after the failure",
              "只有它重启过，但也可能是故障之后人为重启的"};
    case Doubt::kProbedAtAnotherTime:
      return {"the job's timers and the probe point at the same node, but were taken at different times",
              "作业计时与探测指向同一节点，但两者的采集时间不同"};
    case Doubt::kErrorsRemain:
      return {"its finish is in the logs, but so are errors; see the findings",
              "日志里有结束标志，但也有错误，见“发现”"};
    case Doubt::kFinishInferred:
      return {"its work reached its end, but no last line says that the whole job did",
              "它的工作已经完成，但没有最后一行表明整个作业都已结束"};
    case Doubt::kSomeLogsMissing:
      return {"its finish is in the logs, but not every node gave its own",
              "日志里有结束标志，但并非每个节点都给出了日志"};
  }
  return {};
}

}  // namespace faultline::wording
