// Which files are of which job. Folders and files that lie side by side are one job's nodes or ranks unless two of
// them cannot be; once two cannot, each is a job of its own unless something ties it to another.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "diagnose/runs/files.h"

namespace faultline::analysis {

// Sets File::job, and gives for each job the folder that holds it and no other, or "". Such a folder is no machine, so
// the nodes in it are named anew, in `files` and in `digest`.
[[nodiscard]] std::vector<std::string> separate_jobs(std::span<File> files, Digest& digest);

}  // namespace faultline::analysis
