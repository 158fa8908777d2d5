#include "base/testing/scratch.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "base/files.h"

namespace faultline::testing {

namespace fs = std::filesystem;

Scratch::Scratch() : root_((fs::temp_directory_path() / "faultline-test-XXXXXX").string()) {
  if (::mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot make " + root_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Scratch::path(std::string_view name) const { return root_ + "/" + std::string(name); }

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  std::string file = path(name);
  fs::create_directories(fs::path(file).parent_path());
  if (!(std::ofstream(file, std::ios::binary) << bytes)) throw std::runtime_error("cannot write " + file);
  return file;
}

std::string Scratch::read(std::string_view name) const {
  Result<std::string> bytes = read_file(path(name), 1U << 30U);
  if (!bytes) throw std::runtime_error(describe(bytes.error()));
  return *std::move(bytes);
}

std::string built(std::string_view name) { return fs::read_symlink("/proc/self/exe").parent_path() / name; }

Finished run(const std::vector<std::string>& command, std::string_view input) {
  const Scratch streams;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, streams.write("in", input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, streams.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, streams.write("err", "").c_str(), O_WRONLY, 0);
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || ::waitpid(pid, &status, 0) != pid) throw std::runtime_error("cannot run " + command[0]);
  return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .out = streams.read("out"),
          .err = streams.read("err")};
}

Finished run_faultline(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), built("faultline"));
  return run(arguments, input);
}

}  // namespace faultline::testing
