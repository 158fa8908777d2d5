#include "base/output/privacy.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <utility>

#include "base/output/site.h"

namespace faultline {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

// It can be read only by setting it, so that is done before there are threads.
const mode_t kUmask = [] {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return mask;
}();

// Who may read: everybody, one group, or only the owner.
struct Audience {
  mode_t mode = 0666;
  std::optional<gid_t> group;

  // `right` is S_IROTH for a file and S_IXOTH for a folder.
  void narrow_to(const struct stat& status, mode_t right, const std::string& path) {
    const bool for_group = (status.st_mode & (right << 3U)) != 0;
    if (for_group && (status.st_mode & right) != 0) return;
    // With an access list, the group's bits are only a limit on its entries.
    const bool is_one_group = for_group && group.value_or(status.st_gid) == status.st_gid &&
                              ::getxattr(path.c_str(), kAccessList, nullptr, 0) <= 0;
    mode &= is_one_group ? 0660 : 0600;
    group = status.st_gid;
  }
};

struct Inputs {
  Audience of_files;
  std::set<std::string> folders;  // real paths that end in '/', with all that lead to them
  std::set<std::pair<dev_t, ino_t>> files;
};

std::mutex inputs_mutex;
Inputs inputs_so_far;

Audience audience_in(const std::string& folder) {
  const std::scoped_lock lock(inputs_mutex);
  Audience audience = inputs_so_far.of_files;
  for (const std::string& above : inputs_so_far.folders) {
    if (folder.starts_with(above)) continue;  // it shields the output just as well
    struct stat status{};
    ::stat(above.c_str(), &status);  // one that has gone counts as closed
    audience.narrow_to(status, S_IXOTH, above);
  }
  return audience;
}

}  // namespace

void note_input(int fd) {
  struct stat status{};
  std::string path = output::path_of(fd);
  if (::fstat(fd, &status) != 0 || path.empty() || (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
    return note_private_input();
  const std::scoped_lock lock(inputs_mutex);
  inputs_so_far.of_files.narrow_to(status, S_IROTH, path);
  inputs_so_far.files.emplace(status.st_dev, status.st_ino);
  for (std::size_t slash = 0; (slash = path.rfind('/')) != std::string::npos; path.resize(slash)) {
    if (!inputs_so_far.folders.insert(path.substr(0, slash + 1)).second) break;
  }
}

void note_input(const std::string& path) {
  if (const Descriptor file(::open(path.c_str(), O_PATH | O_CLOEXEC)); file.valid()) note_input(file.get());
}

void note_private_input() {
  const std::scoped_lock lock(inputs_mutex);
  inputs_so_far.of_files.mode = 0600;
}

void forget_inputs() {
  const std::scoped_lock lock(inputs_mutex);
  inputs_so_far = {};
}

bool output::was_input(const struct stat& file) {
  const std::scoped_lock lock(inputs_mutex);
  return inputs_so_far.files.contains({file.st_dev, file.st_ino});
}

Descriptor output::create_in(int folder, const std::string& name, const std::optional<struct stat>& earlier) {
  Audience audience = audience_in(path_of(folder) + "/");
  // Anybody can leave an empty file that all may write, so only our own can widen what the umask allows.
  const mode_t wanted =
      (earlier ? earlier->st_mode : 0666) & (earlier && earlier->st_uid == ::geteuid() ? ~0U : ~kUmask);
  const bool is_plain = !earlier && audience.mode == 0666;
  Descriptor file(::openat(folder, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_plain ? 0666 : 0600));
  if (!file.valid() || is_plain) return file;
  if (earlier && (earlier->st_mode & S_IROTH) == 0 && audience.group.value_or(earlier->st_gid) != earlier->st_gid)
    audience.mode = 0600;
  if (audience.group) ::fremovexattr(file.get(), kAccessList);  // what the folder handed down
  mode_t mode = wanted & audience.mode;
  const gid_t group = audience.group.value_or(earlier ? earlier->st_gid : ::getegid());
  if ((mode & S_IRWXG) != 0 && ::fchown(file.get(), -1, group) != 0) mode &= (mode & S_IROTH) != 0 ? 0646 : 0600;
  ::fchmod(file.get(), mode);
  return file;
}

}  // namespace faultline
