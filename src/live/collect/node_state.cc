#include "live/collect/node_state.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "base/kernel_files.h"
#include "base/process/run.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "live/record/hardware_sampler.h"
#include "read/bytes/paths.h"
#include "read/fabric/facts.h"
#include "read/metrics/recording.h"

namespace faultline::collect {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kNpuTranscript = "environment_check/npu_info_after.txt";

Text timed_out_reason(Duration limit) {
  return say("it did not answer within {}, and was ended", "{} 内没有响应，已被终止", format_duration(limit));
}

class StateTaker {
 public:
  StateTaker(const StateOptions& options, std::vector<Skipped>& skipped) : options_(options), skipped_(skipped) {}

  std::vector<StateFile> take() && {
    ask_at_large();
    ask_each_device();
    add_versions();
    add_adapters();
    std::vector<StateFile> files;
    for (auto& [name, text] : texts_) {
      const bool is_log = name.starts_with("host_log/");
      const std::string start = name == kNpuTranscript   ? "Datetime: " + format_time(local_time(instant_now())) + "\n"
                                : contains(name, "lldp") ? "# host: " + options_.host + "\n"
                                                         : "";
      files.push_back({name, start + text, is_log});
    }
    return files;
  }

 private:
  struct Query {
    Words command;
    std::string file;
  };

  void want(Words command, std::string file) {
    if (find_program(command.front())) queries_.push_back({std::move(command), std::move(file)});
  }

  // All of them share one time limit, so that a driver that hangs costs it once.
  void run_queries() {
    std::vector<Invocation> invocations;
    for (const Query& query : queries_) {
      invocations.push_back({.command = query.command,
                             .environment = {{"LC_ALL", "C"}},
                             .time_limit = options_.time_limit,
                             .output_limit = std::size_t{128} << 20U});
    }
    const Instant deadline = instant_now() + options_.time_limit;
    const auto outputs = run_programs(invocations, {.at_once = 32, .stop = [&] { return instant_now() > deadline; }});
    for (std::size_t i = 0; i < outputs.size(); ++i) keep(queries_[i], outputs[i]);
    queries_.clear();
  }

  void keep(const Query& query, const Result<Output>& output) {
    Words shown = query.command;
    shown.front() = base_name(shown.front());
    const std::string command = join(shown, " ");
    const bool hung = output && output->timed_out;
    if (hung) hung_.insert(shown.front());
    if (!output || !output->succeeded()) {
      const std::string said =
          !output ? reason(output.error()) : std::string(trim(output->err.empty() ? output->out : output->err));
      const Text why = hung ? timed_out_reason(options_.time_limit)
                            : say("it failed: {}", "执行失败：{}", shorten(before(without_secrets(said), "\n"), 200));
      // Sixteen cards that fail alike are one line.
      if (complaints_.emplace(shown.front(), why.en).second) skipped_.push_back({"`" + command + "`", why});
      // A refusal may be about our rights, but a driver that hangs, or tells of a lost card, is evidence.
      if (hung && command == "npu-smi info") texts_[query.file] += command + "\n(no answer)\n\n";
      if (output && shown.front() == "nvidia-smi" && contains(output->out, "GPU")) texts_[query.file] += output->out;
      return;
    }
    if (output->cut)
      skipped_.push_back({"`" + command + "`", {"its output was cut at 128 MiB", "输出在 128 MiB 处被截断"}});
    if (shown.front() == "journalctl" && contains(output->err, "not seeing messages")) {
      skipped_.push_back({"`journalctl`", {"this user may not read the system's journal", "当前用户无权读取系统日志"}});
    }
    if (trim(output->out).empty() || trim(output->out) == "-- No entries --") return;
    const bool is_transcript = query.file == kNpuTranscript || shown.front() == "hccn_tool";
    texts_[query.file] += is_transcript ? fmt::format("{}\n{}\n", command, output->out) : output->out;
    if (command == "npu-smi info -m") chip_table_ = output->out;
  }

  void ask_at_large() {
    want({"dmesg", "-T"}, "host_log/dmesg");
    // Unlike dmesg, the journal has the kernel's last words before a reboot.
    const auto is_readable = [&](const char* path) { return ::access((options_.root + path).c_str(), R_OK) == 0; };
    if (!is_readable("/var/log/messages") && !is_readable("/var/log/syslog")) {
      Words command = {"journalctl", "--no-pager", "--output=short-iso", "_TRANSPORT=kernel",
                       fmt::format("--since=@{}", options_.window.since / kSecond)};
      want(std::move(command), "host_log/journal");
    }
    want({"npu-smi", "info"}, kNpuTranscript);
    want({"npu-smi", "info", "-m"}, kNpuTranscript);
    want({"nvidia-smi", "-q"}, "environment_check/nvidia-smi.txt");
    want({"lldpctl", "-f", "keyvalue"}, "environment_check/lldp.txt");
    run_queries();
  }

