#include "live/collect/find/log_files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "base/files.h"
#include "base/kernel_files.h"
#include "base/strings.h"
#include "read/bytes/damage.h"
#include "read/jobs/path_hints.h"

namespace faultline::collect {
namespace {

// Between the clocks of a scheduler, a node and a file server.
constexpr Duration kClockSlack = 5 * kSecond;
// A job that is ended has this long to write its last words, and its kernel's.
constexpr Duration kTimeToDie = 5 * kMinute;
constexpr std::size_t kMostFilesOfAPlace = 500'000;
constexpr std::size_t kEdgeOfFile = 16 * 1024;

std::string part_of_file(const std::string& path, std::size_t bytes, bool from_end) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const off_t start = from_end ? std::max<off_t>(::lseek(file.get(), 0, SEEK_END) - static_cast<off_t>(bytes), 0) : 0;
  std::string text(bytes, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(::pread(file.get(), text.data(), bytes, start), 0)));
  return text;
}

Instant instant_of(const statx_timestamp& time) { return time.tv_sec * kSecond + time.tv_nsec / 1000; }

// Where the file system keeps no birth, the span of the file's stamps gives it, whatever their zone.
Instant estimated_birth(const std::string& path, Instant modified) {
  const std::optional<Time> first = stamps_in(start_of_file(path, kEdgeOfFile), modified).first;
  const std::optional<Time> last = stamps_in(end_of_file(path, kEdgeOfFile), modified).last;
  return first && last ? modified - std::max<Duration>(*last - *first, 0) : modified;
}

class PlaceWalker {
 public:
  PlaceWalker(LogKind kind, const JobScope& scope, const std::set<std::string>& passed_over,
              std::vector<Skipped>& skipped)
      : kind_(kind), scope_(scope), passed_over_(passed_over), skipped_(skipped) {}

  // `is_exposed` says that a folder on the way is not root's.
  void walk(const std::string& path, const std::string& name, int depth, int reader, bool is_exposed) {
    constexpr int kDeepest = 40;
    if (passed_over_.contains(path)) return;
    struct statx status{};
    const auto look = [&](int flags) {
      const bool is_there = ::statx(AT_FDCWD, path.c_str(), flags, STATX_BASIC_STATS | STATX_BTIME, &status) == 0;
      if (!is_there) skipped_.push_back({path, refusal_to(reader)});
      return is_there;
    };
    if (!look(AT_SYMLINK_NOFOLLOW)) return;
    const auto owner = static_cast<int>(status.stx_uid);
    if (kind_ == LogKind::kScratch && scope_.uid && owner != scope_.uid) return;
    // Anybody can plant a link in /tmp, and a job's user one in its logs, for a collector with more rights to follow.
    const bool follows =
        S_ISLNK(status.stx_mode) && (kind_ == LogKind::kNamed || (depth == 0 && kind_ != LogKind::kScratch));
    if (reader <= 0 && (follows || kind_ == LogKind::kScratch)) reader = owner;
    const ActingAs user(reader, scope_.users);
    if (follows && !look(0)) return;
    is_exposed = is_exposed || status.stx_uid != 0 || reader > 0;
    if (S_ISREG(status.stx_mode)) {
      add(path, depth == 0 ? std::string(base_name(path)) : name, status);
      files.back().reader = reader;
      if (is_exposed && !is_of_system(kind_)) files.back().inode = status.stx_ino;
      return;
    }
    if (!S_ISDIR(status.stx_mode)) {
      skipped_.push_back({path, {"a link, pipe, socket or device", "链接、管道、套接字或设备文件"}});
    } else if (!Descriptor(::open((path + "/.").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)).valid()) {
      skipped_.push_back({path, refusal_to(reader)});
    } else if (depth > kDeepest || files.size() >= kMostFilesOfAPlace) {
      skipped_.push_back(
          {path, say("past {} files, or {} folders deep", "超过 {} 个文件或 {} 层目录", kMostFilesOfAPlace, kDeepest)});
    } else if (folders_.insert({status.stx_dev_major, status.stx_dev_minor, status.stx_ino}).second) {
      for (const std::string& child : names_in(path)) {
        walk(fmt::format("{}/{}", path, child), depth == 0 ? child : fmt::format("{}/{}", name, child), depth + 1,
             reader, is_exposed);
      }
    }
  }

