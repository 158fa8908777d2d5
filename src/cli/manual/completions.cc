#include <fmt/core.h>

#include "base/sequences.h"
#include "base/strings.h"
#include "cli/manual/manual.h"

namespace faultline::manual {
namespace {

// Told by the word that stands for the value in the help.
bool takes_path(const Option& option) {
  const std::string& word = option.value.empty() ? option.name : option.value;
  for (const char* part : {"FILE", "PATH", "DIR", "FOLDER", "RULES"}) {
    if (contains(word, part)) return true;
  }
  return false;
}

bool takes_command(const Option& positional) { return positional.name == "COMMAND"; }

std::vector<Option> flags_with_help(const Topic& topic) {
  std::vector<Option> flags = topic.flags;
  flags.push_back({.name = "--help", .help = "Print the help"});
  return flags;
}

std::string shell_word(const std::string& text) { return '\'' + replace_all(text, "'", "'\\''") + '\''; }

std::string fish_word(const std::string& text) {
  return '\'' + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + '\'';
}

std::string paths_of_subcommands(const std::vector<Topic>& topics, std::string_view separator) {
  std::vector<std::string> paths;
  for (const Topic& topic : std::span(topics).subspan(1)) paths.push_back(shell_word(topic.path));
  return join(paths, separator);
}

constexpr std::string_view kBash = R"sh(# Completion of faultline for bash.
_faultline() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} path=faultline flags words files i
  # bash splits --flag=value into three words.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD-2]}}; fi
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -- ]]; then
      if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
      return
    fi
    case "$path ${{COMP_WORDS[i]}}" in
      {}) path+=" ${{COMP_WORDS[i]}}" ;;
    esac
  done
  case "$path $previous" in
{}    *)
      case $path in
{}      esac
      if [[ $word == -* ]]; then words=$flags; fi ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  [[ $files ]] || compopt +o default 2>/dev/null
  return 0
}}
complete -o default -F _faultline faultline
)sh";

std::string zsh_function_name(const std::string& path) { return '_' + replace_all(path, " ", "_"); }

std::string zsh_action(const Option& option) {
  if (!option.choices.empty()) return '(' + join(option.choices, " ") + ')';
  return takes_path(option) ? "_files" : " ";
}

std::string zsh_text(std::string text) {
  for (const char* special : {"\\", "[", "]", ":"}) text = replace_all(text, special, std::string("\\") + special);
  return text;
}

std::string zsh_function(const Topic& topic) {
  std::vector<std::string> specs;
  for (const Option& flag : flags_with_help(topic)) {
    for (const std::string& spelling : spellings_of(flag)) {
      const bool has_value = !flag.value.empty();
      specs.push_back(fmt::format("{}{}{}[{}]{}", flag.many ? "*" : "", spelling,
                                  has_value && spelling.starts_with("--") ? "=" : "", zsh_text(flag.help),
                                  has_value ? ':' + zsh_text(flag.value) + ':' + zsh_action(flag) : ""));
    }
  }
  for (const Option& positional : topic.positionals) {
    specs.push_back(takes_command(positional) ? "*:::COMMAND:_normal"
                                              : fmt::format("{}:{}:{}", positional.many ? "*" : "",
                                                            zsh_text(positional.name), zsh_action(positional)));
  }
  std::string rest;
  if (!topic.subcommands.empty()) {
    specs.insert(specs.end(), {":command:->command", "*::argument:->argument"});
    rest = "  local -a subcommands=(\n";
    for (const Command* subcommand : topic.subcommands) {
      rest += "    " + shell_word(subcommand->name + ':' + subcommand->summary) + '\n';
    }
    rest += fmt::format(
        "  )\n  case $state in\n    command) _describe command subcommands ;;\n"
        "    argument) _call_function state {}_$words[1] && return state ;;\n  esac\n",
        zsh_function_name(topic.path));
  }
  for (std::string& spec : specs) spec = shell_word(spec);
  return fmt::format(
      "{}() {{\n  local context state state_descr line\n  local -A opt_args\n  _arguments -S \\\n    {}{}\n{}}}\n\n",
      zsh_function_name(topic.path), join(specs, " \\\n    "), rest.empty() ? "" : " && return", rest);
}

constexpr std::string_view kFish = R"sh(# Completion of faultline for fish.
function __faultline_at
    set -l path faultline
    for word in (commandline -opc)[2..-1]
        test "$word" = --; and set path --; and break
        contains -- "$path $word" {}; and set path "$path $word"
    end
    test "$path" = "$argv"
end

complete -c faultline -f
complete -c faultline -n '__faultline_at --' -a '(complete -C (commandline -cp | string replace -r "^.*? -- " ""))'
)sh";

std::string fish_flag(const Option& flag) {
  std::string words;
  for (const std::string& spelling : spellings_of(flag)) {
    words += spelling.starts_with("--") ? " -l " + spelling.substr(2)
                                        : (spelling.size() == 2 ? " -s " : " -o ") + spelling.substr(1);
  }
  if (!flag.value.empty()) words += takes_path(flag) ? " -r -F" : " -x";
  if (!flag.choices.empty()) words += " -a " + fish_word(join(flag.choices, " "));
  return words + " -d " + fish_word(flag.help);
}

}  // namespace

std::string bash_completion(const std::vector<Topic>& topics) {
  std::string after_flags;
  std::string elsewhere;
  for (const Topic& topic : topics) {
    std::vector<std::string> flags;
    for (const Option& flag : flags_with_help(topic)) {
      flags.push_back(flag.name);
      if (flag.value.empty()) continue;
      std::vector<std::string> patterns = spellings_of(flag);
      for (std::string& pattern : patterns) pattern = shell_word(fmt::format("{} {}", topic.path, pattern));
      after_flags += fmt::format("    {}) words={} files={} ;;\n", join(patterns, " | "),
                                 shell_word(join(flag.choices, " ")), takes_path(flag) ? "yes" : "");
    }
    std::vector<std::string> words;
    bool files = false;
    for (const Command* subcommand : topic.subcommands) words.push_back(subcommand->name);
    for (const Option& positional : topic.positionals) {
      words.insert(words.end(), positional.choices.begin(), positional.choices.end());
      files = files || takes_path(positional) || takes_command(positional);
    }
    elsewhere += fmt::format("        {}) flags={} words={} files={} ;;\n", shell_word(topic.path),
                             shell_word(join(flags, " ")), shell_word(join(words, " ")), files ? "yes" : "");
  }
  return fmt::format(kBash, paths_of_subcommands(topics, " | "), after_flags, elsewhere);
}

std::string zsh_completion(const std::vector<Topic>& topics) {
  std::string script = "#compdef faultline\n\n";
  for (const Topic& topic : topics) script += zsh_function(topic);
  return script + "_faultline \"$@\"\n";
}

std::string fish_completion(const std::vector<Topic>& topics) {
  std::string script = fmt::format(kFish, paths_of_subcommands(topics, " "));
  for (const Topic& topic : topics) {
    const std::string start = "complete -c faultline -n " + fish_word("__faultline_at " + topic.path);
    for (const Command* subcommand : topic.subcommands) {
      script += fmt::format("{} -a {} -d {}\n", start, subcommand->name, fish_word(subcommand->summary));
    }
    for (const Option& flag : flags_with_help(topic)) script += start + fish_flag(flag) + '\n';
    for (const Option& positional : topic.positionals) {
      if (takes_path(positional)) script += start + " -F\n";
      if (!positional.choices.empty()) script += start + " -a " + fish_word(join(positional.choices, " ")) + '\n';
    }
  }
  return script;
}

}  // namespace faultline::manual
