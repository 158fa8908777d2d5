// Settings, the making of communicators, and how that fails.
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "sim/job/plog.h"

namespace faultline::sim {
namespace {

constexpr std::string_view kFirstCall = "dist.barrier()";

void write_settings(Plog& log) {
  log.at(log.job.start + kSecond + log.job.pick("opens", log.self.rank, 500 * kMillisecond));
  log.info("runtime.cc:3921", fmt::format("DeviceRetain:device retain success, deviceId={}", log.self.local_rank),
           "RUNTIME");
  log.at(std::min(log.self.joins, log.self.reports) - 20 * kMillisecond);
  if (log.job.is_old()) {
    log.info("externalinput.cc:282", "environmental variable HCCL_CONNECT_TIMEOUT is set, timeOut[120]");
    log.info("externalinput.cc:241", "ExecTimeOut is set to timeOut[1836]");
    return;
  }
  const std::string_view mark = log.keywords("[HCCL_ENV] ", "");
  log.info("externalinput.cc:598", fmt::format("{}HCCL_CONNECT_TIMEOUT set by default to [120]s", mark));
  log.info("externalinput.cc:558", fmt::format("{}HCCL_EXEC_TIMEOUT set by default to [1836]s", mark));
}

void write_entry(Plog& log, const Group& group, Time time) {
  const Process& self = log.self;
  const Process& root = log.job.processes[group.members[0]];
  const int rank = group.rank_of(self.rank);
  const int port = 60'000 + root.local_rank;
  log.at(time);
  if (rank == 0) {
    log.info("op_base.cc:858",
             fmt::format("Entry-HcclGetRootInfo:rootInfo[0xffffd26eaa50], deviceLogicId[{}]", self.local_rank));
    log.info("op_base.cc:887", fmt::format("[HCCL_TRACE]HcclGetRootInfo success, take time [5852]us, identifier[{}]",
                                           log.group_id(group)));
  }
  log.info("op_base.cc:1393", fmt::format("Entry-HcclCommInitRootInfo{}:ranks[{}], rank[{}], rootinfo: host ip[{}] "
                                          "port[{}] nicDeploy[1] identifier[{}], deviceLogicId[{}]",
                                          log.job.is_old() ? "" : "ConfigInner", group.size(), rank,
                                          log.job.node_of(root).address, port, log.group_name(group), self.local_rank));
  log.at(time + 200 * kMillisecond);
  log.info("topoinfo_detect.cc:506",
           fmt::format("[HCCL_TRACE]{}SetupAgent rankNum[{}], rank[{}], rootInfo identifier[{}], server[{}], "
                       "{}logicDevId[{}], phydevId[{}], deviceIp[{}]",
                       log.keywords("[Flat]", ""), group.size(), rank, log.group_id(group), log.server(self),
                       log.job.is_old() ? "" : fmt::format("serverPort[{}]deviceType[2], ", port), self.local_rank,
                       self.device, Plog::device_address(self)));
}

void write_success(Plog& log, const Group& group) {
  const Process& self = log.self;
  const int rank = group.rank_of(self.rank);
  const std::string& address = log.job.node_of(self).address;
  log.at(group.made + log.job.pick("leaves", self.rank, 400 * kMillisecond));
  if (log.job.is_old()) {
    return log.info("op_base.cc:486",
                    fmt::format("[HCCL_TRACE]HcclCommInitRootInfo success,take time [2715888]us, rankNum[{}], "
                                "rank[{}],rootInfo identifier[{}], server[{}], logicDevId[{}]",
                                group.size(), rank, log.group_id(group), log.server(self), self.local_rank));
  }
  if (log.job.is_new()) {
    const int servers = std::min(
        group.size(), log.job.processes[group.members.back()].node - log.job.processes[group.members[0]].node + 1);
    log.info(
        "hccl_communicator_attrs.cc:327",
        fmt::format("[Communicator Key Info]identifier[{0}] rankSize[{1}] serverNum[{2}] moduleNum[{2}] superPodNum[0]",
                    log.group_name(group), group.size(), servers));
    log.info(
        "hccl_communicator_attrs.cc:330",
        fmt::format(
            "[LocalRank Key Info]userRank[{0}] hostIp[{1}] devicePhyId[{2}] server[{1}] deviceIp[{3}] superPodId[0]",
            rank, address, self.device, Plog::device_address(self)));
  }
  if (group.axis == Axis::kWorld) {
    log.info(
        "network_manager.cc:561",
        fmt::format(
            "[Start][Vnic]Listen on ip[192.168.2.{}], port[16666] sucess, devPhyId[{}], devLogicId[{}], isAutoPort[0]",
            199 - self.device, self.device, self.local_rank));
  }
  log.info("hccl_comm.cc:129", fmt::format("hcclCommInitInfo:commId[hccl-{}-0-{}-hccl_world_group], rank[{}], "
                                           "totalRanks[{}], serverId[{}], deviceType[2],logicDevId[{}], identifier[{}]",
                                           self.pid, group.made / kSecond, rank, group.size(), address, self.local_rank,
                                           log.group_name(group)));
  log.info(
      "op_base.cc:1409",
      fmt::format("[HCCL_TRACE]HcclCommInitRootInfoConfigInner success, take time [2715888]us, rankNum[{}], rank[{}]",
                  group.size(), rank));
}

void write_failure(Plog& log, std::string_view code, std::string_view title, std::string message) {
  const Group& world = log.job.groups[0];
  log.error("op_base.cc:481",
            fmt::format("{} failed, return[0x0000000005000004], rankNum[{}], rank[{}], rootInfo identifier[{}], "
                        "server[{}], logicDevId[-1]",
                        log.job.is_old() ? "[HCCL_TRACE]HcclCommInitRootInfo" : "[InitCommRootInfo]Init", world.size(),
                        log.self.rank, log.group_id(world), log.server(log.self)));
  log.raise({kFirstCall,
             "HCCL function error: hcclCommInitRootInfoConfig(numRanks, &rootInfo, rank, config, &(comm->hcclComm_)), "
             "error code is 4",
             code, title, std::move(message)});
}

void write_roll_call(Plog& log) {
  constexpr std::size_t kPerLine = 8;
  std::vector<std::string> present;
  for (const Process& process : log.job.processes) {
    if (process.fate == Fate::kWaitsToJoin) present.push_back(fmt::format("[{:016}]", process.rank));
  }
  const std::string_view list =
      log.keywords("[InitGroupStage][DisplayConnectionedRank]", "[TopoInfoExchangeServer][DisplayConnectionedRank]");
  log.at(log.self.joins + kConnectTimeout);
  log.error("topoinfo_exchange_server.cc:113",
            fmt::format("{}topo exchange server get socket timeout! timeout[120 s]",
                        log.keywords("[InitGroupStage][RanktableDetect]", "[Get][Connection]")));
  log.error("topoinfo_exchange_server.cc:240", fmt::format("{}total connected num is [{}],line num is [{}]", list,
                                                           present.size(), (present.size() + kPerLine - 1) / kPerLine));
  if (log.job.is_new())
    log.error("topoinfo_exchange_server.cc:242",
              fmt::format("{}need connect rankNum is [{}]", list, log.job.scenario.ranks()));
  for (std::size_t at = 0; at < present.size(); at += kPerLine) {
    log.error("topoinfo_exchange_server.cc:253",
              fmt::format("{}connected rankinfo[LINE {}]: {};", list, at / kPerLine,
                          join(std::span(present).subspan(at, std::min(kPerLine, present.size() - at)), ",")));
  }
}

void write_waiting_to_join(Plog& log) {
  if (log.self.rank == 0) write_roll_call(log);
  log.at(log.self.reports);
  if (log.job.is_new()) {
    std::string absent = "Failed to connect agent[";
    for (const int rank : log.job.culprits) absent += fmt::format("{},", rank);
    log.error("topoinfo_exchange_agent.cc:190",
              fmt::format("TopoDetect ERROR occur !!! fault_type[1], fault_info[\"{}]\"]", absent));
    return write_failure(
        log, "EI0015", "Ranktable_Detect_Failed",
        fmt::format(
            "Failed to collect cluster information of the communicator based on rootInfo detection. Reason: No rank in "
            "the "
            "communicator can connect to the root node within the timeout period. List of unconnected ranks: \"{}]\".",
            absent));
  }
  log.error("adapter_hccp.cc:872",
            "[Recv][RaSocket]errNo[0x0000000005000013] Wait timeout for sockets recv, data[0xffffba63dc41], size[4], "
            "recvSize[0], "
            "The most common cause is that the firewall is incorrectly configured. Check the firewall configuration or "
            "try to disable the firewall.");
  log.error("topoinfo_exchange_base.cc:137", "call trace: hcclRet -> 9");
  log.error("topoinfo_exchange_base.cc:104", "[Recv][ClusterInfoMsg]receive msg length from fdhandle failed, ret[9]");
  write_failure(log, "EI9999", "", "receive msg length from fdhandle failed, ret[9]");
}

void write_root_unreachable(Plog& log) {
  log.at(log.self.reports);
  log.error("topoinfo_exchange_agent.cc:254",
            fmt::format("{}topo exchange agent get socket timeout! timeout[120]",
                        log.keywords("[InitGroupStage][RanktableDetect]", "[Get][Connection]")));
  log.error("topoinfo_exchange_agent.cc:49",
            fmt::format("[TopoInfoExchangeAgent][Setup]TopoExchangeAgent: connect server[{} : 60000] failed",
                        log.job.nodes[0].address));
  write_failure(log, "EI0006", "Communication_Error_Get_Socket",
                "Getting socket times out. Reason: The remote does not initiate a connect request.");
}

void write_bad_setting(Plog& log) {
  log.at(log.self.reports);
  log.error("externalinput.cc:963", "[Parse][rdmaServerLevel]HCCL_RDMA_SL[106] is invalid. except: [0, 7]");
  log.error("externalinput.cc:169",
            fmt::format("{}errNo[0x0000000005000001] In init env variable param, parse HCCL_RDMA_SL failed. errno[1]",
                        log.keywords("[InitGroupStage][EnvConfig]", "[Init][EnvVarParam]")));
  log.raise({kFirstCall,
             "HCCL function error: hcclCommInitRootInfoConfig(numRanks, &rootInfo, rank, config, &(comm->hcclComm_)), "
             "error code is 1",
             "EI0001", "Config_Error_Invalid_Environment_Variable",
             "Environment variable [HCCL_RDMA_SL] is invalid. Reason: Value range[0, 7]."});
}

void write_tls_mismatch(Plog& log) {
  std::array<std::vector<std::string>, 2> lists;
  for (int node = 0; node < log.job.scenario.nodes(); ++node) {
    std::vector<std::string> ranks;
    for (const Process& process : log.job.processes_of(node)) ranks.push_back(std::to_string(process.rank));
    lists[node == log.job.processes[log.job.culprits[0]].node ? 1 : 0].push_back(
        fmt::format("[{}/{}]", log.job.nodes[node].address, join(ranks, ",")));
  }
  std::string message = fmt::format(
      "Value Disable for config \"tls\" is invalid. Expected: \"All ranks are consistent. Current status: rankList for "
      "enabled "
      "tls: {}; rankList for disabled tls:{}; rankList for query failure tls:N/A.\"",
      join(lists[0], ";"), join(lists[1], ";"));
  log.at(log.self.reports);
  log.error("topoinfo_exchange_agent.cc:831", "[InitGroupStage][RanktableCheck]" + message);
  write_failure(log, "EI0016", "Config_Error", std::move(message));
}

}  // namespace

void write_hccl_init(Plog& log) {
  write_settings(log);
  if (log.job.scenario.fault == Fault::kBadSetting && log.self.fate == Fate::kFails) return write_bad_setting(log);
  write_entry(log, log.job.groups[0], log.self.joins);
  if (log.self.fate == Fate::kWaitsToJoin) return write_waiting_to_join(log);
  if (log.self.fate == Fate::kCannotReachRoot) return write_root_unreachable(log);
  if (log.job.scenario.fault == Fault::kTlsMismatch) return write_tls_mismatch(log);
  for (const int number : log.self.groups) {
    const Group& group = log.job.groups[number];
    if (group.made > log.job.fault_time) break;  // a communicator is made at its first use
    if (number != 0)
      write_entry(log, group, group.made - 2 * kSecond + log.job.pick("enters", log.self.rank, 300 * kMillisecond));
    write_success(log, group);
  }
}

}  // namespace faultline::sim
