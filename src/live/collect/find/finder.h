// Decides which files on this machine a request means, and whose each is.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "live/collect/find/request.h"

namespace faultline::collect {

// Attributes by which a member tells the gatherer of shared storage. They go no further.
inline constexpr const char* kLeftKey = "collect.left";    // "KIND[@READER] VIEW PATTERN"; no view off the network
inline constexpr const char* kTakenKey = "collect.taken";  // a path that it read because that bears its name

struct Found {
  std::vector<LogFile> files;
  std::vector<Skipped> skipped;
  std::vector<std::pair<std::string, std::string>> remarks;  // by the keys above
};

// `root` is put before the system's own paths.
[[nodiscard]] Found find_logs(Request request, const std::string& node, const std::string& root);

}  // namespace faultline::collect
