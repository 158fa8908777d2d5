#include "base/process/child.h"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/strings.h"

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

Result<Child> Child::start(const Launch& launch) {
  if (launch.command.empty()) return fail({.what = "no program to run"});
  const std::string& name = launch.command.front();
  const auto program = contains(name, "/") ? name : find_program(name);
  if (!program) return fail({.where = name, .what = "cannot be started", .why = "there is no such program on PATH"});

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (launch.in >= 0) posix_spawn_file_actions_adddup2(&actions, launch.in, STDIN_FILENO);
  if (launch.out >= 0) posix_spawn_file_actions_adddup2(&actions, launch.out, STDOUT_FILENO);
  if (launch.err >= 0) posix_spawn_file_actions_adddup2(&actions, launch.err, STDERR_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (launch.own_group ? POSIX_SPAWN_SETPGROUP : 0));

  std::vector<std::string> words = launch.command;
  std::vector<std::string> variables = environment_with(launch.environment);
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, program->c_str(), &actions, &attributes, pointers_to(words).data(),
                                  pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return fail_with_errno(name, "cannot be started");
  }
  return Child(pid, launch.own_group);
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
  if (pid_ != 0 && !exit_) ::kill(own_group_ ? -pid_ : pid_, number);
}

void Child::reap(int flags) {
  if (exit_) return;
  int status = 0;
  const pid_t ended = ::waitpid(pid_, &status, flags);
  if (ended == pid_) {
    exit_ = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)} : Exit{WEXITSTATUS(status), 0};
  } else if (ended < 0 && errno == ECHILD) {
    exit_ = Exit{};  // SIGCHLD is ignored here, so the kernel kept no status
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

std::optional<Exit> Child::kill() {
  signal(SIGKILL);
  killed_ = true;
  for (int tries = 0; tries < 500 && !poll(); ++tries) ::usleep(2000);
  return exit_;
}

}  // namespace faultline
