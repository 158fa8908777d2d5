#include "base/output/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <random>

#include "base/output/privacy.h"
#include "base/output/site.h"
#include "base/strings.h"

namespace faultline {
namespace {

using output::is_same_file;
using output::Site;

constexpr std::size_t kLongestStem = 230;  // leaves room for a draft's ending

tl::unexpected<Error> refuse(const std::string& path, std::string what) {
  return fail(
      {.where = path, .what = std::move(what), .hint = "it was left as it is; move it, or choose another name"});
}

bool is_stream(const Site& site) { return site.is_descriptor || (site.file && !S_ISREG(site.file->st_mode)); }

bool is_open_as(int fd, const struct stat& file) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && is_same_file(status, file);
}

bool is_at(const std::string& path, const struct stat& file) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && is_same_file(status, file);
}

std::string real_path_of(const std::string& path) {
  return output::path_of(Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC)).get());
}

// False too if it is no plain file, or cannot be read.
bool content_passes(const Site& site, const std::function<bool(std::string_view)>& test) {
  if (!site.file || is_stream(site)) return false;
  const Descriptor file(::openat(site.folder.get(), site.name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return false;
  if (status.st_size == 0) return test({});
  const auto size = static_cast<std::size_t>(status.st_size);
  void* bytes = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return false;
  const bool passes = test({static_cast<const char*>(bytes), size});
  ::munmap(bytes, size);
  return passes;
}

bool holds(const Site& site, const OutputKind& kind) {
  return content_passes(site, [&](std::string_view content) { return kind.recognises(content); });
}

bool holds_evidence(const Site& site, const OutputKind& kind) {
  return !kind.evidence.empty() &&
         content_passes(site, [&](std::string_view content) { return contains(content, kind.evidence); });
}

Result<Site> writable_site(const std::string& path, const OutputKind& kind, bool follow_last = true) {
  Result<Site> site = output::locate(path, {.follow_last = follow_last});
  if (!site || !site->file) return site;
  const mode_t mode = site->file->st_mode;
  if (S_ISDIR(mode)) return fail({.where = path, .what = "this is a folder, not a file"});
  if (S_ISBLK(mode)) return refuse(path, "this is a disk");
  if (S_ISLNK(mode)) return refuse(path, "this is a link, and is not followed");
  if (site->is_planted && (is_stream(*site) || !follow_last)) return refuse(path, "another user left this here");
  if (is_stream(*site) || holds(*site, kind)) return site;
  if (::faccessat(site->folder.get(), site->name.c_str(), R_OK, 0) != 0)
    return refuse(path, "it cannot be read, so there is no telling what it holds");
  return refuse(path, fmt::format("this is not a {} as faultline wrote it", kind.name));
}

Descriptor open_stream(const Site& site) {
  const std::string own = real_path_of("/proc/self") + "/";
  if (!site.is_descriptor || !output::path_of(site.folder.get()).starts_with(own)) {
    return Descriptor(::openat(site.folder.get(), site.name.c_str(),
                               O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | (site.is_descriptor ? 0 : O_NOFOLLOW)));
  }
  // Opening ours anew would lose its place in the file, and fail for a socket. One that closes on exec is not the
  // caller's, but has only the number of one that the caller left closed.
  const int fd = to_int(site.name).value_or(-1);
  errno = EBADF;
  return Descriptor(::fcntl(fd, F_GETFD) == 0 ? ::fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1);
}

bool is_among(std::span<const std::string> inputs, const Site& site, const OutputKind& kind) {
  if (!site.file || is_stream(site)) return false;
  const auto is_named = [&](const std::string& input) {
    return input == "-" ? is_open_as(STDIN_FILENO, *site.file) : is_at(input, *site.file);
  };
  const std::string folder = output::path_of(site.folder.get()) + "/";
  const auto is_around = [&](const std::string& input) {
    const std::string real = real_path_of(input);
    return !real.empty() && folder.starts_with(real + "/");
  };
  return std::ranges::any_of(inputs, is_named) ||
         (std::ranges::any_of(inputs, is_around) && holds_evidence(site, kind));
}

bool collide(const Site& a, const Site& b) {
  if (is_stream(a) && is_stream(b)) return false;
  if (a.file && b.file) return is_same_file(*a.file, *b.file);
  struct stat folder{};
  return a.name == b.name && ::fstat(a.folder.get(), &folder) == 0 && is_open_as(b.folder.get(), folder);
}

}  // namespace

Result<void> check_outputs(const std::vector<PlannedOutput>& outputs, std::span<const std::string> inputs,
                           bool may_fail) {
  std::vector<Site> earlier;
  for (const auto& [path, kind] : outputs) {
    Result<Site> site = writable_site(path, kind);
    if (!site && may_fail && site.error().hint.empty()) continue;
    if (!site) return fail(site.error());
    if (is_among(inputs, *site, kind)) return refuse(path, "this is an input of the same command");
    if (std::ranges::any_of(earlier, [&](const Site& other) { return collide(*site, other); }))
      return refuse(path, "two outputs would go to this one file");
    if (!is_stream(*site)) {
      // All that is printed after the renaming would be lost.
      if (site->file && (is_open_as(STDOUT_FILENO, *site->file) || is_open_as(STDERR_FILENO, *site->file)))
        return refuse(path, "standard output or standard error goes to this file too");
      if (!may_fail && ::faccessat(site->folder.get(), ".", W_OK, 0) != 0)
        return fail_with_errno(path, "cannot write it");
    }
    earlier.push_back(*std::move(site));
  }
  return {};
}

Result<void> write_output(const std::string& path, const OutputKind& kind, std::string_view bytes) {
  return write_output(path, kind, [&](int fd) { return write_all(fd, bytes); });
}

Result<void> write_output(const std::string& path, const OutputKind& kind, const std::function<bool(int fd)>& fill) {
  const Result<Site> site = writable_site(path, kind);
  if (!site) return fail(site.error());
  if (is_stream(*site)) {
    const Descriptor stream = open_stream(*site);
    if (!stream.valid() || !fill(stream.get())) return fail_with_errno(path, "cannot write it");
    return {};
  }
  // A link in a folder of inputs may have led to it.
  if (site->file && output::was_input(*site->file) && holds_evidence(*site, kind))
    return refuse(path, "this is an input of the same command");
  const int folder = site->folder.get();
  const std::string draft =
      fmt::format("{}.{:08x}.partial", site->name.substr(0, kLongestStem), std::random_device()());
  const Descriptor file = output::create_in(folder, draft, site->file);
  if (file.valid() && fill(file.get()) && ::fsync(file.get()) == 0 &&
      ::renameat(folder, draft.c_str(), folder, site->name.c_str()) == 0)
    return {};
  auto error = fail_with_errno(path, "cannot write it");
  if (file.valid()) ::unlinkat(folder, draft.c_str(), 0);
  return error;
}

Result<Descriptor> open_output(const std::string& path, const OutputKind& kind) {
  const Result<Site> site = writable_site(path, kind, false);
  if (!site) return fail(site.error());
  Descriptor file(::openat(site->folder.get(), site->name.c_str(),
                           O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC, 0666));
  if (!file.valid()) return fail_with_errno(path, "cannot write it");
  return file;
}

void remove_output(const std::string& path, const OutputKind& kind) {
  const Result<Site> site = output::locate(path, {.follow_last = false});
  if (site && holds(*site, kind)) ::unlinkat(site->folder.get(), site->name.c_str(), 0);
}

Result<void> set_aside(const std::string& path, const OutputKind& kind) {
  const Result<Site> site = output::locate(path, {.follow_last = false});
  if (!site) return fail(site.error());
  if (!site->file || holds(*site, kind)) return {};
  const int folder = site->folder.get();
  std::string spare = site->name + ".orig";
  struct stat taken{};
  for (int number = 2; ::fstatat(folder, spare.c_str(), &taken, AT_SYMLINK_NOFOLLOW) == 0; ++number)
    spare = fmt::format("{}.orig.{}", site->name, number);
  if (::renameat(folder, site->name.c_str(), folder, spare.c_str()) == 0) return {};
  return fail_with_errno(path, "cannot move aside what is there");
}

Result<void> make_folder(const std::string& path) {
  Result<Site> site = output::locate(path + "/.", {.make_folders = true});
  if (site && !path.empty()) return {};
  Error error = site ? Error{} : site.error();
  error.where = path;
  if (error.hint.empty()) error.what = "cannot make this folder";
  return fail(std::move(error));
}

}  // namespace faultline
