#include "live/collect/find/finder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/hosts.h"
#include "base/sequences.h"
#include "base/strings.h"
#include "live/collect/find/processes.h"
#include "live/collect/find/sharing.h"
#include "live/net/launch.h"
#include "model/collection.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/paths.h"

namespace faultline::collect {
namespace {

class LogFinder {
 public:
  LogFinder(Request request, const std::string& node) : request_(std::move(request)), node_(node) {
    if (request_.part != Part::kReader) {
      const std::string host = net::host_name();
      names_ = {node, host, std::string(short_host(host))};
      std::vector<std::string>& own = request_.aliases[node] = own_addresses();
      own.insert(own.end(), names_.begin(), names_.end());
    }
    for (const auto& [name, aliases] : request_.aliases) {
      owners_.add(name, name);
      for (const std::string& alias : aliases) owners_.add(name, alias);
    }
  }

  Found find(const std::string& root) && {
    if (request_.part != Part::kReader) add_own_places(root);
    for (const LogPlace& place : request_.places) {
      if (contains(place.pattern, kNodeMark)) {
        take_marked(place);
      } else if (request_.part != Part::kMember || !leave_if_shared(place)) {
        take(place, place.pattern);
      }
    }
    if (request_.part == Part::kMember) {
      for (const std::string& alias : request_.aliases[node_])
        found_.remarks.emplace_back(collection_key::kAlias, alias);
    }
    return std::move(found_);
  }

 private:
  void add_own_places(const std::string& root) {
    JobScope& scope = request_.scope;
    WantedJob wanted{.slurm_id = request_.job_id, .uid = scope.uid, .node = node_};
    for (const LogPlace& place : request_.places) {
      if (place.kind == LogKind::kNamed && request_.part == Part::kAlone && wanted.slurm_id.empty())
        wanted.paths.push_back(real_path(fixed_part(place.pattern)));
    }
    LiveProcesses live = look_at_processes(wanted, root);
    if (!scope.uid && ::geteuid() != 0) scope.uid = static_cast<int>(::geteuid());
    if (!scope.uid && !wanted.paths.empty())
      scope.uid = live.users.empty() ? owner_of_file(wanted.paths.front()) : live.users.rbegin()->first;
    if (!wanted.paths.empty() && !live.of_other_jobs.empty()) {
      found_.skipped.push_back(
          {node_ + "/proc",
           say("{} running ranks were left out, as their jobs log to none of the given paths",
               "有 {} 个运行中的 rank 未收集，因为其作业的日志不在给定路径中", live.of_other_jobs.size())});
    }
    request_.places.merge(default_places(account_of(scope.uid).home, root));
    live.places.merge(places_in_own_environment());
    for (LogPlace place : live.places) {
      if (::geteuid() != 0 || place.reader == scope.uid.value_or(0))
        place.reader = kJobsUser;  // so that it is one place
      request_.places.insert(std::move(place));
    }
    request_.taken.merge(live.other_runs);
    scope.pids = std::move(live.of_job);
    scope.other_jobs_pids = std::move(live.of_other_jobs);
    scope.users = std::move(live.users);
  }

  void take_marked(const LogPlace& place) {
    for (const std::string& name : names_) take(place, replace_all(place.pattern, kNodeMark, name), node_);
    if (request_.part != Part::kReader) return;
    for (const auto& [node, aliases] : request_.aliases) {
      // One that answered has told its aliases, and has read its own.
      if (aliases.empty()) take(place, replace_all(place.pattern, kNodeMark, node), node);
    }
  }

  bool leave_if_shared(const LogPlace& place) {
    if (is_of_system(place.kind)) return false;
    const std::string fixed = fixed_part(place.pattern);
    const bool on_network = is_on_network(fixed);
    if (!on_network && !request_.gatherers_places.contains(identity_of(fixed))) return false;
    const std::string reader = place.reader == kJobsUser ? "" : fmt::format("@{}", place.reader);
    found_.remarks.emplace_back(kLeftKey, fmt::format("{}{} {} {}", name_of(place.kind), reader,
                                                      on_network ? view_of(fixed) : "", place.pattern));
    left_.insert(real_path(fixed));
    // What bears its own name it can read itself, which spreads the work.
    if (place.kind == LogKind::kOutput || literal_glob(fixed) != place.pattern) return true;
    std::vector<std::string> own;
    for (const std::string& name : names_) own.push_back(fmt::format("{}/{}", fixed, name));
    if (owners_.named_in(fixed) != nullptr) own = {fixed};
    for (const std::string& path : own) take(place, literal_glob(path), node_);
    return true;
  }

