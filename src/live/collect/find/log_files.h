// From places to the files in them that belong to the job.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/files.h"
#include "live/collect/find/places.h"
#include "live/collect/find/users.h"
#include "live/collect/find/window.h"
#include "model/report.h"

namespace faultline::collect {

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

  std::string found_in;                // the folder that its place matched; empty if that matched the file itself
  int reader = 0;                      // who must be able to read it
  std::optional<std::uint64_t> inode;  // if a user could put something else in its place
  std::shared_ptr<Descriptor> held;

  // What to open: once it is held, the very file that was checked.
  [[nodiscard]] std::string source() const;
};

// What sets the job's files apart from others in the same places.
struct JobScope {
  Window window;
  bool is_one_job = false;    // whatever began before the window is then another job's
  bool spares_named = false;  // the window is only a default, which does not hold for what the user named
  std::optional<int> uid;
  std::set<int> pids;
  std::set<int> other_jobs_pids;
  GroupsOfUsers users;
};

// `root` is a match of `place`. Links below it are followed only if the user named it, and with their owners' rights.
// What cannot be read goes to `skipped`, and so does one line for all that is not the job's.
[[nodiscard]] std::vector<LogFile> job_files_in(const std::string& root, const LogPlace& place, const JobScope& scope,
                                                const std::set<std::string>& passed_over,
                                                std::vector<Skipped>& skipped);

// Opens a file that another user chose with that user's rights, and keeps it open. Gives why that failed, if it did.
[[nodiscard]] std::optional<Text> hold(LogFile& file, const GroupsOfUsers& users);

// Why the last attempt to open a path as `reader` failed.
[[nodiscard]] Text refusal_to(int reader);

// Up to `bytes` of its start, or of its end; empty if it cannot be read.
[[nodiscard]] std::string start_of_file(const std::string& path, std::size_t bytes);
[[nodiscard]] std::string end_of_file(const std::string& path, std::size_t bytes);

}  // namespace faultline::collect
