// Lists of hosts as Slurm, pdsh and ClusterShell write them: "gpu[01-04,9],rack[1-2]-n[1-8]".
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace faultline::collect {

inline constexpr std::size_t kMostHosts = 200'000;

// In the list's order, each once. Commas and blanks separate. The error has no `where`.
[[nodiscard]] Result<std::vector<std::string>> expand_hosts(std::string_view list);

// Safe as a file's name, and as a word of a command line.
[[nodiscard]] bool is_host_name(std::string_view name);

// "gpu7" for "gpu7.cluster.local"; an address is unchanged.
[[nodiscard]] std::string_view short_host(std::string_view name);

}  // namespace faultline::collect
