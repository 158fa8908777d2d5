// Where logs lie: the defaults of CANN, PyTorch and the system, and what a job's settings make of them.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.h"
#include "live/collect/slurm.h"

namespace faultline::collect {

enum class LogKind {
  kOutput,   // the scheduler's file for the whole job, which belongs to no node
  kNamed,    // by the user
  kCann,     // a root of CANN's logs
  kJob,      // any other that a job's settings lead to
  kScratch,  // in a folder where everybody writes: only the user's own count
  kHost,
  kDevice,
  kCluster,
};
constexpr auto names_of(LogKind) {
  return std::array{"output", "named", "cann", "job", "scratch", "host", "device", "cluster"};
}
[[nodiscard]] constexpr bool is_of_system(LogKind kind) { return kind >= LogKind::kHost; }

inline constexpr std::string_view kNodeMark = "{node}";

struct LogPlace {
  LogKind kind = LogKind::kJob;
  std::string pattern;  // an absolute glob of files or folders, in which kNodeMark stands for a node's name

  auto operator<=>(const LogPlace&) const = default;
};
using Places = std::set<LogPlace>;

// The glob that matches `path` alone.
[[nodiscard]] std::string literal_glob(std::string_view path);
// `path` from the root; relative ones start at `folder`, by default the current one.
[[nodiscard]] std::string absolute_path(std::string_view path, std::string_view folder = {});
struct Account {
  std::string name;
  std::string home;
};
// That user's, or with none the caller's. What is not known is empty.
[[nodiscard]] Account account_of(std::optional<int> uid);

// `root` is put before every path.
[[nodiscard]] Places default_places(const std::string& home, const std::string& root);
// What this process's own variables point to.
[[nodiscard]] Places places_in_own_environment();
// The job's output, and what its script sets, as far as that can be told without running it.
[[nodiscard]] Places places_of_job(const SlurmJob& job);
[[nodiscard]] Places places_in_script(std::string_view script, const SlurmJob& job, const Account& user);

struct LiveProcesses {
  Places places;         // from the variables, arguments and output files of the job's processes
  std::set<int> of_job;  // pids as the processes themselves see them, which differ in a container
  std::set<int> of_other_jobs;
};

// The job is every process of that Slurm job on `node`; with no id, every one that a launcher gave a rank.
[[nodiscard]] LiveProcesses look_at_processes(const std::string& job_id, const std::string& node,
                                              const std::string& root);

}  // namespace faultline::collect
