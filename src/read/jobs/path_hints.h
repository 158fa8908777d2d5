// What a log's name and folders say about its writer. The lines themselves outrank all of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/who.h"

namespace faultline {

struct PathHints {
  Who who;                         // rank, local rank, device and attempt
  std::optional<int> cann_pid;     // CANN names its files after the host process
  bool written_on_device = false;  // the pids in the lines are then the device's own
  std::optional<int> number;       // its writer's rank, if that is the only one in its lines
  std::string job_id;
};

[[nodiscard]] PathHints hints_from(std::string_view path);

}  // namespace faultline
