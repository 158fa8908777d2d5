#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "base/strings.h"
#include "read/bytes/damage.h"
#include "read/bytes/document.h"
#include "read/bytes/encoding.h"
#include "read/bytes/paths.h"

namespace faultline {
namespace {

// Sorted. Nothing, with errno set, if the folder cannot be opened.
std::optional<std::vector<std::string>> names_in(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) return std::nullopt;
  std::vector<std::string> names;
  while (const dirent* entry = readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::string below(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + "/" + name;
}

class Walker {
 public:
  explicit Walker(std::vector<Skipped>& skipped) : skipped_(skipped) {}

  Result<void> add_argument(InputFile file, bool is_only_one) {
    if (file.location == "-" || file.location == "/dev/stdin") {
      file.location = "-";
      if (!std::exchange(has_standard_input_, true)) files_.push_back(std::move(file));
      return {};
    }
    struct stat status{};
    if (stat(file.location.c_str(), &status) != 0) return fail_with_errno(file.location, "cannot read this path");
    if (!is_new(file, status)) return {};
    if (S_ISDIR(status.st_mode)) {
      if (is_only_one) file.path.clear();
      if (!add_folder(file)) return fail_with_errno(file.location, "cannot list this folder");
    } else if (S_ISFIFO(status.st_mode)) {
      files_.push_back(std::move(file));  // named on purpose, as in `<(kubectl logs pod)`
    } else {
      add_file(std::move(file), status);
    }
    return {};
  }

  // Links come last, so that a file that also has a real path is shown under that.
  std::vector<InputFile> finish() && {
    for (; !links_.empty(); links_.pop_front()) follow(links_.front());
    std::ranges::stable_sort(files_, {}, [](const InputFile& file) { return std::tie(file.argument, file.path); });
    return std::move(files_);
  }

 private:
  bool is_new(const InputFile& file, const struct stat& status) {
    return seen_.try_emplace({status.st_dev, status.st_ino}, file.path).second;
  }

  bool add_folder(const InputFile& folder) {
    const std::optional<std::vector<std::string>> names = names_in(folder.location);
    if (!names) return false;
    for (const std::string& name : *names) {
      InputFile child{below(folder.location, name), below(folder.path, to_utf8(name)), folder.argument};
      struct stat status{};
      if (lstat(child.location.c_str(), &status) != 0) {
        skip(child, errno_reason());
      } else if (S_ISLNK(status.st_mode)) {
        links_.push_back(std::move(child));
      } else if (name == ".git") {
        skip(child, {"version control data", "版本控制数据"});
      } else if (name.ends_with(".tar.gz") &&
                 std::ranges::binary_search(*names, name.substr(0, name.size() - 7) + ".digest")) {
        skip(child, {"its digest, which lies beside it, is read instead", "改为读取同目录下它的摘要"});
      } else if (is_new(child, status) || (S_ISREG(status.st_mode) && status.st_nlink > 1)) {
        add(std::move(child), status);  // hard links are distinct files that happen to be equal
      }
    }
    return true;
  }

  void follow(const InputFile& link) {
    struct stat status{};
    if (stat(link.location.c_str(), &status) != 0) return skip(link, {"a link that leads nowhere", "失效的链接"});
    if (S_ISDIR(status.st_mode) && leads_to_own_ancestor(link.location)) {
      return skip(link, {"a link to a folder that contains it", "指向其上级目录的链接"});
    }
    if (is_new(link, status)) return add(link, status);
    skip(link, say("a link to {}, which is listed by itself", "指向 {} 的链接，不重复读取",
                   seen_.at({status.st_dev, status.st_ino})));
  }

  // Following such a link would loop, or pull in the logs of other jobs.
  static bool leads_to_own_ancestor(const std::string& link) {
    return below(real_path(link.substr(0, link.rfind('/') + 1)), "").starts_with(below(real_path(link), ""));
  }

  void add(InputFile file, const struct stat& status) {
    if (!S_ISDIR(status.st_mode)) return add_file(std::move(file), status);
    if (!add_folder(file)) skip(file, errno_reason());
  }

  void add_file(InputFile file, const struct stat& status) {
    if (!S_ISREG(status.st_mode)) return skip(file, {"a pipe, socket or device", "管道、套接字或设备文件"});
    file.size = status.st_size;
    files_.push_back(std::move(file));
  }

  void skip(const InputFile& file, Text reason) { skipped_.push_back({file.path, std::move(reason)}); }

  std::vector<Skipped>& skipped_;
  std::vector<InputFile> files_;
  std::deque<InputFile> links_;
  std::map<std::pair<dev_t, ino_t>, std::string> seen_;
  bool has_standard_input_ = false;
};

}  // namespace

Result<std::vector<InputFile>> list_files(std::span<const std::string> arguments, std::vector<Skipped>& skipped) {
  Walker walker(skipped);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Result<void> added = walker.add_argument({arguments[i], shown_path(arguments[i]), i}, arguments.size() == 1);
    if (!added) return fail(added.error());
  }
  return std::move(walker).finish();
}

}  // namespace faultline
