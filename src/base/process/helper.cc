#include "base/process/helper.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "base/wait.h"

namespace faultline {

void end_with_parent(int parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(EXIT_FAILURE);
}

std::vector<int> open_descriptors() {
  std::vector<int> all;
  for (const std::string& name : names_in("/proc/self/fd")) all.push_back(to_int(name).value_or(-1));
  return all;
}

void let_go_of(int fd) {
  if (fd > STDERR_FILENO) {
    ::close(fd);
  } else {
    ::dup2(Descriptor(::open("/dev/null", O_RDWR | O_CLOEXEC)).get(), fd);
  }
}

std::vector<Descriptor> become_helper(const char* name, const std::vector<int>& keep) {
  ::prctl(PR_SET_NAME, name);
  std::vector<Descriptor> kept;
  for (const int fd : keep) kept.emplace_back(::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  for (const int fd : open_descriptors()) {
    if (std::ranges::find(kept, fd, &Descriptor::get) == kept.end()) let_go_of(fd);
  }
  return kept;
}

void print_aside(int fd, std::string_view line, Duration patience) {
  if (wait_for(fd, POLLOUT, steady_now() + patience) != 0) (void)write_all(fd, printable(line) + "\n");
}

void print_warning(int fd, const Error& error) {
  print_aside(fd, fmt::format("faultline: warning: {}{}{}{}{}", error.where, error.where.empty() ? "" : ": ",
                              reason(error), error.hint.empty() ? "" : "; ", error.hint));
}

}  // namespace faultline
