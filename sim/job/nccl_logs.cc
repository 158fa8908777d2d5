// NCCL's own lines, PyTorch's watchdog and flight recorder, and CUDA's errors.
#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "base/strings.h"
#include "sim/job/console.h"

namespace faultline::sim {
namespace {

constexpr int kElements = 4'194'304;

class NcclWriter {
 public:
  NcclWriter(const Job& job, const Process& process, Console& console) : job_(job), self_(process), console_(console) {}

  void write() {
    write_init();
    if (self_.fate == Fate::kFails) return write_device_fault();
    if (self_.unreachable_peer >= 0) return write_completion_error();
    if (job_.scenario.dumps && job_.is_new()) write_dump_signal();
    if (self_.fate == Fate::kWaits) write_timeout();
    if (job_.scenario.fault == Fault::kNone) write_orderly_end();
  }

  // Every rank that is alive when the first one times out is told to dump.
  [[nodiscard]] bool dumps() const { return job_.scenario.dumps && job_.first_timeout() < self_.ends; }

  [[nodiscard]] Json flight_recorder() const {
    Json config;
    Json status;
    for (const int number : self_.groups) {
      const Group& group = job_.groups[number];
      std::vector<std::string> ranks;
      for (const int rank : group.members) ranks.push_back(std::to_string(rank));
      config.add(std::to_string(number), Json::Object{{"name", std::to_string(number)},
                                                      {"desc", description(group)},
                                                      {"ranks", "[" + join(ranks, ", ") + "]"}});
      status.add(std::to_string(local_id(group)),
                 Json::Object{{"last_completed_collective", std::to_string(completed(group))},
                              {"last_enqueued_collective", std::to_string(enqueued(group))},
                              {"last_started_collective", "-1"}});
    }
    Json::Array entries;
    std::vector<int> in_order(self_.groups.begin() + 1, self_.groups.end());
    in_order.push_back(0);
    for (int sequence = job_.steps_done; sequence <= job_.steps_done + 1; ++sequence) {
      for (const int number : in_order) {
        if (sequence <= enqueued(job_.groups[number]))
          entries.push_back(entry(job_.groups[number], sequence, std::ssize(entries)));
      }
    }
    return Json::Object{{"version", "2.9"}, {"pg_config", config}, {"pg_status", status}, {"entries", entries}};
  }

 private:
  [[nodiscard]] const Node& node() const { return job_.node_of(self_); }
  [[nodiscard]] int bus() const { return 0x18 + 0x12 * self_.device; }
  [[nodiscard]] static const char* description(const Group& group) {
    return group.number == 0 ? "default_pg" : "undefined";
  }
  [[nodiscard]] std::int64_t local_id(const Group& group) const {
    return std::ranges::find(self_.groups, group.number) - self_.groups.begin();
  }
  [[nodiscard]] bool waits_in(const Group& group) const {
    return self_.fate == Fate::kWaits && self_.group == group.number;
  }

  [[nodiscard]] int completed(const Group& group) const {
    const bool is_on_cycle =
        job_.scenario.fault == Fault::kDeadlock && std::ranges::binary_search(job_.culprits, self_.rank);
    return job_.steps_done + (group.axis < job_.groups[self_.group].axis && !is_on_cycle ? 1 : 0);
  }
  [[nodiscard]] int enqueued(const Group& group) const { return completed(group) + (waits_in(group) ? 1 : 0); }

  [[nodiscard]] Json entry(const Group& group, int sequence, std::int64_t record) const {
    const bool is_done = sequence <= completed(group);
    const std::string_view operation = is_done ? group.operation() : self_.operation;
    const Json sizes = Json::Array{Json(Json::Array{Json(kElements)})};
    const Time created = is_done ? job_.end_of_step(sequence - 1) + kSecond + record * kMillisecond : self_.since;
    return Json::Object{{"record_id", record},
                        {"pg_id", local_id(group)},
                        {"process_group", Json::Array{std::to_string(group.number), description(group)}},
                        {"collective_seq_id", sequence},
                        {"p2p_seq_id", 0},
                        {"op_id", sequence},
                        {"is_p2p", false},
                        {"profiling_name", operation == "AllReduce"   ? "nccl:all_reduce"
                                           : operation == "Broadcast" ? "nccl:broadcast"
                                                                      : "nccl:all_gather"},
                        {"input_sizes", sizes},
                        {"output_sizes", sizes},
                        {"input_dtypes", Json::Array{Json("Float")}},
                        {"output_dtypes", Json::Array{Json("Float")}},
                        {"state", is_done ? "completed" : "scheduled"},
                        {"retired", is_done},
                        {"time_created_ns", (created + node().clock_offset) * 1000},
                        {"timeout_ms", job_.timeout() / kMillisecond}};
  }

