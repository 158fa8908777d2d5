// The manual page and the shells' completions, written from the commands' definitions. Hidden commands are left out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace faultline::manual {

// A command, and the words that lead to it.
struct Topic {
  std::string path;  // "faultline rules list"
  const Command* command = nullptr;
  std::vector<const Command*> subcommands;
  std::vector<Option> flags;  // with or without a value
  std::vector<Option> positionals;
};

// `program` and all below it, each before its subcommands. They point into `program`.
[[nodiscard]] std::vector<Topic> topics_of(const Command& program);

// "-o" and "--output".
[[nodiscard]] std::vector<std::string> spellings_of(const Option& flag);

[[nodiscard]] std::string man_page(const std::vector<Topic>& topics, std::string_view version);
[[nodiscard]] std::string bash_completion(const std::vector<Topic>& topics);
[[nodiscard]] std::string zsh_completion(const std::vector<Topic>& topics);
[[nodiscard]] std::string fish_completion(const std::vector<Topic>& topics);

}  // namespace faultline::manual
