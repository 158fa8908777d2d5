// How the first collective fails to set up its links.
#include <fmt/core.h>

#include "sim/job/plog.h"

namespace faultline::sim {
namespace {

constexpr std::string_view kCall = "dist.all_reduce(flat)";

std::string tag_of(const Plog& log) { return "AllReduce_" + log.group_name(log.job.groups[0]); }

void write_create_link(Plog& log, const Process& peer, std::string_view stage) {
  const Process& self = log.self;
  if (log.job.is_new()) {
    log.error("transport_manager.cc:886", fmt::format("[InitChannelStage][{0}]Transport init error! createLink "
                                                      "para:rank[{1}]-localUserrank[{1}]-localIpAddr[{2}], "
                                                      "remoteRank[{3}]-remoteUserrank[{3}]-remoteIpAddr[{4}], "
                                                      "machineType[{5:d}], linkMode[1], isUsedRdma[{6:d}], tag[{7}]",
                                                      stage, self.rank, log.party(self), peer.rank, log.party(peer),
                                                      self.rank > peer.rank, self.node != peer.node, tag_of(log)));
  } else {
    log.error(
        "transport_manager.cc:312",
        fmt::format(
            "[Create][DestLink]Transport init error! createLink para:rank[{0}]-localUserrank[{0}]-localIpAddr[{1}], "
            "dst_rank[{2}]-remoteUserrank[{2}]-remote_ip_addr[{3}], machineType[{4:d}], serverId[{1}], linkMode[1], "
            "shmDev_[0], tag[{5}]",
            self.rank, log.job.node_of(self).address, peer.rank, log.job.node_of(peer).address, self.rank > peer.rank,
            tag_of(log)));
  }
  if (!log.job.is_old())
    log.error("hccl_communicator_host.cc:6370",
              fmt::format("[AllocAlgResource]Alloc transports failed, tag[{}_host]", tag_of(log)));
}

void write_link_table(Plog& log, const Process& peer) {
  const Process& self = log.self;
  const auto end = [&](const Process& process) {
    const std::string address =
        self.node == peer.node ? fmt::format("192.168.2.{}", 199 - process.device) : Plog::device_address(process);
    return fmt::format("{}({})", address, process.rank);
  };
  const char* role = self.rank < peer.rank ? "server" : "client";
  constexpr std::string_view kSource = "hccl_socket_manager.cc:623";
  log.error("hccl_socket_manager.cc:797",
            fmt::format("[Wait][LinkEstablish]wait socket establish timeout, role[{:d}] rank[{}] timeout[120{}]",
                        self.rank > peer.rank, self.rank, log.keywords(" s", "")));
  log.error(kSource, "   _________________________LINK_ERROR_INFO___________________________");
  log.error(kSource, fmt::format("   |  comm error, device[{}] ", self.local_rank));
  if (log.job.is_old()) {
    log.error(kSource, "   |  dest_ip(rank_id)  |  src_ip(rank_id)   |   Role   |   Status   |");
    log.error(kSource, fmt::format("   |  {}   |   {}   |  {}  | no connect |", end(peer), end(self), role));
  } else {
    log.error(kSource, fmt::format("   |  dest_ip(user_rank)  |   dest_port   |  src_ip(user_rank)   |   src_port   |  "
                                   " MyRole   |   Status   |{}",
                                   log.keywords("    TlsStatus   |", "")));
    log.error(kSource, fmt::format("   |  {}   |  16666  |   {}   |  16666  |  {}  | time out |{}", end(peer),
                                   end(self), role, log.keywords("   ENABLE  | LinkInfo", "")));
  }
  log.error("hccl_socket_manager.cc:836",
            fmt::format("[Create][Sockets]Wait links establish completed failed, local role is {}. ret[9]", role));
}

// The probes of 8.5 find the first pair on the way whose far end does not answer.
std::string probe_result(const Plog& log) {
  const Process* from = &log.self;
  if (log.job.scenario.fault == Fault::kHangBeforeLinks && log.job.processes[from->peer].fate != Fate::kStalls)
    from = &log.job.processes[from->peer];
  const auto named = [&](const Process& process) {
    return fmt::format("(server {}, device ID {})", log.job.node_of(process).address, process.device);
  };
  return fmt::format(
      "This node {} detects that srcRank {} fails to connect to dstRank {}. Continue to analyze the fault based on the "
      "logs of srcRank and dstRank.",
      named(log.self), named(*from), named(log.job.processes[from->peer]));
}

void write_link_timeout(Plog& log, const Process& peer) {
  write_link_table(log, peer);
  std::string reason = "The remote does not initiate a connect request. Some NPUs in the cluster are abnormal.";
  if (log.job.is_new()) {
    reason = probe_result(log);
    log.at(log.self.reports + 30 * kSecond);
    log.error("detect_connect_anomalies.cc:127",
              "-------------------CONNECT TIMEOUT DETECT RESULT-----------------------");
    log.error("detect_connect_anomalies.cc:132", reason);
  }
  write_create_link(log, peer, "Timeout");
  log.raise({kCall, "HCCL function error: HcclAllreduce, error code is 9", "EI0006", "Communication_Error_Get_Socket",
             "Getting socket times out. Reason: " + reason});
}

void write_count_mismatch(Plog& log, const Process& peer) {
  const auto count = [&](const Process& process) { return process.rank == log.job.culprits[0] ? 8320 : 16512; };
  const std::string checker = log.job.is_old() ? "[RankConsistentImpl]" : "[RankConsistentcyChecker]";
  log.error("rank_consistentcy_checker.cc:439",
            fmt::format("{}CMD information count check fail. local[{}], remote[{}]",
                        log.keywords("[InitChannelStage][ParameterConflict]", checker + "[ReportCmdInfoCheckFailed]"),
                        count(log.self), count(peer)));
  log.error("rank_consistentcy_checker.cc:527", checker + "[CompareFrame]errNo[0x0000000005000004] CMD check fail");
  write_create_link(log, peer, "RunFailed");
  log.raise({kCall, "HCCL function error: HcclAllreduce, error code is 4", "EI0005", "Invalid_Argument",
             fmt::format("The arguments for collective communication are inconsistent between ranks: tag [{}], "
                         "parameter [count], local [{}], remote [{}]",
                         tag_of(log), count(log.self), count(peer))});
}

}  // namespace

void write_hccl_links(Plog& log) {
  log.at(log.self.reports);
  if (log.self.fate == Fate::kWaitsForLink) write_link_timeout(log, log.job.processes[log.self.peer]);
  if (log.self.fate == Fate::kRejectsPeer) write_count_mismatch(log, log.job.processes[log.self.peer]);
}

}  // namespace faultline::sim