  std::vector<LogFile> files;

 private:
  void add(const std::string& path, const std::string& name, const struct statx& status) {
    const Instant modified = instant_of(status.stx_mtime);
    Instant born = modified;  // of one that ended before the window, it matters no more
    if ((status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec != 0) {
      born = std::min(instant_of(status.stx_btime), modified);  // a copy may keep its original's time
    } else if (modified >= scope_.window.since) {
      born = is_of_system(kind_) ? 0 : estimated_birth(path, modified);
    }
    files.push_back({.location = path, .name = name, .kind = kind_, .born = born, .modified = modified});
  }

  LogKind kind_;
  const JobScope& scope_;
  const std::set<std::string>& passed_over_;
  std::vector<Skipped>& skipped_;
  std::set<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>> folders_;
};

// The files of one process. Pids come again, in containers with every job.
struct CannProcess {
  int pid = 0;
  std::vector<LogFile*> files;
  Instant born = 0;
  Instant modified = 0;
  const LogFile* latest_run_log = nullptr;
};

bool is_run_log(const LogFile& file) { return contains(file.location, "run/plog/"); }

std::vector<CannProcess> cann_processes(std::vector<LogFile>& files) {
  std::map<std::pair<std::string_view, int>, std::vector<LogFile*>> by_pid;
  for (LogFile& file : files) {
    const std::optional<int> pid = hints_from(file.location).cann_pid;
    if (!pid) continue;
    // ROOT/{run,debug}/{plog,device-N}/FILE
    std::string_view root = file.location;
    for (int level = 0; level < 3; ++level) root = root.substr(0, root.rfind('/'));
    by_pid[{root, *pid}].push_back(&file);
  }
  std::vector<CannProcess> processes;
  for (auto& [key, list] : by_pid) {
    // A process opens its run log first, and a further one the moment that the last is full.
    std::ranges::stable_sort(list, {},
                             [](const LogFile* file) { return file->born - (is_run_log(*file) ? kSecond : 0); });
    for (LogFile* file : list) {
      const LogFile* previous = file == list.front() ? nullptr : processes.back().latest_run_log;
      const bool starts_anew = previous != nullptr
                                   ? is_run_log(*file) && file->born > previous->modified + kSecond
                                   : file == list.front() || file->born > processes.back().modified + kMinute;
      if (starts_anew) processes.push_back({.pid = key.second, .born = file->born});
      CannProcess& process = processes.back();
      process.files.push_back(file);
      process.modified = std::max(process.modified, file->modified);
      if (is_run_log(*file)) process.latest_run_log = file;
    }
  }
  return processes;
}

bool is_in_scope(const CannProcess& process, const JobScope& scope) {
  const Window& window = scope.window;
  if (process.modified < window.since || process.born > window.until) return false;
  if (scope.pids.contains(process.pid)) return true;
  // For a job that has ended, a live process may only have got the pid of one of its own.
  if (window.until == kNever && scope.other_jobs_pids.contains(process.pid)) return false;
  return !scope.is_one_job ||
         (process.born >= window.since - kClockSlack && process.modified <= window.until + kTimeToDie);
}

std::string host_address_of(const CannProcess& process) {
  for (const LogFile* file : process.files) {
    const std::string start = is_run_log(*file) ? start_of_file(file->location, 256 * 1024) : "";
    for (const char* mark : {"], server[", "] hostIp[", "], serverId["}) {
      const std::string_view rest = after(start, mark);
      const std::string_view address = rest.substr(0, rest.find_first_not_of("0123456789abcdef.:"));
      if (contains(address, ".") || contains(address, ":")) return std::string(address);
    }
  }
  return {};
}

}  // namespace

std::string start_of_file(const std::string& path, std::size_t bytes) { return part_of_file(path, bytes, false); }
std::string end_of_file(const std::string& path, std::size_t bytes) { return part_of_file(path, bytes, true); }

