// What tests of any layer need: a folder that cleans itself up, and the programs of this build.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faultline::testing {

class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  // Makes the file and its folders, and gives its path.
  std::string write(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::string root_;
};

// The path of a file in the build folder, such as "faultline".
[[nodiscard]] std::string built(std::string_view name);

struct Finished {
  int status = 0;  // 128 plus the signal, if one ended it
  std::string out;
  std::string err;
};

// Runs a program to its end, without a shell.
[[nodiscard]] Finished run(const std::vector<std::string>& command, std::string_view input = {});
[[nodiscard]] Finished run_faultline(std::vector<std::string> arguments, std::string_view input = {});

}  // namespace faultline::testing
