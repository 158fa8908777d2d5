// Where a path that is to be written leads. The folder is held open, so no link can be slipped in afterwards.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/files.h"

namespace faultline::output {

struct Site {
  Descriptor folder;
  std::string name;
  std::optional<struct stat> file;  // what is there now
  bool is_descriptor = false;       // /dev/stdout, /dev/fd/N, /proc/PID/fd/N; `file` is what it is open on
  bool is_planted = false;          // another user's, in a folder where everybody can write
};

struct Walk {
  bool follow_last = true;
  bool make_folders = false;
};

// Follows another user's link only where it gives that user nothing. That refusal is the one error with a hint.
[[nodiscard]] Result<Site> locate(const std::string& path, Walk walk = {});

[[nodiscard]] inline bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// The real path of what is open; empty if the kernel does not say.
[[nodiscard]] std::string path_of(int fd);

}  // namespace faultline::output