std::string LogFile::source() const { return held ? fmt::format("/proc/self/fd/{}", held->get()) : location; }

Text refusal_to(int reader) {
  if (errno != EACCES || reader <= 0 || ::geteuid() != 0) return errno_reason();
  return say("user {}, whose job or link leads there, may not read it", "用户 {} 的作业或链接指向它，但该用户无权读取",
             reader);
}

std::optional<Text> hold(LogFile& file, const GroupsOfUsers& users) {
  if (!file.inode || ::geteuid() != 0) return std::nullopt;
  constexpr rlim_t kLeftForReading = 256;
  static const rlim_t kMostOpen = [] {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    for (const rlim_t wanted : {limit.rlim_max, std::max<rlim_t>(limit.rlim_max, 1U << 20U)}) {
      const rlimit raised{wanted, wanted};
      if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    }
    return limit.rlim_cur;
  }();
  const ActingAs user(file.reader, users);
  if (user.failure()) return user.failure();
  Descriptor opened(::open(file.location.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (!opened.valid() || ::fstat(opened.get(), &status) != 0) return refusal_to(file.reader);
  if (!S_ISREG(status.st_mode) || (file.reader <= 0 && status.st_ino != file.inode))
    return Text{"it was replaced while it was collected", "收集期间被替换"};
  if (static_cast<rlim_t>(opened.get()) + kLeftForReading > kMostOpen)
    return Text{"too many files are open; raise `ulimit -n`", "打开的文件过多，请调大 `ulimit -n`"};
  file.held = std::make_shared<Descriptor>(std::move(opened));
  return std::nullopt;
}

std::vector<LogFile> job_files_in(const std::string& root, const LogPlace& place, const JobScope& scope,
                                  const std::set<std::string>& passed_over, std::vector<Skipped>& skipped) {
  const LogKind kind = place.kind;
  JobScope limits = scope;
  if (kind == LogKind::kNamed && scope.spares_named) limits.window = {};
  if (kind == LogKind::kNamed && !scope.is_one_job) limits.other_jobs_pids.clear();
  PlaceWalker walker(kind, limits, passed_over, skipped);
  walker.walk(root, "", 0, place.reader, false);

  // A process is taken whole, since only its first lines say who it is.
  std::set<const LogFile*> of_others;
  for (const CannProcess& process : is_of_system(kind) ? std::vector<CannProcess>() : cann_processes(walker.files)) {
    const bool is_wanted = is_in_scope(process, limits);
    const std::string address = is_wanted ? host_address_of(process) : "";
    for (LogFile* file : process.files) {
      file->is_whole = is_wanted;
      file->address = address;
      if (!is_wanted) of_others.insert(file);
    }
  }
  std::vector<LogFile> chosen;
  const Window& window = limits.window;
  for (LogFile& file : walker.files) {
    // The dump of a hung job is written as it is ended, and the system's logs may have been rotated or packed since.
    const Instant latest_birth =
        is_of_system(kind) ? kNever : window.until + (contains(file.name, "trace_rank_") ? kMinute : 0);
    const bool overlaps = file.modified >= window.since && file.born <= latest_birth;
    if (!file.is_whole && (of_others.contains(&file) || !overlaps)) continue;
    const Instant latest_write = window.until + (is_of_system(kind) ? 0 : kMinute);
    file.is_whole = file.is_whole || (file.born >= window.since - (is_of_system(kind) ? 0 : kSecond) &&
                                      file.modified <= latest_write && (kind != LogKind::kHost || window.since == 0));
    if (file.location != root) file.found_in = root;
    chosen.push_back(std::move(file));
  }
  // That old logs lie in the usual places is no news. A place that the user named is expected to be read.
  const bool is_expected = kind == LogKind::kNamed || kind == LogKind::kOutput || kind == LogKind::kCann;
  if (is_expected && chosen.size() < walker.files.size()) {
    skipped.push_back({root, {"files of other jobs or other times were left out", "未收集其他作业或其他时段的文件"}});
  }
  return chosen;
}

}  // namespace faultline::collect
