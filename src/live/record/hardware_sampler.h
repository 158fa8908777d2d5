// Samples accelerators and network ports through whichever of npu-smi, hccn_tool, nvidia-smi, ethtool and sysfs exist.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "live/record/sample.h"

namespace faultline {

struct ToolProblem {
  std::string tool;
  bool timed_out = false;
  std::string detail;
};

struct HardwareRound {
  std::vector<Sample> samples;
  std::vector<ToolProblem> problems;
};

class HardwareSampler {
 public:
  // `root` is put before /dev and /sys. `stop` is asked while tools run.
  HardwareSampler(Duration time_limit, std::function<bool()> stop, std::string root = {});

  // Runs the tools side by side. One that hung is left alone for ever more rounds, so that stuck copies do not pile up.
  [[nodiscard]] HardwareRound sample();

 private:
  struct Tool {
    std::vector<std::string> command;
    SeriesKey key;
    std::vector<Sample> (*read)(std::string_view output, const SeriesKey& key) = nullptr;
    bool has_answered = false;
    int rest = 0;  // rounds still to sit out
    int next_rest = 1;
  };

  void find_tools(HardwareRound& round);
  [[nodiscard]] std::vector<int> ascend_cards(HardwareRound& round) const;
  void read_sysfs(HardwareRound& round) const;

  Duration time_limit_;
  std::function<bool()> stop_;
  std::string root_;
  std::vector<Tool> tools_;
  bool searched_ = false;
};

}  // namespace faultline
