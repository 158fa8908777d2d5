#include "ascend_fd/node_logs.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "read/bytes/document.h"
#include "read/bytes/paths.h"

namespace faultline::ascend_fd {
namespace {

// People point these at /var/log or at a working folder, where other programs' errors would pass for the job's.
constexpr auto kLogFlags = std::to_array<LogFlag>({
    {"--process_log", "CANN's logs", "process_log"},
    {"--device_log", "What msnpureport exported", "device_log"},
    {"--host_log", "The host's logs, such as /var/log", "host_log",
     "messages* dmesg* syslog* kern.log* sysmonitor* vmcore?dmesg* dmidecode*"},
    {"--env_check", "npu_info_before.txt, npu_info_after.txt and metrics", "environment_check"},
    {"--dl_log", "MindCluster's logs", "dl_log"},
    {"--mindie_log", "MindIE's logs", "mindie"},
    {"--pymotor_vllm_log", "vLLM's and PyMotor's logs", "pymotor_vllm_log", "vllm-*.log* mindie-motor-*.log*"},
    {"--amct_log", "AMCT's logs", "amct_log", "amct*.log*"},
    {"--bmc_log", "A BMC's logs", "bmc_log", "", false},
    {"--lcne_log", "A switch's logs", "lcne_log", "", false},
    {"--bus_log", "A switch's logs, on Ascend 950", "lcne_log bus_log"},
    {kCustomLogFlag, "The files that custom_parse_file of `config` names", "", "", false},
    {kTrainLogFlag, "The job's own output: files, or folders of .txt and .log files", "train_log", "*.txt *.log"},
});

bool fits_a_glob(std::string_view path, std::string_view globs) {
  const std::string name(base_name(path));
  return std::ranges::any_of(split_words(globs), [&](std::string_view glob) {
    return ::fnmatch(std::string(glob).c_str(), name.c_str(), 0) == 0;
  });
}

bool is_taken_by(const LogFlag& flag, const std::string& path, const Knowledge& knowledge) {
  if (flag.name == kCustomLogFlag) return knowledge.extra_log(path) != nullptr;
  return flag.files.empty() || fits_a_glob(path, flag.files);
}

// Whether the flag stands in for this file of --input_path.
bool is_replaced_by(const LogFlag& flag, const std::string& path) {
  const auto holds = [&](std::string_view folder) { return contains("/" + path, fmt::format("/{}/", folder)); };
  if (std::ranges::any_of(split_words(flag.folders), holds)) return true;
  if (flag.name == kTrainLogFlag) return fits_a_glob(path, "*rank-*.txt *rank-*.log *worker-*.txt *worker-*.log");
  return flag.name == "--host_log" && !contains(path, "dev-os-") && fits_a_glob(path, flag.files);
}

struct Selection {
  std::vector<std::string> files;
  Coverage coverage;

  // Gives how many files it passed over.
  Result<std::size_t> add(const std::string& path, const std::function<bool(const std::string&)>& is_wanted) {
    std::vector<Skipped> skipped;
    const Result<std::vector<InputFile>> listed = list_files(std::span(&path, 1), skipped);
    if (!listed) return fail(listed.error());
    const bool of_folder = is_folder(path);
    std::size_t passed_over = 0;
    for (const InputFile& file : *listed) {
      of_folder && !is_wanted(file.path) ? void(++passed_over) : files.push_back(file.location);
    }
    for (const Skipped& one : skipped) {
      if (of_folder && !is_wanted(one.file)) continue;
      coverage.skipped.push_back({of_folder ? fmt::format("{}/{}", shown_path(path), one.file) : one.file, one.reason});
    }
    return passed_over;
  }
};

Result<Selection> select_files(const NodeLogs& logs, const Knowledge& knowledge, Remarks& remarks) {
  Selection selection;
  if (!logs.input.empty()) {
    const Result<std::size_t> added = selection.add(logs.input, [&](const std::string& path) {
      return std::ranges::none_of(logs.flagged, [&](const auto& one) { return is_replaced_by(*one.first, path); });
    });
    if (!added) return fail(added.error());
  }
  for (const auto& one : logs.flagged) {
    const LogFlag& flag = *one.first;
    const std::string shown = shown_path(one.second);
    const std::size_t earlier = selection.files.size();
    const Result<std::size_t> passed_over = selection.add(one.second, [&](const std::string& path) {
      return is_taken_by(flag, fmt::format("{}/{}", shown, path), knowledge);
    });
    if (!passed_over) return fail(passed_over.error());
    if (selection.files.size() == earlier)
      remarks.warnings.push_back(fmt::format("{} {} holds no log of that kind", flag.name, shown));
    if (*passed_over == 0) continue;
    selection.coverage.skipped.push_back({shown, say("{} of its files do not have the names that {} takes",
                                                     "其中 {} 个文件的名称不属于 {} 的范围", *passed_over, flag.name)});
  }
  if (selection.files.empty()) return fail({.what = "there is no log to read in the given folders"});
  return selection;
}

void warn_of_several_nodes(const Digest& digest, Remarks& remarks) {
  std::set<std::string_view> holders;
  for (const Life& life : digest.lives) {
    if (contains(life.quote.file, "/process_log/")) holders.insert(before(life.quote.file, "/process_log/"));
  }
  if (holders.size() < 2) return;
  remarks.warnings.push_back(fmt::format(
      "the input has {} process_log folders, which were read as one node's; for several nodes, parse each by itself",
      holders.size()));
}

}  // namespace

std::span<const LogFlag> log_flags() { return kLogFlags; }

Result<Digest> read_node_logs(const NodeLogs& logs, const Knowledge& knowledge, Remarks& remarks) {
  Result<Selection> selection =
      logs.flagged.empty() ? Selection{.files = {logs.input}} : select_files(logs, knowledge, remarks);
  if (!selection) return fail(selection.error());
  Result<Digest> digest = read_inputs(selection->files, knowledge, {.node = logs.node});
  if (!digest) return digest;
  append(*digest, {.coverage = std::move(selection->coverage)});
  warn_of_several_nodes(*digest, remarks);
  return digest;
}

}  // namespace faultline::ascend_fd
