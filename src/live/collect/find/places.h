// Where logs lie: the defaults of CANN, PyTorch and the system, and what a job's settings make of them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/names.h"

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
// Stands in a script's word for what only running it would tell.
inline constexpr char kUnknownPart = '\1';
// As a reader: the user whose job was asked for, if that is known.
inline constexpr int kJobsUser = -1;

struct LogPlace {
  LogKind kind = LogKind::kJob;
  std::string pattern;     // an absolute glob of files or folders, in which kNodeMark stands for a node's name
  int reader = kJobsUser;  // who chose it, and so must be able to read it

  auto operator<=>(const LogPlace&) const = default;
};
using Places = std::set<LogPlace>;

// The glob that matches `path` alone.
[[nodiscard]] std::string literal_glob(std::string_view path);
// `path` from the root; relative ones start at `folder`, by default the current one.
[[nodiscard]] std::string absolute_path(std::string_view path, std::string_view folder = {});

// `root` is put before every path.
[[nodiscard]] Places default_places(const std::string& home, const std::string& root);
// What this process's own variables point to.
[[nodiscard]] Places places_in_own_environment();

// The places that one process, or one script, names.
class JobSettings {
 public:
  explicit JobSettings(std::string working_folder, int reader = kJobsUser)
      : folder(std::move(working_folder)), reader_(reader) {}

  void read_variable(std::string_view name, std::string_view value);
  void read_command(const std::vector<std::string>& words);
  void add(LogKind kind, std::string_view path, std::string_view ending = {});

  std::string folder;
  Places places;

 private:
  int reader_;
};

}  // namespace faultline::collect
