#include "live/collect/find/processes.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "base/kernel_files.h"
#include "base/sequences.h"
#include "base/strings.h"
#include "live/collect/find/sharing.h"
#include "read/bytes/paths.h"

namespace faultline::collect {
namespace {

std::string link_target(const std::string& link) {
  std::error_code error;
  return std::filesystem::read_symlink(link, error).string();
}

bool lies_in(std::string_view path, std::string_view folder) {
  return consume(path, folder) && (path.empty() || path.starts_with('/') || folder == "/");
}

class LiveProcess {
 public:
  explicit LiveProcess(std::string folder)
      : folder_(std::move(folder)), environment_('\0' + read_kernel_file(folder_ + "/environ")) {}

  [[nodiscard]] std::string_view variable(std::string_view name) const {
    const std::string_view rest = after(environment_, fmt::format("{}{}=", '\0', name));
    return rest.substr(0, rest.find('\0'));
  }

  [[nodiscard]] bool has_rank() const {
    return std::ranges::any_of(std::array{"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"},
                               [&](const char* name) { return !variable(name).empty(); });
  }

  // Equal for the ranks of one job; empty if nothing tells.
  [[nodiscard]] std::string job() const {
    std::string marks;
    for (const char* name : {"SLURM_JOB_ID", "MASTER_ADDR", "MASTER_PORT", "PMIX_NAMESPACE", "RANK_TABLE_FILE"})
      marks += variable(name);
    return marks.empty() ? marks : fmt::format("{} {}", uid, marks);
  }

  // False if it has gone.
  bool look_closer() {
    const std::string status = read_kernel_file(folder_ + "/status");
    const auto numbers = [&](std::string_view name) {
      std::vector<unsigned> all;
      for (const std::string_view word : split_words(before(after(status, fmt::format("\n{}:", name)), "\n")))
        all.push_back(to_int64(word).value_or(0));
      return all;
    };
    if (numbers("Uid").empty() || numbers("Gid").empty() || numbers("PPid").empty()) return false;
    uid = static_cast<int>(numbers("Uid").front() != 0 ? numbers("Uid").front() : starters_uid());
    if (numbers("Uid").front() != 0) {
      groups = numbers("Groups");
      groups.insert(groups.begin(), numbers("Gid").front());
    }
    pid = static_cast<int>(numbers("NSpid").empty() ? to_int(base_name(folder_)).value_or(0) : numbers("NSpid").back());
    parent_ = fmt::format("{}/../{}", folder_, numbers("PPid").front());
    read_settings();
    return true;
  }

  // `ends` are the paths, and the pipes that lead to them.
  [[nodiscard]] bool logs_to(const std::vector<std::string>& ends) const {
    return std::ranges::any_of(ends, [&](const std::string& end) {
      const auto leads_there = [&](const std::string& stream) { return lies_in(link_target(stream), end); };
      // Anybody can name a place, so what it shares with the path must be its own.
      const auto overlaps = [&](const LogPlace& place) {
        const std::string path = real_path(fixed_part(place.pattern));
        const bool is_inner = lies_in(path, end);
        return (is_inner || (lies_in(end, path) && reaches_down(place, end))) &&
               (uid == 0 || owner_of_file(is_inner ? path : end) == uid);
      };
      return std::ranges::any_of(std::array{folder_ + "/fd/1", folder_ + "/fd/2", parent_ + "/fd/1", parent_ + "/fd/2"},
                                 leads_there) ||
             std::ranges::any_of(places, overlaps);
    });
  }

  int pid = 0;
  int uid = 0;
  std::vector<gid_t> groups;
  Places places;

 private:
  // Whether a place that starts above `path` has it among its logs. A prefix of files has not; nor has a folder that
  // everybody shares, or one within which the process names another place.
  [[nodiscard]] bool reaches_down(const LogPlace& place, const std::string& path) const {
    return std::ranges::any_of(
        paths_matching(replace_all(place.pattern, kNodeMark, "*")), [&](const std::string& match) {
          const std::string root = real_path(match);
          const auto is_narrower = [&](const LogPlace& other) {
            const std::string start = real_path(fixed_part(other.pattern));
            return start != root && lies_in(start, root);
          };
          struct stat status{};
          return lies_in(path, root) && ::stat(root.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) == 0 &&
                 (place.kind == LogKind::kCann || std::ranges::none_of(places, is_narrower));
        });
  }

