// The state of this node's devices, ports and kernel, in the forms that `diagnose` and `fabric` read.
// Only queries are run: nothing is reset, cleared or set.
#pragma once

#include <string>
#include <vector>

#include "live/collect/find/window.h"
#include "model/report.h"

namespace faultline::collect {

struct StateFile {
  std::string name;  // "environment_check/npu_info_after.txt"
  std::string text;
  bool is_log = false;  // of lines with times, to be cut to the window
};

struct StateOptions {
  std::string host;
  Window window;
  Duration time_limit = 0;  // of each tool
  std::string root;         // is put before /dev, /sys, /usr and /var
};

// A tool that is not installed is passed over; one that fails or hangs goes to `skipped`.
[[nodiscard]] std::vector<StateFile> take_node_state(const StateOptions& options, std::vector<Skipped>& skipped);

}  // namespace faultline::collect
