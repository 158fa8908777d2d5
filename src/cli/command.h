// A command as data. The parser, the help, the manual page and the completions all come from this one definition.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace faultline {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFault = 1;
inline constexpr int kExitUsage = 2;

struct Option {
  std::string name;   // "--output"; without dashes it is positional: "PATH"
  std::string alias;  // "-o"
  std::string value;  // what it takes, for the help: "FILE". An option with none is a flag
  std::string help;
  std::vector<std::string> choices;
  bool many = false;  // a positional takes all that is left; an option may be repeated
  bool required = false;
};

// What the user gave, by Option::name.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;
  explicit Arguments(Values values) : values_(std::move(values)) {}

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  [[nodiscard]] std::optional<std::string> value(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
  // `fallback` if the option is absent; an error that names it if its value is no number from `low` to `high`.
  [[nodiscard]] Result<std::int64_t> integer(std::string_view name, std::int64_t fallback, std::int64_t low,
                                             std::int64_t high) const;
  [[nodiscard]] Result<double> number(std::string_view name, double fallback, double low, double high) const;

 private:
  Values values_;
};

struct Command {
  std::string name;
  std::string summary;
  std::string details;  // below the options in --help: examples, mostly
  std::vector<Option> options;
  std::vector<Command> subcommands;
  // Gives the exit status. An error is printed, and the status is then kExitUsage.
  std::function<Result<int>(const Arguments&)> run;
  bool hidden = false;  // for the program's own use, and no part of its public surface
};

}  // namespace faultline
