// Which node each file belongs to, judged from the shape of the paths alone.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace faultline {

struct PathInArgument {
  std::size_t argument = 0;  // index into the user's arguments
  std::string path;          // Document::path
};

// One name for each of `documents`; empty for a loose or merged file, whose lines must name their host themselves.
[[nodiscard]] std::vector<std::string> name_nodes(std::span<const std::string> arguments,
                                                  std::span<const PathInArgument> documents);
// The same for the paths within one job's folder.
[[nodiscard]] std::vector<std::string> name_nodes(std::span<const std::string> paths);

}  // namespace faultline
