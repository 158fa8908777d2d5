// A running job: device faults, the heartbeat, lost packets, timeouts, and an orderly end.
#include <fmt/core.h>

#include <algorithm>

#include "sim/job/plog.h"

namespace faultline::sim {
namespace {

constexpr std::string_view kSynchronize = "torch.npu.synchronize()";
constexpr Duration kRetriesLast = 34 * kSecond;

std::string runtime_failure(int code) {
  return fmt::format("NPU function error: AclrtSynchronizeDeviceWithTimeout, error code is {}", code);
}

void write_device_fault(Plog& log) {
  const int device = log.self.local_rank;
  log.at(log.self.reports);
  if (log.job.scenario.fault == Fault::kDeviceMemory) {
    log.error("api_c.cc:1122", "rtMalloc:ErrCode=207001, desc=[driver error:out of memory], InnerCode=0x7020016",
              "RUNTIME");
    log.console.raise(
        log.self, log.self.reports + 50 * kMillisecond, "loss.backward()",
        fmt::format("RuntimeError: NPU out of memory. Tried to allocate 3.50 GiB (NPU {}; 60.97 GiB total capacity; "
                    "56.12 GiB already "
                    "allocated; 56.12 GiB current active; 1.02 GiB free; 58.40 GiB reserved in total by PyTorch)",
                    device));
  } else if (log.job.scenario.fault == Fault::kKernelError) {
    const std::string message = fmt::format(
        "The error from device(chipId:{}, dieId:0), serial number is 4, there is an fftsplus aicore error exception, "
        "core id is 11, error code = 0x800000, dump info: pc start: 0x1240c0051000",
        log.self.device);
    log.error("device_error_proc.cc:1434", "ProcessStarsCoreErrorInfo:" + message, "RUNTIME");
    log.error("device_error_proc.cc:1446",
              "ProcessStarsCoreErrorInfo:The extend info: errcode:(0x800000, 0, 0) errorStr: The DDR address of the "
              "MTE instruction is out of range.",
              "RUNTIME");
    log.error(
        "davinci_kernel_task.cc:1268",
        fmt::format("PrintErrorInfoForDavinciTask:Aicore kernel execute failed, device_id={}, stream_id=2, "
                    "report_stream_id=2, task_id=3071, flip_num=9, fault kernel_name=GatherV2_high_performance_900",
                    device),
        "RUNTIME");
    log.raise({kSynchronize, runtime_failure(507015), "EZ9999", "", message});
  } else if (log.job.scenario.fault == Fault::kDeviceEcc) {
    constexpr std::string_view kMessage = "rtDeviceSynchronize execute failed, reason=[hbm Multi-bit ECC error]";
    log.error("device_error_proc.cc:912",
              fmt::format("ProcessRasError:HBM MULTI BIT ECC, Uncorrectable ECC, device_id={}, event_id=0x80e01801, "
                          "time us=88213071.",
                          device),
              "RUNTIME");
    log.error("error_message_manage.cc:53", fmt::format("FuncErrorReason:{}", kMessage), "RUNTIME");
    log.raise({kSynchronize, runtime_failure(507054), "EE9999", "", std::string(kMessage)});
  }
}

struct Beat {
  Time time;
  const Process* subject;
  const Process* informer;
  std::string_view status;
  std::string_view type;
};

// Only the culprits' nodes and the sender before a dead port give the heartbeat news before the timeouts.
std::vector<Beat> heartbeat_events(const Job& job) {
  std::vector<Beat> beats;
  if (job.culprits.empty() || job.is_old()) return beats;
  const Process& culprit = job.processes[job.culprits[0]];
  const auto neighbour = [&](const Process& process) {
    return &job.processes[(process.rank + job.scenario.ranks() - job.scenario.per_node) % job.scenario.ranks()];
  };
  for (const Process& process : job.processes_of(culprit.node)) {
    const Process* informer =
        neighbour(process) == &process ? &job.processes[(process.rank + 1) % job.scenario.ranks()] : neighbour(process);
    if (process.ends < kNever)
      beats.push_back({process.ends + 30 * kSecond, &process, informer, "LOST", "Heartbeat Lost Occurred"});
  }
  if (culprit.fate == Fate::kStalls && job.steps_done > 0)
    beats.push_back({job.fault_time + job.timeout() / 2, &culprit, &culprit, "STUCK", "Stuck Occurred"});
  if (job.scenario.fault == Fault::kPortDown) {
    const Process* sender = neighbour(culprit);
    beats.push_back({job.fault_time + 30 * kSecond, &culprit, sender, "LOST", "Heartbeat Lost Occurred"});
    beats.push_back({job.fault_time + 30 * kSecond, sender, &culprit, "LOST", "Heartbeat Lost Occurred"});
    for (const Process* reporter : {sender, &culprit})
      beats.push_back({reporter->since + kRetriesLast, reporter, reporter, "ERROR CQE", "Error cqe Occurred"});
  }
  return beats;
}

void write_heartbeat(Plog& log, const std::vector<Beat>& beats) {
  for (const Beat& beat : beats) {
    if (beat.status == "LOST" && beat.subject == &log.self) continue;
    log.at(beat.time + log.job.pick("hears", log.self.rank, 300 * kMillisecond));
    const char* format =
        log.job.is_new()
            ? "[TaskExecStage][HeartbeatAbnormal]local rank [{}]: crimer rank [{}] status[{}] by informer rank [{}]"
            : "[HCCL_TRACE]rank [{}]: rank [{}] status[{}] by rank [{}]";
    log.info("heartbeat.cc:951", fmt::format(fmt::runtime(format), log.party(log.self), log.party(*beat.subject),
                                             beat.status, log.party(*beat.informer)));
  }
}

void write_lost_packets(Plog& log, const Process& peer) {
  log.at(log.self.since + kRetriesLast);
  const std::string time =
      stamp(log.job.node_of(log.self), log.self.since + kRetriesLast, "{Y}-{m}-{d} {H}:{M}:{S}.{ms}{us}");
  const auto end = [&](const Process& process) {
    return fmt::format("{{server[{}],deviceId[{}],deviceIp[{}]}}", log.job.node_of(process).address, process.device,
                       Plog::device_address(process));
  };
  log.error("ra_hdc_lite.c:794",
            "ra_hdc_lite_period_poll_cqe : [create][ra_hdc_period_poll]failed CQE status[12], wr[0]", "HCCP");
  log.error("heartbeat.cc:1229",
            log.job.is_new() ? fmt::format("[TaskExecStage][HeartbeatAbnormal][ROCE CQE ERROR]cqe error status[12], "
                                           "time:[{}],localInfo{}, remoteIP{}",
                                           time, end(log.self), end(peer))
            : log.job.is_old()
                ? fmt::format("[Heartbeat]cqe err status[12], time:[{}], ip:[{}]", time, Plog::device_address(peer))
                : fmt::format("[Heartbeat]cqe error status[12], time:[{}],localIP[{}], remoteIP:[{}]", time,
                              Plog::device_address(log.self), Plog::device_address(peer)));
}

void write_cluster_exceptions(Plog& log, const std::vector<Beat>& beats) {
  for (const Beat& beat : beats) {
    if (beat.time > log.self.since + 300 * kSecond || (beat.status == "LOST" && beat.subject == &log.self)) continue;
    log.error("task_exception_handler.cc:610",
              fmt::format("{}Cluster Exception Location[IP/ID]:[{}], Arrival Time:[{}], {}ExceptionType:[{}], Possible "
                          "Reason:1. Process has exited, 2. Network Disconnected",
                          log.keywords("[TaskExecStage][HeartbeatAbnormal]", ""), log.party(*beat.subject),
                          stamp(log.job.node_of(log.self), beat.time, "{a} {b} {d} {H}:{M}:{S} {Y}"),
                          beat.status == "LOST" ? fmt::format("Discoverer:[{}], ", log.party(*beat.informer)) : "",
                          beat.type));
  }
}

void write_notify_timeout(Plog& log, const std::vector<Beat>& beats) {
  const Job& job = log.job;
  const Process& self = log.self;
  const Group& group = job.groups[self.group];
  const bool names_peer = job.is_old() || job.scenario.verbose;  // 7.x reports task by task
  const std::string peer = names_peer ? std::to_string(group.rank_of(self.peer)) : "unknown";
  const std::string tag = fmt::format("{}_{}", self.operation, log.group_name(group));
  const std::string base =
      fmt::format("streamID:[5], taskID[{}], {}tag[{}], {}AlgType(level 0-1-2):[fullmesh-ring-NHR].",
                  100 + job.steps_done * 7, job.is_old() ? "taskType[Notify Wait], " : "", tag,
                  job.is_old() ? fmt::format("index[{}], ", job.steps_done + 1) : "");
  const std::string membership =
      fmt::format("group:[{}], {}rankSize[{}], rankId[{}].", log.group_name(group),
                  job.is_old() ? "" : "user define information[Unspecified], ", group.size(), group.rank_of(self.rank));
  const std::string notify = fmt::format("notify id:[0x0000000100000018], stage:[ffffffff], remote rank:[{}]", peer);
  const auto report = [&](const std::string& text) {
    const char* prefix = job.is_new()   ? "[TaskExecStage][Timeout][HOST]Task"
                         : job.is_old() ? "[TaskExceptionHandler][Callback]Task"
                                        : "[TaskExceptionHandler][Callback]FFTS+";
    log.error("task_exception_handler.cc:704", fmt::format("{} run failed, {}", prefix, text));
  };

  log.at(self.reports);
  if (!job.is_old()) {
    log.error("device_error_proc.cc:1657",
              fmt::format(
                  "ProcessStarsHcclFftsPlusTimeoutErrorInfo:The error from device(chipId:{}, dieId:0), serial number "
                  "is 1, hccl fftsplus task timeout "
                  "occurred during task execution, stream_id:5, sq_id:5, task_id:{}, stuck notify num:1, timeout:1836.",
                  self.device, 100 + job.steps_done * 7),
              "RUNTIME");
  }
  report("base information is " + base);
  if (job.is_old()) {
    report(fmt::format("para information is {}.", notify));
  } else if (names_peer) {
    report("context base information is taskType[Notify Wait].");
    report(fmt::format("context para information is {}, tag[{}].", notify, tag));
  }
  report("groupRank information is " + membership);
  report(
      fmt::format("opData information is timeStamp:[{}], deviceId[{}], index[{}], count[4194304], "
                  "{}src[0x12c2df502200], dst[0x12c10310b200], dataType[float32].",
                  stamp(job.node_of(self), self.since, kCannTime), self.local_rank, job.steps_done + 1,
                  self.operation == "AllReduce" ? "reduceType[sum], " : ""));
  write_cluster_exceptions(log, beats);
  log.raise(
      {kSynchronize, runtime_failure(job.is_old() ? 107020 : 507048), "EI0002", "Communication_Error_Timeout",
       fmt::format("The wait execution of the Notify register times out. Reason: The Notify register has not received "
                   "the Notify record from remote rank: "
                   "[{}]. base information: [{}]. task information: [{}]. group information: [{}]\n"
                   "        Possible Cause: 1. An exception occurs during the execution on some NPUs in the cluster. "
                   "As a result, collective communication "
                   "operation failed.4. Packet loss or other connectivity problems occur on the communication link.",
                   peer, base, names_peer ? notify : "", membership)});
}

// The host says now and then that its device has not answered.
void write_still_waiting(Plog& log) {
  for (Time time = log.self.since + 6 * kMinute; time < log.self.reports; time += 6 * kMinute) {
    log.at(time);
    log.info("stars_engine.cc:1702",
             fmt::format(
                 "ReportTimeoutProc:report timeout!streamId=2,taskId={},execId=65535,pendingNum=28,model=NO,modelId=-1",
                 100 + log.job.steps_done * 7),
             "RUNTIME");
  }
}

void write_orderly_end(Plog& log) {
  log.at(log.self.ends - 2 * kSecond);
  for (const int number : log.self.groups) {
    log.info("op_base.cc:2301", "Entry-HcclCommDestroy: op_base comm destroy begin");
    log.info("op_base.cc:2366",
             fmt::format("op_base comm destroy complete, take time [90211]us, group[{}], deviceLogicId[{}].",
                         log.group_name(log.job.groups[number]), log.self.local_rank));
  }
}

}  // namespace

void write_hccl_execution(Plog& log) {
  if (log.job.scenario.fault == Fault::kNone) return write_orderly_end(log);
  if (log.self.fate == Fate::kFails) return write_device_fault(log);
  // The heartbeat starts with the first collective's links.
  const std::vector<Beat> beats = log.job.steps_done > 0 ? heartbeat_events(log.job) : std::vector<Beat>();
  write_heartbeat(log, beats);
  if (log.self.unreachable_peer >= 0) write_lost_packets(log, log.job.processes[log.self.unreachable_peer]);
  if (log.self.fate != Fate::kWaits) return;
  write_still_waiting(log);
  write_notify_timeout(log, beats);
}

}  // namespace faultline::sim
