// Starts another program, never through a shell, and keeps hold of it by its process id.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace faultline {

using Environment = std::vector<std::pair<std::string, std::string>>;

// The executable file that `name` stands for: itself if it holds a '/', else the first one on PATH.
[[nodiscard]] std::optional<std::string> find_program(std::string_view name);

struct Exit {
  int status = 0;  // as a shell gives it: 128 plus the signal, if one ended the program
  int signal = 0;
};

struct Launch {
  std::vector<std::string> command;
  Environment environment;  // added to ours, replacing variables of the same name
  // The descriptors that become its standard streams; -1 leaves it ours.
  int in = -1;
  int out = -1;
  int err = -1;
  bool own_group = false;  // signals then reach its descendants too, and the terminal's do not reach it
};

// One thread an object. A child that still runs when its object ends is killed.
class Child {
 public:
  // The program begins with no signal blocked, and with SIGPIPE at its default.
  [[nodiscard]] static Result<Child> start(const Launch& launch);

  Child(Child&& other) noexcept;
  Child& operator=(Child&& other) noexcept;
  ~Child();

  [[nodiscard]] int pid() const { return pid_; }
  // Does nothing once it has ended, since the id may then be another's.
  void signal(int number) const;
  // Nothing while it runs.
  std::optional<Exit> poll();
  Exit wait();
  // Gives up after a second, and then gives nothing: a program stuck in a driver outlasts even SIGKILL.
  std::optional<Exit> kill();

 private:
  Child(int pid, bool own_group) : pid_(pid), own_group_(own_group) {}
  void reap(int flags);

  int pid_ = 0;
  bool own_group_ = false;
  bool killed_ = false;
  std::optional<Exit> exit_;
};

}  // namespace faultline