  void ask_each_device() {
    constexpr std::size_t kMostDevices = 64;
    std::set<int> devices;
    std::set<std::string> cards;
    for (const std::string_view line : split(chip_table_, '\n')) {
      // Card, chip and logical id; a management chip has "-" for the last.
      const std::vector<std::string_view> cells = split_words(line);
      if (cells.size() < 4 || !to_int(cells[0]) || !to_int(cells[1]) || !to_int(cells[2])) continue;
      if (hung_.contains("npu-smi") || devices.size() == kMostDevices) break;
      const std::string card(cells[0]);
      for (const char* topic : {"health", "board"}) {
        want({"npu-smi", "info", "-i", card, "-c", std::string(cells[1]), "-t", topic}, kNpuTranscript);
      }
      if (cards.insert(card).second) {
        for (const char* topic : {"usages", "ecc"}) want({"npu-smi", "info", "-i", card, "-t", topic}, kNpuTranscript);
      }
      devices.insert(to_int(cells[3]).value_or(*to_int(cells[2])));  // the physical id, where there is that column
    }
    std::set<int> in_dev;
    for (const std::string& name : names_in(options_.root + "/dev")) {
      if (const auto device = name.starts_with("davinci") ? to_int(after(name, "davinci")) : std::nullopt)
        in_dev.insert(*device);
    }
    const std::string tool =
        find_program("hccn_tool").value_or(options_.root + "/usr/local/Ascend/driver/tools/hccn_tool");
    for (const int device : in_dev.empty() ? devices : in_dev) {
      const std::string id = std::to_string(device);
      for (const char* topic : {"-link", "-link_stat", "-net_health", "-ip", "-fec", "-optical", "-tls", "-stat"}) {
        want({tool, "-i", id, topic, "-g"}, kNpuTranscript);
      }
      want({tool, "-i", id, "-lldp", "-g"}, "environment_check/device_lldp.txt");
    }
    run_queries();
  }

  void add_versions() {
    for (const char* file : {"driver/version.info", "firmware/version.info",
                             "ascend-toolkit/latest/aarch64-linux/ascend_toolkit_install.info",
                             "ascend-toolkit/latest/x86_64-linux/ascend_toolkit_install.info"}) {
      const std::string text = read_kernel_file(fmt::format("{}/usr/local/Ascend/{}", options_.root, file));
      if (!text.empty()) texts_[kNpuTranscript] += fmt::format("cat /usr/local/Ascend/{}\n{}\n", file, text);
    }
  }

  void add_adapters() {
    const std::string all = options_.root + "/sys/class/infiniband/";
    std::string lines;
    for (const std::string& adapter : names_in(all)) {
      const auto value = [&](const std::string& file) {
        return std::string(trim(read_kernel_file(fmt::format("{}{}/{}", all, adapter, file))));
      };
      const std::string event = value("device/uevent");
      std::string pci(before(after(event, "PCI_SLOT_NAME="), "\n"));
      if (pci.empty()) pci = base_name(real_path(all + adapter + "/device"));
      lines += fmt::format("{} {} {} firmware {}", adapter, value("node_guid"), pci, value("fw_ver"));
      for (const std::string& port : names_in(all + adapter + "/ports")) {
        const std::string folder = "ports/" + port;
        lines += fmt::format("; port {} {} {} {} {}", port, value(folder + "/link_layer"),
                             after(value(folder + "/state"), ": "), after(value(folder + "/phys_state"), ": "),
                             value(folder + "/rate"));
      }
      lines += '\n';
    }
    if (lines.empty()) return;
    texts_["environment_check/adapters.txt"] =
        fmt::format("{}\n# host: {}\n{}", fabric::kAdapterListMark, options_.host, lines);
  }

  const StateOptions& options_;
  std::vector<Skipped>& skipped_;
  std::vector<Query> queries_;
  std::map<std::string, std::string> texts_;
  std::set<std::string> hung_;
  std::set<std::pair<std::string, std::string>> complaints_;
  std::string chip_table_;
};

}  // namespace

std::vector<StateFile> take_node_state(const StateOptions& options, std::vector<Skipped>& skipped) {
  // One round of `record`: clocks, temperatures and the ports' counters.
  const Instant deadline = instant_now() + 2 * options.time_limit;
  std::future<HardwareRound> sampled = std::async(std::launch::async, [&] {
    return HardwareSampler(options.time_limit, [&] { return instant_now() > deadline; }, options.root).sample();
  });
  std::vector<StateFile> files = StateTaker(options, skipped).take();
  const HardwareRound round = sampled.get();

  std::string recording;
  const double now = static_cast<double>(instant_now()) / kSecond;
  for (const Sample& sample : round.samples) recording += recording_sample(now, sample.key, sample.readings);
  if (!recording.empty())
    files.push_back({"environment_check/counters.jsonl", recording_header(options.host) + recording});
  for (const ToolProblem& problem : round.problems) {
    const std::string tool = "`" + problem.tool;
    if (std::ranges::any_of(skipped, [&](const Skipped& one) { return one.file.starts_with(tool); })) continue;
    skipped.push_back({tool + "`", problem.timed_out
                                       ? timed_out_reason(options.time_limit)
                                       : say("it gave no counters: {}", "没有给出计数器：{}", problem.detail)});
  }
  return files;
}

}  // namespace faultline::collect
