// Who a CANN process is: its communicators, devices, addresses and settings, from the lines of its start-up.
#include <map>

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"
#include "read/jobs/hccl_words.h"

namespace faultline {
namespace {

Stage stage_of(std::string_view body) {
  if (contains_any(body, {" failed, ", "Init failed"})) return Stage::kFailed;
  if (contains(body, "success") || contains(body, "hcclCommInitInfo:")) return Stage::kJoined;
  return Stage::kEntered;
}

class HcclIdentity final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (contains(body, "attr init success")) return note(Change::kStarted, line, sink);
    if (contains_any(body, {"HcclCommResume:success", "retry exec success"}))
      return note(Change::kRecovered, line, sink);
    if (contains(body, "destroy complete")) return read_destroy(line, sink);
    if (read_setting(line, sink)) return true;
    read_addresses(line, sink);
    return read_membership(line, sink);
  }

  void finish(FactSink& sink) override {
    for (auto& [thread, member] : latest_) sink.add(std::move(member));
  }

 private:
  static bool note(Change change, const LogLine& line, FactSink& sink) {
    auto life = stated_by<Life>(line);
    life.change = change;
    sink.add(std::move(life));
    return true;
  }

  static bool read_destroy(const LogLine& line, FactSink& sink) {
    auto member = stated_by<Member>(line);
    member.group = contains(line.body, "hcom destroy") ? kWholeJob : hccl::group_name(field(line.body, {"group"}));
    member.stage = Stage::kLeft;
    if (!member.group.empty()) sink.add(std::move(member));
    return true;
  }

  static bool read_setting(const LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    const std::string_view seconds = field(body, {"timeOut", "to"});
    if (contains_any(body, {"HCCL_CONNECT_TIMEOUT set", "HCCL_CONNECT_TIMEOUT is set"})) {
      sink.add_attribute(line, attribute::kConnectTimeout, seconds);
    } else if (contains_any(body, {"HCCL_EXEC_TIMEOUT set", "ExecTimeOut is set"})) {
      sink.add_attribute(line, attribute::kExecutionTimeout, seconds);
    } else if (const auto tls = number_after(body, "TLS SWITCH (")) {
      sink.add_attribute(line, attribute::kTls, *tls == 0 ? "off" : "on");
    } else if (contains(body, "phySuperPodId[")) {
      sink.add_attribute(line, attribute::kLocalDomain, field(body, {"phySuperPodId"}));
    } else {
      return false;
    }
    return true;
  }

  static void read_addresses(LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    if (const auto logical = rank_field(body, {"deviceLogicId", "logicDevId", "devLogicId", "device"})) {
      line.who.device = logical;
    }
    // "host ip" is left alone: it is the root's address, not the writer's.
    const std::string_view server = field(body, {"hostIp", "server", "serverId"});
    sink.add_attribute(line, attribute::kHostAddress, before(server, "%"));
    sink.add_attribute(line, attribute::kInterface, after(server, "%"));
    sink.add_attribute(line, attribute::kPhysicalDevice, field(body, {"phydevId", "devicePhyId", "devPhyId"}));
    if (const std::string_view address = field(body, {"deviceIp"}); address != "0.0.0.0") {
      sink.add_attribute(line, attribute::kDeviceAddress, address);
    }
    if (contains(body, "[Vnic]Listen")) sink.add_attribute(line, attribute::kLocalAddress, field(body, {"ip"}));
    if (contains(body, "[Nic]Listen")) sink.add_attribute(line, attribute::kDeviceAddress, field(body, {"ip"}));
  }

  // One communicator's set-up takes several lines, not all of which name it, and it can have two names.
  bool read_membership(const LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    const std::optional<int> rank = rank_field(body, {"rank"});
    const std::optional<int> size = rank_field(body, {"ranks", "rankNum", "totalRanks", "nRanks"});
    if (!rank || !size || *rank >= *size) return false;
    const std::string name(contains(body, "hcom init") ? kWholeJob : hccl::group_name(field(body, {"identifier"})));
    const Stage stage = stage_of(body);

    const auto [entry, is_first] = latest_.try_emplace({line.who.pid.value_or(0), line.thread});
    Member& member = entry->second;
    const bool same_names = name.empty() || name == member.group || name == member.alias;
    const bool continues = !is_first && member.rank == rank && member.size == size && !contains(body, "Entry-") &&
                           (member.stage == Stage::kEntered || (same_names && stage != Stage::kEntered));
    if (!continues) {
      if (!is_first) sink.add(std::move(member));
      member = stated_by<Member>(line);
      member.rank = rank;
      member.size = size;
    }
    if (!name.empty()) (contains(name, "%") ? member.alias : member.group) = name;
    if (member.group.empty()) member.group = member.alias;
    if (line.who.device) member.who.device = line.who.device;
    if (const std::string_view root = field(body, {"host ip"}); !root.empty()) member.root_host = root;
    if (member.root_host.empty()) member.root_host = before(member.alias, "%");
    member.stage = stage;
    if (stage == Stage::kJoined) member.joined = line.time;
    if (latest_.size() > kMostThreads) flush(sink);
    return true;
  }

  void flush(FactSink& sink) {
    finish(sink);
    latest_.clear();
  }

  static constexpr std::size_t kMostThreads = 4096;
  std::map<std::pair<int, int>, Member> latest_;  // by pid and thread
};

}  // namespace

DialectKind hccl_identity() {
  return {.sources = {Source::kCann},
          .keywords = {"attr init success", "Entry-HcclCommInit", "Entry-HcclCreateSubComm", "SetupAgent ",
                       "SetupGroupMember", "hcclCommInitInfo:", "success, take time", "success,take time",
                       "retry exec success", "[LocalRank Key Info]", "ic]Listen on ip", "[RootInfoDetect]",
                       "destroy complete", "_TIMEOUT set by", "_TIMEOUT is set", "ExecTimeOut is set", "TLS SWITCH (",
                       "phySuperPodId["},
          .error_keywords = {"Init failed, return", "RootInfo failed, return", "hcom init failed"},
          .only_from_hccl = true,
          .make = make_dialect<HcclIdentity>};
}

}  // namespace faultline
