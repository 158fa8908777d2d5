#include "live/record/hardware_sampler.h"

#include <algorithm>
#include <chrono>

#include "base/kernel_files.h"
#include "base/process/run.h"
#include "base/strings.h"
#include "model/metrics.h"
#include "read/bytes/table.h"
#include "read/metrics/devices.h"
#include "read/metrics/ports.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

constexpr int kLongestRest = 64;

// "name : value" lines, with a block for each chip of the card.
std::vector<Sample> read_npu_smi(std::string_view output, const SeriesKey& key) {
  std::vector<Sample> chips;
  std::vector<std::string_view> names;
  for (const std::string_view line : split(output, '\n')) {
    const std::string_view name = trim(before(line, ":"));
    const std::string_view value = trim(after(line, ":"));
    std::vector<Reading> readings;
    add_device_reading(name, value, to_double(value), readings);
    if (readings.empty()) continue;
    if (chips.empty() || std::ranges::count(names, name) > 0) {
      chips.push_back({key});
      names.clear();
    }
    names.push_back(name);
    chips.back().readings.push_back(readings.front());
  }
  // A card's management chip has a temperature and no clock.
  std::erase_if(chips, [](const Sample& chip) {
    return std::ranges::count(chip.readings, metric::kClock, &Reading::metric) == 0;
  });
  for (int chip = 0; Sample & sample : chips)
    sample.key.who.device = *key.who.device * static_cast<int>(chips.size()) + chip++;
  return chips;
}

std::vector<Sample> read_nvidia_smi(std::string_view output, const SeriesKey& key) {
  MemorySource source(output);
  auto table =
      Table::open(source, "nvidia-smi", [](const TableHeader& header) { return header.find({"index"}).has_value(); });
  std::vector<Sample> samples;
  while (table && table->next().value_or(false)) {
    const TableHeader& header = table->header();
    Sample sample{key};
    sample.key.who.device = to_id(table->number(*header.find({"index"})));
    if (const auto name = header.find({"name"})) sample.key.name = table->cell(*name);
    for (std::size_t column = 0; column < header.names.size(); ++column) {
      add_device_reading(header.names[column], table->cell(column), table->number(column), sample.readings);
    }
    if (sample.key.who.device && !sample.readings.empty()) samples.push_back(std::move(sample));
  }
  return samples;
}

std::vector<Sample> read_counters(std::string_view output, const SeriesKey& key) {
  Sample sample{key};
  for (const std::string_view line : split(output, '\n')) {
    add_counter(before(line, ":"), to_double(after(line, ":")), sample.readings);
  }
  return sample.readings.empty() ? std::vector<Sample>() : std::vector{sample};
}

std::string tool_name(const std::vector<std::string>& command) { return std::string(base_name(command.front())); }

}  // namespace

HardwareSampler::HardwareSampler(Duration time_limit, std::function<bool()> stop, std::string root)
    : time_limit_(time_limit), stop_(std::move(stop)), root_(std::move(root)) {}

std::vector<int> HardwareSampler::ascend_cards(HardwareRound& round) const {
  const Invocation list{.command = {"npu-smi", "info", "-l"}, .time_limit = time_limit_};
  const auto output = run_programs({&list, 1}, {.stop = stop_}).front();
  const std::string text = output ? output->out : "";
  std::vector<int> cards;
  for (const std::string_view line : split(text, '\n')) {
    const auto card = trim(before(line, ":")) == "NPU ID" ? to_int(after(line, ":")) : std::nullopt;
    if (card && *card >= 0 && *card < kMaxRanks && cards.size() < 64) cards.push_back(*card);
  }
  if (cards.empty()) {
    round.problems.push_back(
        {"npu-smi", output && output->timed_out, output ? "`npu-smi info -l` lists no card" : reason(output.error())});
  }
  return cards;
}

