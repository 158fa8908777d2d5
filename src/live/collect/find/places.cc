#include "live/collect/find/places.h"

#include <array>
#include <filesystem>

#include "base/sequences.h"
#include "base/strings.h"
#include "live/net/launch.h"

namespace faultline::collect {
namespace {

struct LogVariable {
  const char* name;
  LogKind kind;
  const char* ending;
};

constexpr std::array<LogVariable, 10> kLogVariables = {{
    {"ASCEND_PROCESS_LOG_PATH", LogKind::kCann, ""},
    {"ASCEND_WORK_PATH", LogKind::kCann, "/log"},
    {"MINDIE_LOG_PATH", LogKind::kJob, ""},
    {"GLOG_log_dir", LogKind::kJob, ""},
    {"PET_LOG_DIR", LogKind::kJob, ""},
    {"NCCL_DEBUG_FILE", LogKind::kJob, ""},
    {"TORCH_FR_DUMP_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCH_HCCL_DEBUG_INFO_TEMP_FILE", LogKind::kJob, "[0-9]*"},
    {"TORCHELASTIC_ERROR_FILE", LogKind::kJob, ""},
}};

}  // namespace

void JobSettings::read_variable(std::string_view name, std::string_view value) {
  for (const LogVariable& variable : kLogVariables) {
    if (name != variable.name) continue;
    std::string path(value);
    if (name == "NCCL_DEBUG_FILE") path = replace_all(path, "%h", kNodeMark);
    if (name == "TORCHELASTIC_ERROR_FILE") {  // LOG_DIR/RUN/attempt_N/LOCAL_RANK/error.json
      if (!contains(path, "/attempt_")) continue;
      path.resize(path.rfind("/attempt_"));
    }
    add(variable.kind, path, variable.ending);
  }
}

void JobSettings::read_command(const std::vector<std::string>& words) {
  bool of_faultline = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view option = before(words[i], "=");
    const std::string_view next = i + 1 < words.size() ? std::string_view(words[i + 1]) : "";
    const std::string_view value = contains(words[i], "=") ? after(words[i], "=") : next;
    if (base_name(option) == "faultline") of_faultline = next == "run" || next == "record";
    if (option == "--") of_faultline = false;
    if (option == "--log-dir" || option == "--log_dir" || option == "--output-filename") add(LogKind::kJob, value);
    if (of_faultline && (option == "--out" || option == "-o" || option == "--output")) {
      add(LogKind::kJob, value, "/{node}");
    }
    const bool is_log = next.ends_with(".log") || next.ends_with(".out") || next.ends_with(".err");
    if (is_log && (option == ">" || option == "tee" || option == "-a")) add(LogKind::kJob, next);
  }
}

void JobSettings::add(LogKind kind, std::string_view path, std::string_view ending) {
  if (path.empty() || path.find(kUnknownPart) != std::string_view::npos || path.starts_with("/dev/std")) return;
  const std::string whole = absolute_path(path, folder);
  // The working folder holds code and data, and a prefix such as "dumps/" means the files inside.
  if (ending.empty() && (whole == folder || whole == "/")) return;
  const std::string pattern = literal_glob(whole) + (path.ends_with('/') && ending.starts_with('[') ? "/" : "");
  places.insert({kind, replace_all(pattern, "%p", "[0-9]*") + std::string(ending), reader_});
}

std::string literal_glob(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::string absolute_path(std::string_view path, std::string_view folder) {
  std::error_code error;
  const std::filesystem::path start = folder.empty() ? std::filesystem::current_path(error) : folder;
  std::string whole = (start / path).lexically_normal().string();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

Places default_places(const std::string& home, const std::string& root) {
  Places places;
  const auto add = [&](LogKind kind, const std::string& start, std::initializer_list<const char*> patterns) {
    for (const char* pattern : patterns) places.insert({kind, literal_glob(start) + pattern});
  };
  if (!home.empty()) {
    add(LogKind::kCann, home, {"/ascend/log"});
    add(LogKind::kJob, home, {"/mindie/log", "/atb/log", "/.cache/torch/*_trace_rank_[0-9]*"});
  }
  add(LogKind::kScratch, root, {"/tmp/torchelastic_*", "/tmp/*_trace_rank_[0-9]*", "/tmp/ray/session_2*/logs"});
  add(LogKind::kHost, root,
      {"/var/log/messages*", "/var/log/syslog*", "/var/log/sysmonitor.log*", "/var/crash/*/vmcore[-_]dmesg.txt"});
  add(LogKind::kDevice, root, {"/var/log/npu/slog", "/var/log/npu/hisi_logs"});
  add(LogKind::kCluster, root, {"/var/log/mindx-dl/*", "/var/log/ascend-docker-runtime"});
  return places;
}

Places places_in_own_environment() {
  JobSettings settings(absolute_path("."), 0);
  for (const LogVariable& variable : kLogVariables) {
    settings.read_variable(variable.name, net::process_environment(variable.name).value_or(""));
  }
  return std::move(settings.places);
}

}  // namespace faultline::collect
