// Who is who in a cleaned folder, and what ascend-fd learnt from logs of which it kept no line.
#include <algorithm>
#include <set>

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "model/state_keys.h"
#include "read/ascend_fd/contents.h"
#include "read/jobs/hccl_words.h"
#include "read/nodes/inventories.h"
#include "read/nodes/serving.h"

namespace faultline::ascend_fd {
namespace {

void add_value(const CleanedFile& file, const Who& who, std::string_view name, const Json& value, const char* key,
               Digest& digest) {
  if (value.string().empty()) return;
  digest.attributes.push_back({who, file.quote(name, value), key, std::string(value.string())});
}

void add_tls(const CleanedFile& file, const Who& who, const Json& state, Digest& digest) {
  const std::string word = lower(state.kind() == Json::Kind::kString ? std::string(state.string()) : state.dump());
  const bool on = word == "on" || word == "1" || word == "true";
  if (!who.pid || (!on && word != "off" && word != "0" && word != "false")) return;
  digest.attributes.push_back({who, file.quote("tls_status", state), attribute::kTls, on ? "on" : "off"});
}

std::string group_named(std::string_view identifier) {
  return identifier == "identifier-NA" ? std::string(kWholeJob) : hccl::group_name(identifier);
}

std::optional<int> pid_in(std::string_view text) {
  const std::optional<int> pid = to_int(text);
  return pid > 0 ? pid : std::nullopt;
}

std::string shown_lines(const Json& process) {
  std::set<std::string_view> seen;
  std::string lines;
  const auto add = [&](const Json& text) {
    for (const std::string_view line : split(text.string(), '\n')) {
      if (!line.empty() && seen.insert(line).second) lines.append(line).append("\n");
    }
  };
  for (const char* kind : {"normal", "error"}) std::ranges::for_each(process["show_logs"][kind].items(), add);
  for (const Json& timeout : process["error"]["timeout_error_events_list"].items()) add(timeout["key_info"]);
  return lines;
}

// Stands in for the process's plog-parser file, in case that was not copied.
void read_kept_lines(const CleanedFile& file, Who who, const Json& process, Digest& digest) {
  const Json& base = process["base"];
  const std::string name =
      fmt::format("plog-parser-{}-{}.log", *who.pid, time_in(process["error"]["first_error_time"]) ? 1 : 0);
  Digest facts = file.read_lines(name, shown_lines(process));
  who.device = id_in(base["logic_device_id"]);
  for (const auto& [identifier, seat] : base["rank_map"].members()) {
    const std::string group = group_named(identifier);
    if (std::ranges::count(facts.members, group, &Member::group) > 0) continue;
    facts.members.push_back({.who = who,
                             .quote = file.quote(identifier, seat),
                             .group = group,
                             .rank = id_in(seat["rank_id"]),
                             .size = id_in(seat["rank_num"])});
  }
  add_value(file, who, "server_id", base["server_id"], attribute::kHostAddress, facts);
  add_value(file, who, "phy_device_id", base["phy_device_id"], attribute::kPhysicalDevice, facts);
  for_each_quote(facts, [&](Quote& quote) { quote.file = file.path + "/" + name; });
  append(digest, std::move(facts));
}

// "GROUP:RANK", from the device's log.
void read_device_wait(const CleanedFile& file, const Who& who, const Json& remote, Digest& digest) {
  const std::size_t colon = remote.string().rfind(':');
  if (colon == std::string_view::npos) return;
  Wait wait{.who = who,
            .quote = file.quote("aicpu_notify_wait_remote", remote),
            .phase = Phase::kExecution,
            .group = group_named(remote.string().substr(0, colon))};
  if (const std::optional<int> rank = id_in(remote.string().substr(colon + 1))) wait.peers = {{.rank = rank}};
  digest.waits.push_back(std::move(wait));
}

}  // namespace

void read_processes(const CleanedFile& file, Digest& digest) {
  for (const auto& [pid, process] : file.json.members()) {
    const Who who{.pid = pid_in(pid)};
    if (!who.pid) continue;
    read_kept_lines(file, who, process, digest);
    add_value(file, who, "device_ip", process["base"]["device_ip"], attribute::kDeviceAddress, digest);
    add_tls(file, who, process["tls_status"], digest);
    read_device_wait(file, who, process["aicpu_notify_wait_remote"], digest);
    // The routine lines that showed how long it lived are gone.
    Life last{.who = who, .quote = file.quote("end_train_time", process["end_train_time"])};
    last.quote.time = time_in(process["end_train_time"]);
    if (last.quote.time) digest.lives.push_back(std::move(last));
  }
}

void read_addresses(const CleanedFile& file, Digest& digest) {
  for (const auto& [device, address] : file.json["device_ip"].members()) {
    if (id_in(device)) add_value(file, {.device = id_in(device)}, device, address, state::kAddress, digest);
  }
  for (const auto& [pid, state] : file.json["device_tls"].members()) add_tls(file, {.pid = pid_in(pid)}, state, digest);
}

void read_server(const CleanedFile& file, Digest& digest) {
  const std::string path = "/" + file.path;
  const bool of_host = !contains(path, "/bmc/") && !contains(path, "/lcne/");
  const auto add = [&](const char* name, const char* key) { add_value(file, {}, name, file.json[name], key, digest); };
  add("container_ip", kServingContainer);
  add("Serial Number", of_host ? identity::kHostSerial : identity::kSerial);
  add("Board Serial Number", identity::kSerial);
  for (const char* key : {"device_info", "link_error_info", "pull_kv_error_info"}) {
    if (file.json[key].members().empty()) continue;
    digest.coverage.skipped.push_back(
        {file.path, say("its {} is not used, only the MindIE lines that ascend-fd kept; give the MindIE logs instead",
                        "未使用其中的 {}，只使用了 ascend-fd 保留的 MindIE 日志行；请改为提供 MindIE 原始日志", key)});
  }
}

void read_instances(const CleanedFile& file, Digest& digest) {
  for (const auto& [instance, containers] : file.json.members()) {
    std::string name = instance;
    std::ranges::replace(name, ' ', '_');
    for (const Json& address : containers.items()) {
      digest.attributes.push_back({.quote = file.quote(instance, containers),
                                   .key = kServingMember,
                                   .value = fmt::format("{} {}", address.string(), name)});
    }
  }
}

}  // namespace faultline::ascend_fd