void HardwareSampler::find_tools(HardwareRound& round) {
  std::vector<int> devices;
  for (const std::string& name : names_in(root_ + "/dev")) {
    if (const auto device = name.starts_with("davinci") ? to_int(after(name, "davinci")) : std::nullopt)
      devices.push_back(*device);
  }
  if (find_program("npu-smi")) {
    std::vector<int> cards = ascend_cards(round);
    if (cards.empty()) cards = devices;
    if (devices.empty()) devices = cards;
    for (const int card : cards) {
      tools_.push_back({{"npu-smi", "info", "-t", "common", "-i", std::to_string(card)},
                        {Subject::kDevice, {.device = card}},
                        read_npu_smi});
    }
  }
  auto hccn_tool = find_program("hccn_tool");
  if (!hccn_tool) hccn_tool = find_program(root_ + "/usr/local/Ascend/driver/tools/hccn_tool");
  for (const int device : hccn_tool ? devices : std::vector<int>()) {
    tools_.push_back({{*hccn_tool, "-i", std::to_string(device), "-stat", "-g"},
                      {Subject::kPort, {.device = device}},
                      read_counters});
  }
  if (find_program("nvidia-smi")) {
    tools_.push_back({{"nvidia-smi",
                       "--query-gpu=index,name,clocks.sm,temperature.gpu,power.draw,power.limit,utilization.gpu,"
                       "clocks_throttle_reasons.active",
                       "--format=csv"},
                      {Subject::kDevice},
                      read_nvidia_smi});
  }
  // The pause counters of a RoCE adapter are not in sysfs.
  for (const std::string& adapter :
       find_program("ethtool") ? names_in(root_ + "/sys/class/infiniband") : std::vector<std::string>()) {
    const std::string folder = root_ + "/sys/class/infiniband/" + adapter;
    if (trim(read_kernel_file(folder + "/ports/1/link_layer")) != "Ethernet") continue;
    for (const std::string& interface : names_in(folder + "/device/net")) {
      tools_.push_back({{"ethtool", "-S", interface}, {Subject::kPort, {}, interface}, read_counters});
    }
  }
}

void HardwareSampler::read_sysfs(HardwareRound& round) const {
  for (const std::string& adapter : names_in(root_ + "/sys/class/infiniband")) {
    const std::string ports = root_ + "/sys/class/infiniband/" + adapter + "/ports";
    for (const std::string& port : names_in(ports)) {
      Sample sample{{Subject::kPort, {}, port == "1" ? adapter : fmt::format("{}:{}", adapter, port)}};
      for (const char* kind : {"counters", "hw_counters"}) {
        const std::string folder = fmt::format("{}/{}/{}/", ports, port, kind);
        for (const std::string& name : names_in(folder)) {
          // Each read asks the adapter's firmware, so only those that matter are read.
          if (!counter_column(name).empty())
            add_counter(name, to_double(read_kernel_file(folder + name)), sample.readings);
        }
      }
      if (!sample.readings.empty()) round.samples.push_back(std::move(sample));
    }
  }
}

HardwareRound HardwareSampler::sample() {
  HardwareRound round;
  if (!std::exchange(searched_, true)) find_tools(round);
  read_sysfs(round);
  std::vector<Tool*> due;
  std::vector<Invocation> invocations;
  for (Tool& tool : tools_) {
    if (tool.rest > 0) {
      --tool.rest;
      continue;
    }
    due.push_back(&tool);
    invocations.push_back({.command = tool.command, .environment = {{"LC_ALL", "C"}}, .time_limit = time_limit_});
  }
  const auto start = std::chrono::steady_clock::now();
  const auto outputs = run_programs(invocations, {.at_once = 32, .stop = stop_});
  const bool cut_short = stop_();
  const bool had_time = std::chrono::steady_clock::now() - start > std::chrono::seconds(1);
  for (std::size_t i = 0; i < due.size(); ++i) {
    Tool& tool = *due[i];
    const auto& output = outputs[i];
    const bool hung = output && output->timed_out;
    const std::vector<Sample> samples = output && !hung ? tool.read(output->out, tool.key) : std::vector<Sample>();
    round.samples.insert(round.samples.end(), samples.begin(), samples.end());
    tool.has_answered = tool.has_answered || !samples.empty();
    if (!samples.empty()) tool.next_rest = 1;
    if (!samples.empty() || (cut_short && (tool.has_answered || !had_time))) continue;
    const std::string said =
        output ? std::string(first_line(output->err.empty() ? output->out : output->err)) : reason(output.error());
    round.problems.push_back({tool_name(tool.command), hung, hung ? join(tool.command, " ") : said});
    if (hung || !tool.has_answered)
      tool.rest = std::exchange(tool.next_rest, std::min(2 * tool.next_rest, kLongestRest));
  }
  return round;
}

}  // namespace faultline
