// What each kind of story says happened, and why.
#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "report/wording/words.h"

namespace faultline::wording {
namespace {

using namespace analysis;

// In these, {0} is the delay, and {1} and {2} the odd and the usual value.
struct Telling {
  Kind kind;
  const char* deed_en;
  const char* deed_zh;
  const char* why_en;
  const char* why_zh;
};

constexpr auto kTellings = std::to_array<Telling>({
    {Kind::kPathAtOneEnd, "its network path failed", "它的网络通路发生故障",
     "Every transfer that failed has this one end, whose process was still alive: its port, cable or switch port is at "
     "fault.",
     "所有失败的传输都有这一端，而它的进程仍然存活：问题在它的网口、线缆或交换机端口。"},
    {Kind::kPathBetweenTwo, "the network between them failed", "它们之间的网络发生故障",
     "Transfers between these two ran out of retries while both were alive.",
     "两者都存活，但它们之间的传输耗尽了重试次数。"},
    {Kind::kPathsAcross, "transfers failed across the network", "网络上多处传输失败",
     "The failed transfers have no end in common, which points at a switch or at the fabric's settings.",
     "失败的传输没有共同的一端，问题可能在交换机或网络配置。"},
    {Kind::kSilentUntilStopped, "the job stood still for {0}, until it was stopped", "作业停滞了 {0}，随后被终止",
     "Its steps had come steadily, and then it printed nothing: it hung, and more time would not have helped.",
     "此前训练步一直稳定输出，之后再无任何输出：作业卡住了，延长时限也无济于事。"},
    {Kind::kRootUnreachable, "no other node could reach it", "其他节点都无法连接它",
     "Only the root's own ranks joined, so the fault is in the address that it announced, or in its firewall.",
     "只有 root 所在节点的 rank 加入了，问题出在它公布的地址或它的防火墙。"},
    {Kind::kWrongInterface, "could not reach the root", "无法连接 root 节点",
     "It took {1} as its host interface, where the root uses {2}.", "它选用了 {1} 作为主机网卡，而 root 用的是 {2}。"},
    {Kind::kJoinedLate, "came too late to join the others", "加入得太晚",
     "It began to set up the group {0} after the others, when the root had given up.",
     "它比其他 rank 晚 {0} 才开始创建通信域，此时 root 已放弃等待。"},
    {Kind::kCutOff, "could not reach the root", "无法连接 root 节点",
     "Its connection over the host network never came about, and nothing shows that it called late.",
     "主机网络上的连接始终没有建立，也没有迹象表明它发起得太晚。"},
    {Kind::kLauncherSignalled, "was stopped from outside", "被外部终止",
     "Its launcher received a signal and ended its ranks, while the other nodes went on.",
     "它的启动器收到信号后结束了本节点的 rank，而其他节点仍在运行。"},
    {Kind::kLeftEarly, "left the job early, without an error", "没有报错就提前退出了作业",
     "The others saw it go, yet its launcher neither lists it as failed nor had to stop it: it ended with status 0.",
     "其他 rank 发现它已退出，而启动器既没有把它列为失败，也没有去终止它：它是以状态 0 结束的。"},
    {Kind::kVanished, "vanished without a word", "毫无记录地消失了",
     "The others lost contact with it, and its own log simply ends: it was killed, or its machine went down.",
     "其他 rank 与它失去联系，它自己的日志也戛然而止：进程被杀，或机器宕机。"},
    {Kind::kArrivedLate, "arrived too late", "到得太晚",
     "It reached the collective {0} after the others, when they had timed out.",
     "它比其他 rank 晚 {0} 才到达该集合通信，此时它们已经超时。"},
    {Kind::kFellBehind, "fell behind the others", "集合通信进度落后",
     "It has not finished a collective that its peers have left behind, and waits for none of them: its device is "
     "stuck.",
     "它还没有完成其他 rank 已经完成的集合通信，却不在等待任何 rank：它的设备卡住了。"},
    {Kind::kNeverArrived, "stopped taking part", "不再参与通信",
     "It never reached the point at which the others wait, and the input holds no error that it did not get over: it "
     "is stuck or very slow.",
     "它始终没有到达其他 rank 等待的位置，输入中也没有它未能恢复的错误：它卡住了，或者非常慢。"},
    {Kind::kOneOfTheSilent, "a rank stopped taking part", "有 rank 不再参与通信",
     "It is one of {1}, which logged no timeout.", "它是 {1} 之一，这些 rank 没有记录超时。"},
    {Kind::kMutuallyUnreachable, "a network path between live ranks failed", "存活的 rank 之间网络不通",
     "Both ends were alive and trying at the same time, with the same operation and settings, so the path between them "
     "is broken.",
     "两端都存活并同时在尝试，操作和配置也相同，因此是它们之间的通路断了。"},
    {Kind::kDeadlock, "they are deadlocked", "它们发生了死锁",
     "Each waits in one group for a rank that waits in another, so they issued their collectives in different orders.",
     "每个 rank 都在某个通信域里等待另一个 rank，而后者又在别的通信域里等待：它们下发集合通信的顺序不同。"},
    {Kind::kWaitingInGroups, "every rank waits, in different groups", "所有 rank 都在等待，且处于不同的通信域",
     "That looks like a deadlock, but the logs do not show the groups' members, so the waits cannot be followed.",
     "这很像死锁，但日志没有给出各通信域的成员，无法追踪等待关系。"},
    {Kind::kAllConnecting, "every rank timed out while connecting", "所有 rank 都在建立连接时超时",
     "All were alive and trying, which points at the network or its settings; these logs do not name the pairs that "
     "failed.",
     "所有 rank 都存活并在尝试，问题可能在网络或其配置；这些日志没有给出失败的连接对。"},
    {Kind::kAllStuck, "every rank is stuck", "所有 rank 都卡住了",
     "Nothing in these logs sets one apart. Lost packets, a stuck device, calls that do not match, or one group used "
     "from two streams can do that.",
     "日志中没有任何一个 rank 与众不同。丢包、设备卡死、调用不匹配、或在两条流上使用同一通信域都可能导致这种情况。"},
    {Kind::kInstanceLink, "a link between inference instances failed", "推理实例之间的链路发生故障",
     "Neither instance logged a fault of its own, which leaves the ports, cables and switches between them.",
     "两个实例都没有记录自身的故障，因此问题在它们之间的网口、线缆或交换机上。"},
    {Kind::kUnknownError, "\"{1}\"", "“{1}”",
     "No rule knows this error, but it stands where the cause would, and no work follows it.",
     "没有规则认识这条错误，但它出现在根因应在的位置，之后也没有任何进展。"},
    {Kind::kLaggard, "was behind the others when NCCL was asked", "查询 NCCL 时进度落后于其他 rank",
     "In a job that stands still, the rank that has started the fewest collectives holds up the rest.",
     "作业停滞时，发起集合通信次数最少的 rank 拖住了其他 rank。"},
    {Kind::kSchedulersRecord, "Slurm says that the job ended as {1}, but its logs show no fault",
     "Slurm 显示作业以 {1} 结束，但日志中没有故障",
     "What failed may be the batch script itself, or a program whose output was not found.",
     "失败的可能是作业脚本本身，或是某个未找到其输出的程序。"},
    {Kind::kFinished, "the job finished, and nothing went wrong that it did not survive",
     "作业已正常结束，没有发生致命问题", "No rank reports a fault or a timeout that it did not get over.",
     "没有 rank 报告未能恢复的故障或超时。"},
    {Kind::kLogsStop, "the logs stop {1}, with no finish and no failure", "日志在 {1} 中止，既没有结束标志，也没有失败",
     "The job may still be running, or hang, or have been killed; these logs do not say which.",
     "作业可能仍在运行、已经卡住或已被杀掉；这些日志无法说明是哪一种。"},
    {Kind::kNothing, "this input does not show how a job went, and holds no fault",
     "输入无法说明作业的运行结果，其中也没有故障",
     "It holds no lasting error, no step and no finish that faultline knows.",
     "其中没有 faultline 认识的未恢复错误、训练步或结束标志。"},
});

Text where_logs_stop(const Job& job, const Quote& last) {
  const Progress* step = job.latest_step;
  Text text = say("at {}:{}", "{}:{}", last.file, last.line);
  if (const auto time = last.time || step == nullptr ? last.time : step->quote.time)
    text += say(" ({})", "（{}）", format_time(*time));
  if (step == nullptr || !step->step) return text;
  return text + (step->steps ? say(", after step {} of {}", "（第 {} 步之后，共 {} 步）", *step->step, *step->steps)
                             : say(", after step {}", "（第 {} 步之后）", *step->step));
}

// What stands for {1}.
Text detail_of(const Situation& s, const Story& story) {
  constexpr std::size_t kLongestError = 200;
  switch (story.kind) {
    case Kind::kOneOfTheSilent:
      return describe(s.job.places_of(story.at));
    case Kind::kUnknownError:
      return verbatim(shorten(story.event->quote.text, kLongestError));
    case Kind::kSchedulersRecord:
      return verbatim(s.backdrop.collection.failure->state.value);
    case Kind::kLogsStop:
      return where_logs_stop(s.job, *story.rests_on.front());
    default:
      return verbatim(story.difference.odd);
  }
}

std::vector<Text> advice_on(const Situation& s, const Story& story) {
  const Text who = !story.places.empty()                 ? describe(story.places)
                   : story.kind == Kind::kOneOfTheSilent ? detail_of(s, story)
                                                         : Text{"each rank", "每个 rank"};
  std::vector<Text> more_logs = advice_for(Category::kRemote, {"every rank, to their end,", "每个 rank 直到结尾"});
  std::vector<Text> advice = advice_for(story.category.value_or(Category::kUnknown), who);
  switch (story.kind) {
    case Kind::kRootUnreachable:
      return {
          {"On that node, set HCCL_SOCKET_IFNAME to an interface that the others can reach, and open ports 60000 to "
           "60031.",
           "在该节点上把 HCCL_SOCKET_IFNAME 设为其他节点可达的网卡，并放通 60000 至 60031 端口。"}};
    case Kind::kWrongInterface:
      return {
          say("On every node, name the interface that reaches the others: HCCL_SOCKET_IFNAME, or NCCL_SOCKET_IFNAME. "
              "The root's is {}.",
              "在每个节点上用 HCCL_SOCKET_IFNAME（或 NCCL_SOCKET_IFNAME）指定能互通的网卡。root 用的是 {}。",
              story.difference.usual)};
    case Kind::kCutOff:
      return {
          {"From that node, try the root's address and port (`nc -vz ADDRESS PORT`), and check the firewall and the "
           "routes of both.",
           "在该节点上测试 root 的地址和端口（`nc -vz ADDRESS PORT`），并检查两端的防火墙和路由。"}};
    case Kind::kLauncherSignalled:
      return {{"Ask the scheduler why it stopped that node: `sacct -j JOB`, or `kubectl describe pod`.",
               "向调度器查询该节点被终止的原因：`sacct -j JOB` 或 `kubectl describe pod`。"}};
    case Kind::kSilentUntilStopped:
      return {{"Rerun it under `faultline run`, or with a timeout on its collectives that is shorter than the time "
               "limit, so that the rank which stops is named.",
               "用 `faultline run` 重跑，或把集合通信超时设得比作业时限短，以便指认停下的 rank。"},
              advice[1]};
    case Kind::kOneOfTheSilent:
      advice.push_back(more_logs.back());
      return advice;
    case Kind::kWaitingInGroups:
    case Kind::kAllConnecting:
    case Kind::kAllStuck:
      return {{"Add each node's `dmesg -T` and port counters to the input, for the time at which the wait began.",
               "把各节点在等待开始时刻的 `dmesg -T` 和网口计数器加入输入。"},
              more_logs.back()};
    case Kind::kInstanceLink:
      return story.event != nullptr ? s.meanings.filled(*story.event).advice : advice;
    case Kind::kUnknownError:
      return {
          {"Read the quoted line and those around it. If it is the cause, a rule of your own teaches it to faultline.",
           "阅读引用的日志行及其上下文。若它就是根因，可以写一条自定义规则教给 faultline。"}};
    case Kind::kLaggard:
      if (story.shows != Outcome::kFailed) {
        advice.insert(advice.begin(),
                      {"Run `ncclras -v >> ras.txt` twice, a minute apart, and give faultline that file.",
                       "间隔一分钟执行两次 `ncclras -v >> ras.txt`，再把该文件交给 faultline。"});
      }
      return advice;
    case Kind::kSchedulersRecord:
      return {{"Read the end of the job's output, and name any other logs with --logs.",
               "查看作业输出的末尾，并用 --logs 指明其他日志的位置。"}};
    case Kind::kFinished:
      return {};
    case Kind::kLogsStop:
      return {
          {"If the job still runs and that line is old, it hangs. If it is gone, add its standard error, its "
           "scheduler's record and `dmesg -T` to the input.",
           "若作业仍在运行而该行已是很久以前的，说明它卡住了。若作业已不在，请把它的标准错误输出、调度器记录和 `dmesg "
           "-T` 加入输入。"}};
    case Kind::kNothing:
      return more_logs;
    default:
      return advice;
  }
}

Words words_of_difference(const Story& story) {
  const auto& [trait, name, odd, usual, is_tie] = story.difference;
  const Text what = trait == Trait::kSequence    ? Text{"count of collectives", "集合通信序号"}
                    : trait == Trait::kOperation ? Text{"operation", "集合通信操作"}
                    : trait == Trait::kArgument  ? say("argument {}", "参数 {} ", name)
                    : trait == Trait::kTls       ? Text{"TLS setting", " TLS 开关"}
                    : trait == Trait::kSuperPod  ? Text{"super-pod", "物理超节点"}
                                                 : say("{}", " {} ", name);
  const Text waits =
      story.kind == Kind::kOddOneOut ? Text{"All wait for each other. ", "所有 rank 互相等待。"} : Text{};
  if (is_tie && !usual.empty()) {
    return {say("the ranks disagree on the {}", "各 rank 的{}不一致", what),
            waits + say("One side's {} is {}, the other's {}.", "一方的{}为 {}，另一方为 {}。", what, odd, usual)};
  }
  return {say("its {} differs from the other ranks'", "它的{}与其他 rank 不一致", what),
          waits + (usual.empty() ? say("Its {} is {}, unlike the rest.", "它的{}为 {}，与其余 rank 不同。", what, odd)
                                 : say("Its {} is {}, where the others have {}.", "它的{}为 {}，而其他 rank 为 {}。",
                                       what, odd, usual))};
}

Words words_of_elsewhere(const Job& job, const Story& story) {
  const Text who = the_missing(story);
  const std::vector<Text> advice = advice_for(Category::kRemote, who);
  if (!story.not_cleared.empty()) {
    const Text silent = describe(job.places_of(story.not_cleared));
    return {say("the cause lies there, in logs that are not in the input, or with {}",
                "根因在那里（输入中没有它的日志），或者在 {}", silent),
            say("The others timed out. There is no log of {}, and that of {} shows no wait.",
                "其他 rank 都超时了。输入中没有 {} 的日志，而 {} 的日志里没有等待记录。", who, silent),
            advice};
  }
  return {story.places.empty()
              ? Text{"these logs hold only victims", "这些日志里只有受害者"}
              : Text{"the cause lies there, in logs that are not in the input", "根因在那里，但输入中没有它的日志"},
          say("Every rank here was waiting for {}, or lost contact; what went wrong there is not in the input.",
              "这里的 rank 都在等待 {} 或与之失去联系；那里出了什么问题，输入中没有记录。", who),
          advice};
}

Words words_of_absent_node(const Story& story) {
  Words words = words_of(story.absence);
  std::vector<Place> nodes = story.places;
  std::erase_if(nodes, [](const Place& place) { return place.kind != PlaceKind::kNode; });
  words.advice = {say("{}: {}", "{}：{}", nodes.front().node, words.advice.front())};
  words.summary =
      story.at.empty()
          ? say("Slurm ended the job for a failed node; the suspect is {}: {}.",
                "Slurm 因节点故障终止了作业；可疑的是{}：{}。", name_nodes_briefly(nodes), words.deed)
          : say("The ranks that answered wait for, or lost, others; the suspect is {}: {}.",
                "已应答的 rank 都在等待其他 rank 或与之失联；可疑的是{}：{}。", name_nodes_briefly(nodes), words.deed);
  if (!story.at.empty())
    words.why = Text{"No node that answered shows a cause. ", "已应答的节点上都没有根因。"} + words.why;
  return words;
}

Words words_of_node_fault(const Situation& s, const Story& story) {
  const Finding& root = (story.is_led_by_node ? *story.explanation : s.backdrop.worst_of_nodes).findings.front();
  Words words{root.summary, root.explanation, root.advice};
  if (story.shows == Outcome::kFailed) return words;
  words.summary = (s.has_job() ? Text{"The logs do not show how the job ended.", "日志无法说明作业是如何结束的。"}
                               : Text{"No job shows in this input.", "输入中没有作业。"}) +
                  say(" The worst fault is on {}: {}.", "最严重的故障在{}：{}。", describe(root.where), root.summary);
  return words;
}

}  // namespace

Text the_missing(const Story& story) {
  Text who = !story.places.empty()     ? describe(story.places)
             : !story.unjoined.empty() ? say("the group's members {}", "通信域成员 {}", format_ranges(story.unjoined))
                                       : Text{"the job's other ranks", "作业的其他 rank"};
  const std::vector<std::string> hosts(story.lost_hosts.begin(), story.lost_hosts.end());
  const bool is_named = !hosts.empty() && std::ranges::count(story.places, hosts[0], &Place::address) > 0;
  return hosts.empty() || is_named ? who : who + say(" (at {})", "（位于 {}）", join(hosts, ", "));
}

Words words_of(const Situation& s, const Story& story) {
  if (story.is_led_by_node || story.kind == Kind::kNodeFault) return words_of_node_fault(s, story);
  if (const auto told = std::ranges::find(kTellings, story.kind, &Telling::kind); told != kTellings.end()) {
    const Text delay = format_duration(story.delay);
    const Text detail = detail_of(s, story);
    return {say(told->deed_en, told->deed_zh, delay, detail),
            say(told->why_en, told->why_zh, delay, detail, story.difference.usual), advice_on(s, story)};
  }
  switch (story.kind) {
    case Kind::kComparedAndDiffered:
    case Kind::kOddOneOut: {
      Words words = words_of_difference(story);
      words.advice = advice_on(s, story);
      return words;
    }
    case Kind::kElsewhere:
      return words_of_elsewhere(s.job, story);
    case Kind::kAbsentNode:
      return words_of_absent_node(story);
    case Kind::kRebooted:
      return words_of_restart();
    case Kind::kMeasured:
      return {{}, s.performance.verdict->why, s.performance.verdict->advice, s.performance.verdict->summary};
    case Kind::kProbed: {
      const Finding finding = finding_of(*story.probed, s.performance.findings);
      return {{}, finding.explanation, finding.advice, finding.summary};
    }
    default:
      break;
  }
  Meaning meaning = s.meanings.filled(*story.event);
  if (meaning.role == Role::kSymptom)
    std::ranges::copy(advice_for(Category::kRemote, {"every rank", "每个 rank"}), std::back_inserter(meaning.advice));
  return {meaning.title, meaning.explanation, meaning.advice};
}

}  // namespace faultline::wording