  [[nodiscard]] std::string thread() const {
    return fmt::format("{0}:{1}:{1} [{2}]", node().name, self_.pid, self_.local_rank);
  }

  void info(Time time, const std::string& text) {
    if (job_.scenario.verbose) console_.print(self_, time, fmt::format("{} NCCL INFO {}", thread(), text));
  }

  void torch_error(Time time, const std::string& text) {
    const std::string when = job_.is_old() ? "" : stamp(node(), time, "{n}{d} {H}:{M}:{S}.{ms}{us}417");
    console_.print(self_, time, fmt::format("[rank{}]:[E{} ProcessGroupNCCL.cpp:616] {}", self_.rank, when, text));
  }

  // Before 2.5 a group is known only by its place among the process's own groups.
  [[nodiscard]] std::string prefix(const Group& group) const {
    const int rank = group.rank_of(self_.rank);
    if (job_.is_new())
      return fmt::format("[PG ID {} PG GUID {}{} Rank {}]", local_id(group), group.number,
                         group.number == 0 ? "(default_pg)" : "", rank);
    return fmt::format("[PG {}{} Rank {}]", local_id(group), group.number == 0 && !job_.is_old() ? " (default_pg)" : "",
                       rank);
  }

  [[nodiscard]] std::string communicator(const Group& group) const {
    return fmt::format("comm {:#x} rank {} nranks {} cudaDev {}",
                       0x55d0'0000'0000 + job_.pick("comm", self_.rank * 8 + local_id(group), 1 << 28) * 16,
                       group.rank_of(self_.rank), group.size(), self_.local_rank);
  }

  void write_init() {
    if (self_.joins >= kNever) return;
    info(self_.joins, fmt::format("Bootstrap : Using eth0:{}<0>", node().address));
    info(self_.joins, fmt::format("NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:{}<0>", node().address));
    for (const int number : self_.groups) {
      const Group& group = job_.groups[number];
      const std::string identity = fmt::format(
          "{}{} nvmlDev {} busId {:x}000 commId {:#x}", job_.is_old() ? "" : "ncclCommInitRank ", communicator(group),
          self_.device, bus(), job_.pick("commId", job_.start + number, std::int64_t{1} << 62));
      info(number == 0 ? self_.joins : group.made - 2 * kSecond, identity + " - Init START");
      if (!job_.makes_communicator()) return;
      info(group.made + job_.pick("leaves", self_.rank, 400 * kMillisecond), identity + " - Init COMPLETE");
    }
  }

  void write_device_fault() {
    const Time time = self_.reports;
    const auto cuda_error = [&](int xid, std::string_view detail, std::string_view error) {
      console_.kernel_log(time, fmt::format("NVRM: Xid (PCI:0000:{:02x}:00): {}, pid={}, name=python3, {}", bus(), xid,
                                            self_.pid, detail));
      console_.raise(
          self_, time, "loss = loss.item()",
          fmt::format("RuntimeError: CUDA error: {}\nFor debugging consider passing CUDA_LAUNCH_BLOCKING=1", error));
    };
    if (job_.scenario.fault == Fault::kKernelError) {
      cuda_error(31,
                 "Ch 00000008, intr 00000000. MMU Fault: ENGINE GRAPHICS GPCCLIENT_T1_0 faulted @ 0x7f2c_40000000. "
                 "Fault is of type FAULT_PDE ACCESS_TYPE_VIRT_READ",
                 "an illegal memory access was encountered");
    } else if (job_.scenario.fault == Fault::kDeviceEcc) {
      cuda_error(48,
                 "An uncorrectable double bit error (DBE) has been detected on GPU in the framebuffer at partition 6, "
                 "subpartition 1.",
                 "uncorrectable ECC error encountered");
    } else if (job_.scenario.fault == Fault::kDeviceMemory) {
      console_.raise(self_, time, "loss.backward()",
                     fmt::format("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 3.50 GiB. GPU {} has a "
                                 "total capacity of 79.11 GiB of which 1.02 GiB is free.",
                                 self_.local_rank));
    }
  }

  void write_abort(Time time, const Group& group, const std::string& reason) {
    const std::string rank = fmt::format("[Rank {}]", group.rank_of(self_.rank));
    torch_error(time, rank +
                          " Some NCCL operations have failed or timed out. Due to the asynchronous nature of CUDA "
                          "kernels, subsequent GPU operations might run on corrupted/incomplete data.");
    torch_error(time, rank + " To avoid data inconsistency, we are taking the entire process down.");
    const std::string text =
        fmt::format("{} Process group watchdog thread terminated with exception: {}", prefix(group), reason);
    torch_error(time, text);
    console_.print(self_, time,
                   "terminate called after throwing an instance of 'c10::DistBackendError'\n  what():  " + text);
  }

