// The one way to make a process, and to keep hold of it by its id.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/time.h"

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

// Closed on exec; not valid if the kernel refused.
struct Pipe {
  Descriptor reader;
  Descriptor writer;
};
[[nodiscard]] Pipe make_pipe();

// A launch's words and variables, laid out beforehand, since a copy of a process with threads must not allocate.
class Program {
 public:
  explicit Program(const Launch& launch);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // These return only if they fail, and errno says why.
  void exec(const std::string& path) const;
  void exec_as_a_shell_would() const;

 private:
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::vector<char*> word_pointers_;
  std::vector<char*> variable_pointers_;
};

// One thread an object. A child that still runs when its object ends is killed.
class Child {
 public:
  // A copy of this process, which runs `body` and exits with its result.
  [[nodiscard]] static Result<Child> fork(const std::function<int()>& body);
  // Another program, never through a shell. It begins with no signal blocked, and with SIGPIPE at its default.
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
  // The deadline is on steady_now()'s clock.
  std::optional<Exit> wait_until(Time deadline);
  // The signal that holds it stopped, or 0.
  [[nodiscard]] int stopped_by() const;
  // Gives up after a second, and then gives nothing: a program stuck in a driver outlasts even SIGKILL.
  std::optional<Exit> kill();

 private:
  explicit Child(int pid) : pid_(pid) {}
  void reap(int flags);

  int pid_ = 0;
  bool own_group_ = false;
  bool killed_ = false;
  std::optional<Exit> exit_;
};

}  // namespace faultline
