#include "live/net/user_key.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <vector>

#include "base/files.h"
#include "base/strings.h"
#include "live/net/secret.h"

namespace faultline::net {
namespace {

constexpr const char* kKeyFile = "key";

bool is_own_and_lacks(const Descriptor& file, mode_t permissions) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & permissions) == 0;
}

// A link never replaces a file, so the first whole key wins.
void offer_key(int folder) {
  const std::string draft = std::string(kKeyFile) + "." + std::to_string(random_number());
  const Descriptor file(openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid()) return;
  // Past `ulimit -f` a write would end us, and with us the job.
  const sighandler_t earlier = signal(SIGXFSZ, SIG_IGN);
  if (write_all(file.get(), random_secret() + "\n") && fsync(file.get()) == 0) {
    [[maybe_unused]] const int lost_the_race = linkat(folder, draft.c_str(), folder, kKeyFile, 0);
  }
  signal(SIGXFSZ, earlier);
  unlinkat(folder, draft.c_str(), 0);
}

std::optional<std::string> key_in(const KeyPlace& place) {
  // Under sudo, HOME may be another user's.
  struct stat base{};
  if (!place.base.starts_with('/') || stat(place.base.c_str(), &base) != 0) return std::nullopt;
  if (base.st_uid != geteuid() && (base.st_mode & S_ISVTX) == 0) return std::nullopt;
  std::string path = place.base;
  for (const std::string_view name : split(place.folder, '/')) mkdir(path.append("/").append(name).c_str(), 0700);
  const Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!is_own_and_lacks(folder, S_IWGRP | S_IWOTH)) return std::nullopt;

  if (faccessat(folder.get(), kKeyFile, F_OK, 0) != 0) offer_key(folder.get());
  const Descriptor file(openat(folder.get(), kKeyFile, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  std::string key(kRandomSecretBytes, '\0');
  const bool is_sound =
      is_own_and_lacks(file, S_IRWXG | S_IRWXO) && read(file.get(), key.data(), key.size()) == std::ssize(key);
  return is_sound ? std::optional(key) : std::nullopt;
}

}  // namespace

Result<std::string> user_key(std::span<const KeyPlace> places) {
  std::vector<std::string> tried;
  for (const KeyPlace& place : places) {
    if (std::optional<std::string> key = key_in(place)) return std::move(*key);
    if (!place.base.empty()) tried.push_back(place.base + "/" + place.folder);
  }
  return fail({.what = "there is no secret, and no place for a private key",
               .why = "none of these is writable and this user's alone: " + join(tried, ", "),
               .hint = "give every rank the same FAULTLINE_SECRET"});
}

}  // namespace faultline::net
