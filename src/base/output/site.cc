#include "base/output/site.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <vector>

#include "base/strings.h"

namespace faultline::output {
namespace {

constexpr int kMostLinks = 40;
constexpr int kAsFolder = O_PATH | O_DIRECTORY | O_CLOEXEC;

std::optional<struct stat> status_at(int folder, const char* name, int flags = 0) {
  struct stat status{};
  return ::fstatat(folder, name, &status, flags) == 0 ? std::optional(status) : std::nullopt;
}

std::string link_at(int folder, const std::string& name) {
  std::array<char, PATH_MAX> text{};
  return ::readlinkat(folder, name.c_str(), text.data(), text.size() - 1) < 0 ? "" : text.data();
}

// In a user namespace, root's files have another number.
bool is_trusted(uid_t owner) {
  const auto top = status_at(AT_FDCWD, "/");
  return owner == ::geteuid() || owner == 0 || (top && owner == top->st_uid);
}

bool may_follow(const Site& link, uid_t owner) {
  if (is_trusted(owner)) return true;
  // A colleague's link to a project's folder is ordinary, but root could be led into /etc by one.
  const auto target = status_at(link.folder.get(), link.name.c_str());
  return !link.is_planted && target && (target->st_uid == owner || (S_ISDIR(target->st_mode) && ::geteuid() != 0));
}

}  // namespace

Result<Site> locate(const std::string& path, Walk walk) {
  Site site{.folder = Descriptor(::open(".", kAsFolder))};
  std::vector<std::string> ahead;  // the next name is last
  const auto head_for = [&](std::string_view target) {
    if (target.starts_with('/')) site.folder = Descriptor(::open("/", kAsFolder));
    const std::vector<std::string_view> names = split(target, '/');
    for (std::size_t i = names.size(); i-- > 0;) ahead.emplace_back(names[i].empty() ? "." : names[i]);
  };
  const auto enter = [&](int flags) {
    Descriptor inner(::openat(site.folder.get(), site.name.c_str(), kAsFolder | flags));
    return inner.valid() && (site.folder = std::move(inner)).valid();
  };
  const auto procfs = status_at(AT_FDCWD, "/proc/self");
  head_for(path);
  for (int links = 0; links < kMostLinks;) {
    site.name = std::move(ahead.back());
    ahead.pop_back();
    const int folder = site.folder.get();
    const char* name = site.name.c_str();
    if (!ahead.empty()) {
      if (enter(O_NOFOLLOW)) continue;
      if (errno == ENOENT && walk.make_folders && (::mkdirat(folder, name, 0777) == 0 || errno == EEXIST) &&
          enter(O_NOFOLLOW))
        continue;
      if (errno != ENOTDIR && errno != ELOOP) break;
    }
    const auto here = status_at(folder, ".");
    site.file = status_at(folder, name, AT_SYMLINK_NOFOLLOW);
    if (!here || (!site.file && errno != ENOENT)) break;
    site.is_planted = site.file && (here->st_mode & S_IWOTH) != 0 && !is_trusted(site.file->st_uid);
    if (!site.file || !S_ISLNK(site.file->st_mode) || (ahead.empty() && !walk.follow_last)) {
      if (ahead.empty()) return site;
      errno = ENOTDIR;
      break;
    }
    // The kernel's links lead to what is open, whatever their text says.
    if (procfs && here->st_dev == procfs->st_dev) {
      if (!ahead.empty() && enter(0)) continue;
      site.file = status_at(folder, name);
      if (!ahead.empty() || !site.file) break;
      site.is_descriptor = true;
      return site;
    }
    if (!may_follow(site, site.file->st_uid)) {
      return fail({.where = path,
                   .what = fmt::format("'{}' is a link that another user made, and is not followed", site.name),
                   .hint = "give the real path, or a folder of your own"});
    }
    head_for(link_at(folder, site.name));
    ++links;
    errno = ELOOP;
  }
  return fail_with_errno(path, "cannot write it");
}

std::string path_of(int fd) { return link_at(AT_FDCWD, fmt::format("/proc/self/fd/{}", fd)); }

}  // namespace faultline::output
