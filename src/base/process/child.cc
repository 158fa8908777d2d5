#include "base/process/child.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/strings.h"
#include "base/wait.h"

namespace faultline {
namespace {

bool is_executable(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
}

std::vector<std::string> environment_with(const Environment& extra) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = before(*entry, "=");
    if (std::ranges::none_of(extra, [&](const auto& own) { return own.first == name; })) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : extra) entries.push_back(std::string(name).append("=").append(value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::optional<std::string> find_program(std::string_view name) {
  if (contains(name, "/")) return is_executable(std::string(name)) ? std::optional<std::string>(name) : std::nullopt;
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    // An empty entry would mean the current folder, which may hold other people's files.
    if (folder.empty()) continue;
    std::string candidate = std::string(folder).append("/").append(name);
    if (is_executable(candidate)) return candidate;
  }
  return std::nullopt;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  return ::pipe2(ends.data(), O_CLOEXEC) == 0 ? Pipe{Descriptor(ends[0]), Descriptor(ends[1])}
                                              : Pipe{Descriptor(), Descriptor()};
}

Program::Program(const Launch& launch)
    : words_(launch.command),
      variables_(environment_with(launch.environment)),
      word_pointers_(pointers_to(words_)),
      variable_pointers_(pointers_to(variables_)) {}

void Program::exec(const std::string& path) const {
  ::execve(path.c_str(), word_pointers_.data(), variable_pointers_.data());
}

void Program::exec_as_a_shell_would() const {
  ::execvpe(word_pointers_.front(), word_pointers_.data(), variable_pointers_.data());
}

Result<Child> Child::fork(const std::function<int()>& body) {
  // While SIGCHLD is ignored, the kernel keeps no exit status.
  struct sigaction action{};
  if (::sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) ::signal(SIGCHLD, SIG_DFL);
  const pid_t pid = ::fork();
  if (pid < 0) return fail_with_errno("", "cannot make a process");
  // No exception may carry the copy back into its parent's code.
  if (pid == 0) [&]() noexcept { ::_exit(body()); }();
  return Child(pid);
}

Result<Child> Child::start(const Launch& launch) {
  if (launch.command.empty()) return fail({.what = "no program to run"});
  const std::string& name = launch.command.front();
  const auto path = contains(name, "/") ? name : find_program(name);
  if (!path) return fail({.where = name, .what = "cannot be started", .why = "there is no such program on PATH"});

  const Program program(launch);
  Pipe failure = make_pipe();
  if (!failure.reader.valid()) return fail_with_errno(name, "cannot be started");
  Result<Child> child = fork([&] {
    if (launch.own_group) ::setpgid(0, 0);
    for (int stream = 0; const int fd : {launch.in, launch.out, launch.err}) {
      if (fd >= 0 && ::dup2(fd, stream) == stream) ::fcntl(stream, F_SETFD, 0);
      ++stream;
    }
    ::signal(SIGPIPE, SIG_DFL);
    const sigset_t none{};
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    program.exec(*path);
    const int error = errno;
    (void)write_all(failure.writer.get(), {reinterpret_cast<const char*>(&error), sizeof(error)});
    return EXIT_FAILURE;
  });
  if (!child) return fail({.where = name, .what = "cannot be started", .why = child.error().why});
  child->own_group_ = launch.own_group;
  failure.writer = Descriptor();
  int error = 0;
  if (TEMP_FAILURE_RETRY(::read(failure.reader.get(), &error, sizeof(error))) <= 0) return child;
  errno = error;
  return fail_with_errno(name, "cannot be started");
}

Child::Child(Child&& other) noexcept { *this = std::move(other); }

Child& Child::operator=(Child&& other) noexcept {
  std::swap(pid_, other.pid_);
  std::swap(own_group_, other.own_group_);
  std::swap(killed_, other.killed_);
  std::swap(exit_, other.exit_);
  return *this;
}

Child::~Child() {
  if (pid_ != 0 && !killed_) kill();
}

void Child::signal(int number) const {
  if (pid_ > 1 && !exit_) ::kill(own_group_ ? -pid_ : pid_, number);
}

void Child::reap(int flags) {
  if (exit_) return;
  int status = 0;
  const pid_t ended = ::waitpid(pid_, &status, flags);
  if (ended == pid_) {
    exit_ = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
  } else if (ended < 0 && errno == ECHILD) {
    exit_ = Exit{EXIT_FAILURE};  // somebody else took its status
  }
}

std::optional<Exit> Child::poll() {
  reap(WNOHANG);
  return exit_;
}

Exit Child::wait() {
  while (!exit_) reap(0);
  return *exit_;
}

std::optional<Exit> Child::wait_until(Time deadline) {
  for (Duration nap = 100; !poll() && steady_now() < deadline; nap = std::min(2 * nap, 10 * kMillisecond))
    ::usleep(nap);
  return exit_;
}

int Child::stopped_by() const {
  siginfo_t info{};
  const bool known = !exit_ && ::waitid(P_PID, pid_, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0;
  return known && info.si_code == CLD_STOPPED ? info.si_status : 0;
}

std::optional<Exit> Child::kill() {
  signal(SIGKILL);
  killed_ = true;
  return wait_until(steady_now() + kSecond);
}

}  // namespace faultline
