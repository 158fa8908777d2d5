#include "read/lines/source_kind.h"

#include <algorithm>
#include <span>

#include "base/strings.h"
#include "read/lines/log_line.h"

namespace faultline {
namespace {

constexpr int kLinesJudged = 20;
constexpr std::size_t kBytesJudged = 8192;

using Words = std::initializer_list<std::string_view>;

bool in_folder(std::string_view path, Words folders) {
  const std::vector<std::string_view> parts = split(path, '/');
  return std::find_first_of(parts.begin(), parts.end() - 1, folders.begin(), folders.end()) != parts.end() - 1;
}

bool is_named(std::string_view path, Words starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return base_name(path).starts_with(start); });
}

// MindCluster's Go components: "[WARN]     2024/01/10 03:28:38.643290 17   dir/file.go:190", and klog.
bool is_go_log(const LogLine& line) {
  return line.header == Header::kLogger && line.time && contains(line.text.substr(0, 120), ".go:");
}

bool is_of_system(const LogLine& line) { return line.header == Header::kKernel || line.header == Header::kSyslog; }

// A program may stamp its first lines as the kernel does.
bool stays_with_the_system(std::string_view head) {
  std::vector<std::string_view> lines = split(head.substr(0, kBytesJudged), '\n');
  std::erase_if(lines, [](std::string_view text) { return trim(text).empty(); });
  const std::span<std::string_view> last = std::span(lines).last(std::min<std::size_t>(lines.size(), kLinesJudged));
  return 2 * std::ranges::count_if(last, [](std::string_view text) { return is_of_system(take_record(text)); }) >
         std::ssize(last);
}

}  // namespace

Source source_of(std::string_view path, std::string_view head) {
  int lines = 0;
  int cann = 0;
  int device = 0;
  int host = 0;
  int cluster = 0;
  int management = 0;
  for (std::string_view text : split(head.substr(0, kBytesJudged), '\n')) {
    if (trim(text).empty()) continue;
    const LogLine line = take_record(text);
    cann += line.header == Header::kCann;
    device += (line.header == Header::kCann && line.module == "KERNEL") || contains(line.text, "system exception code");
    host += is_of_system(line);
    cluster += is_go_log(line);
    management += contains(line.text, " %%01");
    if (++lines == kLinesJudged) break;
  }
  const auto most = [&](int count) { return count * 2 > lines; };
  if (most(management) || in_folder(path, {"bmc_log", "lcne_log", "bus_log", "bmc", "lcne", "dump_info"}) ||
      is_named(path, {"devm_bddrvadp", "cpdt_checkcc", "diag_display_info", "mdb_info"})) {
    return Source::kManagement;
  }
  if (most(device) || in_folder(path, {"slog", "hisi_logs"}) || is_named(path, {"host_kernel.log", "device-os_"})) {
    return Source::kDevice;
  }
  if (most(cann)) return Source::kCann;
  const bool of_component = in_folder(path, {"devicePlugin", "noded", "volcano-scheduler", "volcano-controller",
                                             "ascend-docker-runtime", "npu-exporter"});
  if (most(cluster) || of_component) return Source::kCluster;
  // One job line among them would be lost on the host's rules, while the service's rules know kernel lines too.
  const bool of_host = (most(host) && stays_with_the_system(head)) ||
                       is_named(path, {"dmesg", "vmcore-dmesg", "vmcore_dmesg", "sysmonitor"});
  // The system's own programs print tracebacks too.
  const bool has_job =
      contains(head, "[rank") || (contains(head, "Traceback (most") && !is_named(path, {"syslog", "messages"}));
  if (of_host && !has_job) return Source::kHost;
  return Source::kService;
}

}  // namespace faultline
