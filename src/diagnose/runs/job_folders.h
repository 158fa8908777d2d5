// Folders that each hold one job. Their paths go through the node's name, and end in a slash.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "diagnose/runs/files.h"
#include "diagnose/runs/runs.h"

namespace faultline::analysis {

// The path, below a folder of the node's name if it has none such.
[[nodiscard]] std::string path_through_node(std::string_view node, std::string_view path);

class JobFolders {
 public:
  // One for each job, or "". They must outlive this object.
  explicit JobFolders(std::span<const std::string> folders);

  // The job whose folder holds the quoted file.
  [[nodiscard]] std::optional<std::size_t> job_of(const Quote& quote) const;

 private:
  std::map<std::string_view, std::size_t> jobs_;
};

// Gives the files in each of `folders` the nodes that they would have if that folder were all the input.
void name_nodes_in(std::span<const std::string> folders, std::span<File> files, Digest& digest);

// Moves out what nodes' own logs say in the folder of each run, which is no concern of other jobs.
[[nodiscard]] std::map<std::string_view, Digest> take_node_facts(Digest& digest, std::span<const Run> runs);

}  // namespace faultline::analysis
