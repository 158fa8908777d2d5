#include "live/detector/runtime/detach.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/strings.h"

namespace faultline::detector {
namespace {

// Launchers wait until their pipes and sockets are closed by everybody.
void close_all_but(const std::vector<Descriptor>& kept) {
  std::vector<int> open_files;
  if (DIR* folder = opendir("/proc/self/fd")) {
    while (const dirent* entry = readdir(folder)) open_files.push_back(to_int(entry->d_name).value_or(-1));
    closedir(folder);
  }
  for (const int fd : open_files) {
    if (fd > STDERR_FILENO && std::ranges::find(kept, fd, &Descriptor::get) == kept.end()) close(fd);
  }
  const int null = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, stream);
  if (null > STDERR_FILENO) close(null);
}

}  // namespace

void run_detached(const char* name, const std::vector<int>& keep,
                  const std::function<void(std::vector<Descriptor>)>& body) {
  if (const pid_t middle = fork(); middle != 0) {
    if (middle > 0) waitpid(middle, nullptr, 0);
    return;
  }
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) sigdelset(&all, fault);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  if (fork() != 0) _exit(0);

  prctl(PR_SET_NAME, name);
  std::vector<Descriptor> kept;
  for (const int fd : keep) kept.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  close_all_but(kept);
  body(std::move(kept));
  _exit(0);
}

}  // namespace faultline::detector
