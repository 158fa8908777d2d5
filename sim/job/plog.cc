#include "sim/job/plog.h"

#include <fmt/core.h>

#include <algorithm>

namespace faultline::sim {
namespace {

struct RoutineLine {
  const char* module;
  const char* format;  // of the thread and a number
};

// What ASCEND_GLOBAL_LOG_LEVEL=1 fills the debug log with; written in the style of each module.
constexpr std::array<RoutineLine, 10> kRoutineLines = {{
    {"RUNTIME",
     "[api_impl.cc:{2}]{0} KernelLaunch:kernel info: device_id=0, stream_id=2, task_id={1}, kernelType=0, coreDim=24, "
     "argsSize=296, kernel_name=MatMulV2_ND_ND_FP16_FP16_false_true_all_98499"},
    {"RUNTIME",
     "[stream.cc:{2}]{0} Synchronize:stream synchronize end, stream_id=2, task_id={1}, timeout=-1ms, error=0"},
    {"RUNTIME",
     "[stars_engine.cc:{2}]{0} SendTask:device_id=0, ts_id=0, sq_id=2, cq_id=2, stream_id=2, task_id={1}, "
     "task_type=0(KERNEL_AICORE), sendSqeNum=1, isSupportASyncRecycle=1"},
    {"RUNTIME",
     "[npu_driver.cc:{2}]{0} DevMemAllocHugePageManaged:device malloc success, size={1}, type=2, device_id=0, "
     "moduleId=33"},
    {"ASCENDCL",
     "[memory.cpp:{2}]{0} aclrtMemcpyAsync: start to execute aclrtMemcpyAsync, destMaxSize = {1}, srcSize = {1}, kind "
     "= 3"},
    {"ASCENDCL", "[event.cpp:{2}]{0} aclrtRecordEvent: successfully execute aclrtRecordEvent, event id is {1}"},
    {"OP",
     "[op_executor.cpp:{2}][NNOP][Run][{0}] OpName:[aclnnAdd_{1}] launch kernel successfully, workspace size is 0, "
     "input shapes [4096,1,4096],[4096,1,4096], dtype DT_BF16"},
    {"GE",
     "[model_executor.cc:{2}]{0} Execute:execute graph successfully, graph_id={1}, stream=0xaaab0c2d7e10, inputs=12, "
     "outputs=3"},
    {"APP",
     "[log_inner.cpp:{2}]{0} build/CMakeFiles/torch_npu.dir/compiler_depend.ts:malloc:1188: \"[PTA]:\"PTA "
     "CachingAllocator malloc: malloc = {1}, cached = 58720256000, allocated = 51539607552\"\""},
    {"HCCL",
     "[coll_all_reduce_executor.cc:{2}] [{0}][CollAllReduceExecutor][RunLoop]inputOffset[0], outputOffset[0], "
     "sendCount[{1}], dataType[11], streamId[5]"},
}};

}  // namespace

std::string Plog::path(std::string_view folder, Time made) const {
  return fmt::format("{}/process_log/{}/plog/plog-{}_{}.log", job.node_of(self).name, folder, self.pid,
                     stamp(job.node_of(self), made, "{Y}{m}{d}{H}{M}{S}{ms}"));
}

void Plog::write(std::string& file, std::string_view folder, std::string_view level, std::string_view module,
                 std::string_view source, std::string_view text) {
  now_ += 23;
  if (now_ >= self.ends) return;
  if (file.empty()) file = path(folder, now_);
  const std::string thread = module == "HCCL"      ? fmt::format("{}[{}]", job.is_old() ? "" : " ", self.pid)
                             : module == "RUNTIME" ? fmt::format("{} ", self.pid)
                                                   : fmt::format("tid:{},", self.pid);
  files_.add(file, now_,
             fmt::format("[{}] {}({},python3):{} [{}]{}{}", level, module, self.pid,
                         stamp(job.node_of(self), now_, kCannTime), source, thread, text));
}

void Plog::info(std::string_view source, std::string_view text, std::string_view module) {
  write(run_file_, "run", "INFO", module, source, text);
}

void Plog::error(std::string_view source, std::string_view text, std::string_view module) {
  write(debug_file_, "debug", "ERROR", module, source, text);
}

// In files of 20 MB, as CANN rotates them. Errors then follow in the last one.
void Plog::routine(std::int64_t bytes) {
  constexpr std::int64_t kFileBytes = 20'000'000;
  const Time from = job.start + 2 * kSecond;
  const Time to = std::min({job.fault_time, self.reports, job.end_of_step(kSteps)}) - kSecond;
  const std::int64_t count = (bytes + kFileBytes - 1) / kFileBytes;
  for (std::int64_t i = 0; i < count; ++i) {
    const Duration span = (to - from) / count;
    const Time made = from + i * span;
    const auto append = [&job = job, &self = self, made, span, line = 0](std::string& out, double done) mutable {
      const std::string time = stamp(job.node_of(self), made + static_cast<Duration>(done * span), kCannTime);
      for (int burst = 0; burst < 8; ++burst) {
        const std::int64_t number = job.pick("", ++line + made, 1'000'000'000);
        const RoutineLine& kind = kRoutineLines[number % std::ssize(kRoutineLines)];
        out += fmt::format("[INFO] {}({},python3):{} ", kind.module, self.pid, time);
        out += fmt::format(fmt::runtime(kind.format), self.pid, number / 1000,
                           100 + number % std::ssize(kRoutineLines) * 137);
        out += '\n';
      }
    };
    debug_file_ = path("debug", made);
    files_.add_routine(debug_file_, made, std::min(kFileBytes, bytes - i * kFileBytes), append);
  }
}

void Plog::raise(const Exception& e) {
  const Node& node = job.node_of(self);
  const std::string time = stamp(node, now_, kCannTime);
  std::string header = fmt::format("{}: [PID: {}] {} ", e.code, self.pid, time);
  if (job.is_old()) header = fmt::format("{}: {} ", e.code, time);
  if (job.is_new()) header = fmt::format("[PID: {}] {} {}({}): ", self.pid, time, e.title, e.code);
  if (e.code.ends_with("9999")) header = fmt::format("{0}: Inner Error!\n{0}: {1} ", e.code, time);
  console.raise(self, now_ + 50 * kMillisecond, e.call,
                fmt::format("RuntimeError: operator():build/CMakeFiles/torch_npu.dir/compiler_depend.ts:479 {}\n"
                            "[ERROR] {} (PID:{}, Device:{}, RankID:{}) {}\n{}{}",
                            e.failure, time.substr(0, 19), self.pid, self.local_rank, self.rank,
                            e.failure.starts_with("HCCL") ? "ERR02200 DIST call hccl api failed."
                                                          : "ERR00100 PTA call acl api failed",
                            header, e.message));
}

std::string Plog::group_id(const Group& group) const {
  const Process& root = job.processes[group.members[0]];
  return fmt::format("{}_{}_{}_{}", server(root), 60'000 + root.local_rank, root.local_rank,
                     group.made + job.node_of(root).clock_offset - 3 * kSecond);
}

std::string Plog::group_name(const Group& group) const {
  return job.is_old() ? group_id(group) : fmt::format("group_name_{}", group.number);
}

std::string Plog::server(const Process& process) const {
  const bool on_bridge = job.scenario.fault == Fault::kWrongInterface && process.fate == Fate::kCannotReachRoot;
  return on_bridge ? "172.17.0.1%docker0" : job.node_of(process).address + "%bond0";
}

std::string Plog::party(const Process& process) const {
  return fmt::format("{}/{}", job.node_of(process).address, process.device);
}

std::string Plog::device_address(const Process& process) {
  return fmt::format("29.{}.{}.{}", process.device + 16 * (process.node / 50'000), process.node / 200 % 250,
                     11 + process.node % 200);
}

void write_hccl_logs(const Job& job, const Process& process, LogFiles& files, Console& console) {
  // A script that fails before it touches the device leaves no CANN log at all.
  if (job.scenario.fault == Fault::kErrorBeforeInit && process.fate == Fate::kFails) return;
  Plog log(job, process, files, console);
  log.routine(job.scenario.routine_megabytes * 1'000'000 / job.scenario.ranks());
  write_hccl_init(log);
  if (!job.makes_communicator()) return;
  write_hccl_links(log);
  write_hccl_execution(log);
}

}  // namespace faultline::sim
