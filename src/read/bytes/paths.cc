#include "read/bytes/paths.h"

#include <sys/stat.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "read/bytes/document.h"
#include "read/bytes/encoding.h"

namespace faultline {

std::string shown_path(std::string_view argument) {
  if (argument == "-" || argument == "/dev/stdin") return std::string(kStandardInputPath);
  while (argument.size() > 1 && argument.ends_with('/')) argument.remove_suffix(1);
  if (argument.starts_with("./") && !argument.starts_with(".//")) argument.remove_prefix(2);
  return to_utf8(argument);
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) == nullptr ? path : resolved.data();
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace faultline
