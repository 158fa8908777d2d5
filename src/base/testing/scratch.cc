#include "base/testing/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "base/files.h"
#include "base/process/child.h"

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
  const auto stream = [&](const char* name, std::string_view bytes, int mode) {
    return Descriptor(::open(streams.write(name, bytes).c_str(), mode | O_CLOEXEC));
  };
  Result<Child> child = Child::start({.command = command,
                                      .in = stream("in", input, O_RDONLY).get(),
                                      .out = stream("out", "", O_WRONLY).get(),
                                      .err = stream("err", "", O_WRONLY).get()});
  if (!child) throw std::runtime_error(describe(child.error()));
  return {.status = child->wait().status, .out = streams.read("out"), .err = streams.read("err")};
}

Finished run_faultline(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), built("faultline"));
  return run(arguments, input);
}

}  // namespace faultline::testing
