// Reads the small files of /proc and /sys, any of which may vanish at any moment.
#pragma once

#include <string>
#include <vector>

namespace faultline {

// Empty if it cannot be read; cut after 256 KiB.
[[nodiscard]] std::string read_kernel_file(const std::string& path);

// The names in a folder, sorted; empty if there is no such folder.
[[nodiscard]] std::vector<std::string> names_in(const std::string& folder);

}  // namespace faultline