  void take(LogPlace place, const std::string& pattern, const std::string& owner = {}) {
    const bool is_jobs_choice = place.kind != LogKind::kNamed && !is_of_system(place.kind);
    if (place.reader == kJobsUser) place.reader = is_jobs_choice ? request_.scope.uid.value_or(0) : 0;
    const ActingAs user(place.reader, request_.scope.users);
    if (user.failure()) return found_.skipped.push_back({node_ + pattern, *user.failure()});
    const std::vector<std::string> roots = paths_matching(pattern);
    const std::string fixed = fixed_part(pattern);
    const std::string shown_by = request_.part == Part::kReader ? owner : node_;
    // Most places do not exist, which is no news; but one that is closed to us may hold the answer.
    if (roots.empty() && owner.empty() &&
        !Descriptor(::open(fixed.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)).valid() &&
        (errno == EACCES || place.kind == LogKind::kNamed)) {
      found_.skipped.push_back({shown_by + fixed, refusal_to(place.reader)});
    }
    for (const std::string& root : roots) {
      if (owner.empty() && left_.contains(real_path(root))) continue;
      if (request_.part == Part::kMember && !owner.empty()) found_.remarks.emplace_back(kTakenKey, root);
      std::vector<Skipped> skipped;
      const bool on_network = is_on_network(root);
      bool has_strangers = false;
      for (LogFile& file : job_files_in(root, place, request_.scope, request_.taken, skipped)) {
        const std::optional<std::string> node = owner.empty() ? owner_of(file, on_network) : owner;
        has_strangers = has_strangers || !node;
        if (!node || seen_.contains(real_path(file.location))) continue;
        if (std::optional<Text> refusal = hold(file, request_.scope.users)) {
          skipped.push_back({file.location, *std::move(refusal)});
          continue;
        }
        seen_.insert(real_path(file.location));
        // Dumps and logs of many nodes and runs have the same names within their places.
        if (place.kind != LogKind::kNamed && place.kind != LogKind::kCann && file.location != root) {
          file.name.insert(0, std::string(base_name(root)) + "/");
        }
        file.node = *node;
        found_.files.push_back(std::move(file));
      }
      if (has_strangers) skipped.push_back({root, {"files of other nodes were left out", "未收集其他节点的文件"}});
      for (Skipped& one : skipped) found_.skipped.push_back({shown_by + one.file, std::move(one.reason)});
    }
  }

  // Empty for a file of no one node; nothing for one that another node collects.
  [[nodiscard]] std::optional<std::string> owner_of(const LogFile& file, bool on_network) const {
    if (file.kind == LogKind::kOutput) return "";
    if (is_of_system(file.kind) || request_.part == Part::kMember) return node_;
    const std::string* named = owners_.with(file.address);
    if (named == nullptr)
      named = owners_.named_in(request_.part == Part::kAlone && !on_network ? file.name : file.location);
    if (request_.part == Part::kReader) return named != nullptr ? *named : node_;
    if (named != nullptr) return *named == node_ ? std::optional(node_) : std::nullopt;
    if ((on_network && !file.address.empty()) || lies_beside_own_folder(file)) return std::nullopt;
    return node_;
  }

  // "logs/gpu8/train.log", where there is a "logs/gpu7" too and this is gpu7.
  [[nodiscard]] bool lies_beside_own_folder(const LogFile& file) const {
    std::string folder = file.location.substr(0, file.location.size() - file.name.size());
    for (const std::string_view part : split(file.name, '/')) {
      for (const std::string& name : names_) {
        if (part != name && name_pattern(part) == name_pattern(name) && is_folder(folder + name)) return true;
      }
      folder.append(part).append(1, '/');
    }
    return false;
  }

  Request request_;
  std::string node_;  // for a reader, the one node that left these places, if there is just one
  std::set<std::string> names_;
  Owners owners_;
  std::set<std::string> seen_;
  std::set<std::string> left_;
  Found found_;
};

}  // namespace

Found find_logs(Request request, const std::string& node, const std::string& root) {
  return LogFinder(std::move(request), node).find(root);
}

}  // namespace faultline::collect
