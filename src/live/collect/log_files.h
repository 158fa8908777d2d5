// From places to the files in them that belong to the job.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "live/collect/places.h"
#include "live/collect/window.h"
#include "model/report.h"

namespace faultline::collect {

inline constexpr std::size_t kMostFilesOfAPlace = 500'000;

struct LogFile {
  std::string location;
  std::string name;  // from the folder that its place matched; for a file that matched, from the one above
  LogKind kind = LogKind::kJob;
  Instant born = 0;
  Instant modified = 0;
  std::string node;  // empty if it is no one node's

  // Of CANN's files, from the first lines of their process.
  std::string address;
  bool is_whole = false;  // it needs no cutting to the window
};

// What sets the job's files apart from others in the same places.
struct JobScope {
  Window window;
  bool is_one_job = false;    // whatever began before the window is then another job's
  bool spares_named = false;  // the window is only a default, which does not hold for what the user named
  std::optional<int> uid;
  std::set<int> pids;
  std::set<int> other_jobs_pids;
};

// `root` is a match of a place of that kind. Links below it are followed only if the user named it.
// What cannot be read goes to `skipped`, and so does one line for all that is not the job's.
[[nodiscard]] std::vector<LogFile> job_files_in(const std::string& root, LogKind kind, const JobScope& scope,
                                                const std::set<std::string>& passed_over,
                                                std::vector<Skipped>& skipped);

// Up to `bytes` of its start, or of its end; empty if it cannot be read.
[[nodiscard]] std::string start_of_file(const std::string& path, std::size_t bytes);
[[nodiscard]] std::string end_of_file(const std::string& path, std::size_t bytes);

}  // namespace faultline::collect
