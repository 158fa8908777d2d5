// Next steps for the verdicts that no rule gives, because no single line shows them.
#include "report/wording/words.h"

namespace faultline::wording {

std::vector<Text> advice_for(Category category, const Text& who) {
  switch (category) {
    case Category::kHang:
      return {say("Find out where {} stopped: while it still runs, `py-spy dump --pid PID`; otherwise read the end of "
                  "its own log.",
                  "查明 {} 当时在做什么：若进程还在，运行 `py-spy dump --pid PID`；否则查看它自己日志的末尾。", who),
              {"The usual reasons are a stalled data loader or file system, a checkpoint or evaluation on one rank, "
               "and a branch that only some ranks take.",
               "常见原因有：数据加载或文件系统卡住、单个 rank 在保存检查点或做评估、只有部分 rank 进入了某个分支。"},
              {"Raise the timeout only if that work is meant to take so long.",
               "只有当这项工作确实需要这么久时，才调大超时时间。"}};
    case Category::kCollectiveMismatch:
      return {
          say("Look for the branch, loop count or tensor shape by which {} differs from the others at that collective.",
              "在该集合通信处，查找 {} 与其他 rank 在分支、循环次数或张量形状上的差异。", who),
          {"To see every call, rerun with TORCH_DISTRIBUTED_DEBUG=DETAIL; on Ascend, HCCL_ENTRY_LOG_ENABLE=1.",
           "要查看每次调用，可设置 TORCH_DISTRIBUTED_DEBUG=DETAIL 重跑；昇腾上可设置 HCCL_ENTRY_LOG_ENABLE=1。"}};
    case Category::kConfig:
      return {say("Give {} the same setting and software as the other ranks, then restart the job.",
                  "让 {} 的配置和软件与其他 rank 保持一致，然后重启作业。", who)};
    case Category::kNetwork:
      return {say("Check the ports of {}: `hccn_tool -i DEVICE -link_stat -g` on Ascend, `ibstat` and `dmesg -T` "
                  "elsewhere, list the times at which a link went down.",
                  "检查 {} 的网口：昇腾上用 `hccn_tool -i DEVICE -link_stat -g`，其他平台用 `ibstat` 和 `dmesg "
                  "-T`，查看链路断开的时间。",
                  who),
              {"If the links stayed up, test the path between the two ends, and the switch between them.",
               "若链路一直正常，请测试两端之间的通路以及途经的交换机。"},
              {"Keep the job off the node until it is mended; --exclude-list prints the host list.",
               "修复前不要把作业调度到该节点；--exclude-list 可输出主机列表。"}};
    case Category::kProcessCrash:
      return {say("On the machine of {}, run `uptime` and `dmesg -T`: look for a reboot, an out-of-memory kill or a "
                  "segfault at that time.",
                  "在 {} 所在的机器上运行 `uptime` 和 `dmesg -T`，查看当时是否有重启、OOM 或段错误。", who),
              {"Add that output and the launcher's log to the input, and run faultline again.",
               "把这些输出和启动器日志加入输入，再次运行 faultline。"}};
    case Category::kUserCode:
      return {
          say("Find out why {} left its loop before the others: most often its share of the data is shorter, or it "
              "stops early by itself.",
              "查明 {} 为什么比其他 rank 先退出循环：多数情况是它分到的数据较少，或它自行提前停止。", who)};
    default:
      return {say("Get the logs of {} and run faultline again with them.",
                  "取得 {} 的日志，连同现有日志再次运行 faultline。", who),
              {"Each rank's error is on its standard error, on its own node. On Ascend also take ~/ascend/log, or "
               "$ASCEND_PROCESS_LOG_PATH; and take `dmesg -T`.",
               "每个 rank 的错误在它所在节点的标准错误输出里。昇腾上还需 ~/ascend/log（或 "
               "$ASCEND_PROCESS_LOG_PATH），以及 `dmesg -T` 的输出。"},
              {"For the next run: torchrun's `--log-dir DIR --tee 3` keeps each rank's output, NCCL_DEBUG=INFO or "
               "HCCL_DIAGNOSE_ENABLE=1 names peers, and TORCH_FR_BUFFER_SIZE=2000 with TORCH_NCCL_DUMP_ON_TIMEOUT=1 "
               "records every collective.",
               "下次运行时：torchrun 的 `--log-dir DIR --tee 3` 会保留每个 rank 的输出，NCCL_DEBUG=INFO 或 "
               "HCCL_DIAGNOSE_ENABLE=1 会给出对端，TORCH_FR_BUFFER_SIZE=2000 加 TORCH_NCCL_DUMP_ON_TIMEOUT=1 "
               "会记录每次集合通信。"}};
  }
}

}  // namespace faultline::wording