  void write_counts(const Group& group) {
    const char* format = job_.is_new() ? "{}  failure detected by watchdog at work sequence id: {} PG status: last "
                                         "enqueued work: {}, last completed work: {}"
                         : job_.is_old()
                             ? "{} Timeout at NCCL work: {}, last enqueued NCCL work: {}, last completed NCCL work: {}."
                             : "{} Exception (either an error or timeout) detected by watchdog at work: {}, last "
                               "enqueued NCCL work: {}, last completed NCCL work: {}.";
    torch_error(self_.reports,
                fmt::format(fmt::runtime(format), prefix(group), enqueued(group), enqueued(group), completed(group)));
  }

  void write_timeout() {
    const Group& group = job_.groups[self_.group];
    std::string operation = self_.operation;
    std::ranges::transform(operation, operation.begin(), [](char c) { return static_cast<char>(c & ~0x20); });
    const std::string reason = fmt::format(
        "[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, OpType={}, NumelIn={}, "
        "NumelOut={}, Timeout(ms)=600000) ran for {} milliseconds before timing out.",
        group.rank_of(self_.rank), enqueued(group), operation, kElements,
        operation == "ALLGATHER" ? std::int64_t{kElements} * group.size() : kElements,
        (self_.reports - self_.since) / kMillisecond);
    torch_error(self_.reports, reason);
    write_counts(group);
    write_abort(self_.reports + kSecond, group, reason);
  }

  void write_dump_signal() {
    if (!dumps()) return;
    const Group& world = job_.groups[0];
    const Time time = job_.first_timeout() + 200 * kMillisecond + job_.pick("signal", self_.rank, 700 * kMillisecond);
    const int first = job_.first_to_time_out;
    const bool is_first = self_.rank == first;
    if (!is_first)
      torch_error(time, prefix(world) + " Observed flight recorder dump signal from another rank via TCPStore.");
    torch_error(time, fmt::format("{} Received a dump signal due to a collective timeout from {} and we will try our "
                                  "best to dump the debug info. "
                                  "Last enqueued NCCL work: {}, last completed NCCL work: {}.",
                                  prefix(world), is_first ? "this local rank" : fmt::format(" rank {}", first),
                                  enqueued(world), completed(world)));
  }

  void write_completion_error() {
    const std::string peer = fmt::format("{}<{}>", job_.node_of(job_.processes[self_.unreachable_peer]).address,
                                         40'000 + job_.pick("port", self_.rank, 9000));
    const std::string text =
        job_.is_new()
            ? fmt::format(
                  "NET/IB: Got completion from peer {} with status=12 opcode=0 len=0 vendor err 129 (Send) hca mlx5_{}",
                  peer, self_.device % 2)
        : job_.is_old()
            ? fmt::format("NET/IB : Got completion from peer {} with error 12, opcode 0, len 0, vendor err 129 (Send)",
                          peer)
            : fmt::format("NET/IB : Got completion from peer {} with status=12 opcode=0 len=0 vendor err 129 (Send)",
                          peer);
    console_.print(self_, self_.reports, fmt::format("\n{} transport/net_ib.cc:1698 NCCL WARN {}", thread(), text));
    info(self_.reports, "transport/net.cc:1298 -> 6");
    write_abort(self_.reports + kSecond, job_.groups[0],
                "NCCL error: remote process exited or there was a network error, NCCL version 2.21.5\n"
                "ncclRemoteError: A call failed possibly due to a network error or a remote process exiting "
                "prematurely.\nLast error:\n" +
                    text);
  }

  void write_orderly_end() {
    for (const int number : self_.groups)
      info(self_.ends - kSecond,
           fmt::format("{} busId {:x}000 - Destroy COMPLETE", communicator(job_.groups[number]), bus()));
  }

  const Job& job_;
  const Process& self_;
  Console& console_;
};

}  // namespace

void write_nccl_logs(const Job& job, const Process& process, LogFiles& files, Console& console) {
  if (const std::int64_t bytes = job.scenario.routine_megabytes * 1'000'000 / job.scenario.ranks(); bytes > 0)
    console.routine(process, bytes);
  NcclWriter writer(job, process, console);
  writer.write();
  if (!writer.dumps()) return;
  files.add(fmt::format("{}/nccl_trace_rank_{}", job.node_of(process).name, process.rank), job.first_timeout(),
            writer.flight_recorder().dump());
}

}  // namespace faultline::sim
