// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <span>

#include "cli/parser/parser.h"

namespace faultline {
namespace {

// Put before each word after "--", which CLI11 would otherwise split if it looked like a list: "[a,b]".
constexpr char kVerbatim = '\0';

void declare(CLI::App& app, const Option& option) {
  const std::string names = option.alias.empty() ? option.name : option.alias + "," + option.name;
  const bool positional = !option.name.starts_with('-');
  if (!positional && option.value.empty()) {
    app.add_flag(names)->description(option.help);
    return;
  }
  CLI::Option* declared = app.add_option(names)->description(option.help)->type_name(option.value);
  declared->required(option.required)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (positional && option.many) declared->expected(1, -1)->allow_extra_args();
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
}

void declare(CLI::App& parent, std::span<const Command> commands) {
  for (const Command& command : commands) {
    CLI::App* app = parent.add_subcommand(command.name, command.summary);
    app->footer(command.details);
    if (command.hidden) app->group("");
    for (const Option& option : command.options) declare(*app, option);
    declare(*app, command.subcommands);
  }
  parent.require_subcommand(0, 1);
}

int refuse(const Error& error) {
  std::fputs(describe(error).c_str(), stderr);
  return kExitUsage;
}

int run_chosen(const CLI::App& parent, std::span<const Command> commands) {
  for (const Command& command : commands) {
    const CLI::App* app = parent.get_subcommand(command.name);
    if (!app->parsed()) continue;
    if (!command.run || !app->get_subcommands().empty()) return run_chosen(*app, command.subcommands);
    Arguments::Values values;
    for (const Option& option : command.options) {
      const CLI::Option* given = app->get_option(option.name);
      for (const std::string& word : given->results()) {
        values[option.name].push_back(word.starts_with(kVerbatim) ? word.substr(1) : word);
      }
    }
    const Result<int> status = command.run(Arguments(std::move(values)));
    return status ? *status : refuse(status.error());
  }
  std::fputs(parent.help().c_str(), stderr);
  return kExitUsage;
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  CLI::App app("Tells which rank, node or link broke or slowed a distributed job, why, and what to do.", "faultline");
  app.set_version_flag("--version", "faultline " FAULTLINE_VERSION);
  // Declaring every option of every command would take a tenth of a small run.
  const auto named = words.empty() ? commands.end() : std::ranges::find(commands, words[0], &Command::name);
  const std::span<const Command> possible = named == commands.end() ? std::span(commands) : std::span(&*named, 1);
  declare(app, possible);
  if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
    std::for_each(dashes + 1, words.end(), [](std::string& word) { word.insert(word.begin(), kVerbatim); });
  }
  std::reverse(words.begin(), words.end());  // CLI11 takes them from the back
  try {
    app.parse(words);
  } catch (const CLI::Success& answered) {
    return app.exit(answered);
  } catch (const CLI::ParseError& wrong) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    return refuse({.what = wrong.what(), .hint = "see 'faultline " + command + "--help'"});
  }
  return run_chosen(app, possible);
}

}  // namespace faultline
