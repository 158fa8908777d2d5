#include "live/collect/find/sharing.h"

#include <glob.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "live/net/socket.h"

namespace faultline::collect {

std::string fixed_part(std::string_view pattern) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (contains("*?[", pattern.substr(i, 1)) || pattern.substr(i).starts_with(kNodeMark)) {
      return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    path += pattern[i];
  }
  return path;
}

std::vector<std::string> paths_matching(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  return paths;
}

bool is_on_network(const std::string& path) {
  // Parallel file systems are too many to list. These are ext4, XFS, Btrfs, ZFS, F2FS, tmpfs, ramfs and overlay.
  constexpr std::array<std::uint32_t, 8> kLocalTypes = {0xEF53,     0x58465342, 0x9123683E, 0x2FC12FC1,
                                                        0xF2F52010, 0x01021994, 0x858458F6, 0x794C7630};
  struct statfs system{};
  if (::statfs(path.c_str(), &system) != 0 ||
      std::ranges::count(kLocalTypes, static_cast<std::uint32_t>(system.f_type)) > 0)
    return false;
  // The root of a container or a diskless node is its own, whatever carries it.
  struct stat own{};
  struct stat root{};
  return ::stat(path.c_str(), &own) == 0 && ::stat("/", &root) == 0 && own.st_dev != root.st_dev;
}

std::string view_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}/{}.{}", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

// Some clients number files for themselves, and a file may be written between two looks at it.
bool are_same_view(std::string_view a, std::string_view b) {
  return !a.empty() && (before(a, "/") == before(b, "/") || after(a, "/") == after(b, "/"));
}

std::string identity_of(const std::string& path) {
  static const std::string kBoot(trim(read_kernel_file("/proc/sys/kernel/random/boot_id")).substr(0, 13));
  struct stat status{};
  if (kBoot.empty() || ::stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}:{:x}:{:x}", kBoot, status.st_dev, status.st_ino);
}

std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses;
  for (const net::Interface& one : net::list_interfaces()) {
    if (!one.is_loopback) addresses.push_back(one.address.host());
  }
  return addresses;
}

void Owners::add(const std::string& node, std::string_view alias) {
  const auto [entry, is_new] = node_by_alias_.try_emplace(std::string(alias), node);
  if (!is_new && entry->second != node) entry->second.clear();
}

const std::string* Owners::with(std::string_view alias) const {
  const auto found = node_by_alias_.find(std::string(alias));
  return found == node_by_alias_.end() || found->second.empty() ? nullptr : &found->second;
}

const std::string* Owners::named_in(std::string_view path) const {
  const std::string* node = nullptr;
  for (const std::string_view part : split(path, '/')) {
    const auto is_inner = [&](std::size_t at) {
      return at < part.size() && (is_letter(part[at]) || is_digit(part[at]));
    };
    for (std::size_t start = 0; start < part.size(); ++start) {
      if (start > 0 && is_inner(start - 1)) continue;
      for (std::size_t end = part.size(); end > start; --end) {
        const std::string* named = is_inner(end) ? nullptr : with(part.substr(start, end - start));
        if (named == nullptr) continue;
        node = named;
        start = end;
      }
    }
  }
  return node;
}

}  // namespace faultline::collect