  // sudo and its like become root, and still have the variables that a user gave them.
  [[nodiscard]] unsigned starters_uid() const {
    const std::string bytes = read_kernel_file(folder_ + "/auxv");
    for (std::size_t at = 0; at + sizeof(Elf64_auxv_t) <= bytes.size(); at += sizeof(Elf64_auxv_t)) {
      Elf64_auxv_t entry{};
      std::memcpy(&entry, bytes.data() + at, sizeof(entry));
      if (entry.a_type == AT_UID) return entry.a_un.a_val;
    }
    return 0;
  }

  void read_settings() {
    JobSettings settings(link_target(folder_ + "/cwd"), uid);
    for (const std::string_view entry : split(environment_, '\0'))
      settings.read_variable(before(entry, "="), after(entry, "="));
    if (variable("HOME").starts_with('/')) settings.add(LogKind::kCann, variable("HOME"), "/ascend/log");
    const std::string command = read_kernel_file(folder_ + "/cmdline");
    const std::vector<std::string_view> words = split(command, '\0');
    settings.read_command({words.begin(), words.end()});
    for (const char* stream : {"/fd/1", "/fd/2"}) {
      const std::string file = link_target(folder_ + stream);
      std::error_code error;
      if (file.starts_with('/') && std::filesystem::is_regular_file(file, error)) settings.add(LogKind::kJob, file);
    }
    places = std::move(settings.places);
  }

  std::string folder_;
  std::string parent_;
  std::string environment_;
};

}  // namespace

std::optional<int> owner_of_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(static_cast<int>(status.st_uid)) : std::nullopt;
}

LiveProcesses look_at_processes(const WantedJob& wanted, const std::string& root) {
  std::vector<LiveProcess> processes;
  std::vector<std::string> ends = wanted.paths;
  for (const std::string& name : names_in(root + "/proc")) {
    if (to_int(name).value_or(::getpid()) == ::getpid()) continue;
    const std::string folder = fmt::format("{}/proc/{}", root, name);
    // `| tee FILE` has its file as the first descriptor after the streams.
    const auto is_teed = [&](const std::string& path) { return lies_in(link_target(folder + "/fd/3"), path); };
    if (std::ranges::any_of(wanted.paths, is_teed) && trim(read_kernel_file(folder + "/comm")) == "tee")
      ends.push_back(link_target(folder + "/fd/0"));
    LiveProcess process(folder);
    const std::string_view node = process.variable("SLURMD_NODENAME");
    const bool is_of_a_job = wanted.slurm_id.empty()
                                 ? process.has_rank()
                                 : !process.variable("SLURM_JOB_ID").empty() && (node.empty() || node == wanted.node);
    // Slurm's steps that collect are no part of the job.
    if (is_of_a_job && process.variable("FAULTLINE_COLLECTING").empty() && process.look_closer())
      processes.push_back(std::move(process));
  }
  std::erase(ends, "");
  std::set<std::string> jobs;
  for (const LiveProcess& process : processes) {
    if (process.logs_to(ends) && !process.job().empty()) jobs.insert(process.job());
  }
  LiveProcesses found;
  for (LiveProcess& process : processes) {
    const bool is_ours = wanted.slurm_id.empty()
                             ? ends.empty() || jobs.contains(process.job()) || process.logs_to(ends)
                             : process.variable("SLURM_JOB_ID") == wanted.slurm_id &&
                                   (process.uid == 0 || process.uid == wanted.uid.value_or(process.uid));
    (is_ours ? found.of_job : found.of_other_jobs).insert(process.pid);
    const std::string run(before(process.variable("TORCHELASTIC_ERROR_FILE"), "/attempt_"));
    if (is_ours) {
      found.places.merge(process.places);
      found.users.try_emplace(process.uid, process.groups);
    } else if (run.starts_with("/tmp/torchelastic_") && owner_of_file(run) == process.uid) {
      found.other_runs.insert(run);
    }
  }
  return found;
}

}  // namespace faultline::collect
