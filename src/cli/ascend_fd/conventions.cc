#include <algorithm>
#include <cstdio>
#include <set>

#include "base/environment.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/ascend_fd/command.h"
#include "cli/output.h"
#include "cli/parser/parser.h"

namespace faultline {
namespace ascend_fd {
namespace {

// The name of ascend-fd's English edition, which has a home folder of its own.
constexpr std::string_view kEnglishEdition = "alan-fd";

void print_error(const Error& error) {
  std::string line = error.where.empty() ? reason(error) : fmt::format("{}: {}", error.where, reason(error));
  if (!error.hint.empty()) line += fmt::format(" ({})", error.hint);
  std::ignore = print("Error: " + printable(line) + '\n');
}

bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !to_double(word) && !contains(before(word, "="), " ");
}

// By its name, its alias, or any start of its name that no other shares.
Result<const Option*> find_option(const Command& command, const std::string& name) {
  std::vector<const Option*> near;
  for (const Option& option : command.options) {
    if (name == option.name || name == option.alias) return &option;
    if (name.size() > 2 && option.name.starts_with(name)) near.push_back(&option);
  }
  if (near.size() == 1) return near.front();
  return fail({.what = near.empty() ? "there is no option " + name : name + " could be several options"});
}

// An option whose value is shown in brackets may stand alone.
Result<void> check_values(const Option& option, const std::vector<std::string>& values) {
  if (values.empty() && !option.value.empty() && !option.value.starts_with('['))
    return fail({.what = fmt::format("{} needs {}", option.name, option.value)});
  for (const std::string& value : values) {
    if (value.empty()) return fail({.what = option.name + " was given an empty word"});
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0)
      return fail({.what = fmt::format("{} takes {}, not '{}'", option.name, join(option.choices, " or "), value)});
  }
  return {};
}

Result<Arguments> parse_words(const Command& command, std::vector<std::string> words, bool in_english) {
  Arguments::Values given;
  if (in_english) given.try_emplace(std::string(kEnglishEdition));
  for (std::size_t at = 0; at < words.size();) {
    const std::string word = words[at++];
    if (!word.starts_with('-')) return fail({.what = fmt::format("'{}' belongs to no option", word)});
    const bool is_long = word.starts_with("--");
    const std::string name(is_long ? before(word, "=") : std::string_view(word).substr(0, 2));
    const Result<const Option*> found = find_option(command, name);
    if (!found) return fail(found.error());
    const Option& option = **found;
    std::vector<std::string> values;
    if (std::string_view rest = std::string_view(word).substr(name.size()); !rest.empty()) {
      const bool has_equals = consume(rest, "=");
      if (option.value.empty() && has_equals) return fail({.what = option.name + " takes no value"});
      option.value.empty() ? void(words[--at] = fmt::format("-{}", rest)) : void(values.emplace_back(rest));
    }
    while (!option.value.empty() && (option.many || values.empty()) && at < words.size() &&
           !looks_like_option(words[at]))
      values.push_back(words[at++]);
    if (const Result<void> valid = check_values(option, values); !valid) return fail(valid.error());
    given[option.name].insert(given[option.name].end(), values.begin(), values.end());
  }
  for (const Option& option : command.options) {
    if (option.required && !given.contains(option.name)) return fail({.what = option.name + " is required"});
  }
  return Arguments(std::move(given));
}

Result<int> run_words(std::vector<std::string> words, bool in_english) {
  const Command all = ascend_fd_command();
  const std::string name = words.empty() ? "" : words.front();
  const auto command = std::ranges::find(all.subcommands, name, &Command::name);
  const bool is_known = command != all.subcommands.end();
  if (std::ranges::count(words, "-h") + std::ranges::count(words, "--help") > 0) {
    std::vector<std::string> help = {all.name, name, "--help"};
    if (!is_known) help.erase(help.begin() + 1);
    return run_command_line({all}, help);
  }
  const std::string hint = fmt::format("see 'ascend-fd {}--help'", is_known ? name + " " : "");
  if (!is_known)
    return fail({.what = name.empty() ? "no command was given" : "there is no command " + name, .hint = hint});
  words.erase(words.begin());
  const Result<Arguments> arguments = parse_words(*command, std::move(words), in_english);
  return arguments ? command->run(*arguments) : fail({.what = arguments.error().what, .hint = hint});
}

}  // namespace

Language language_in(const Arguments& arguments) {
  return arguments.value("--lang").value_or(arguments.has(kEnglishEdition) ? "en" : "zh") == "en" ? Language::kEnglish
                                                                                                  : Language::kChinese;
}

Home home_in(const Arguments& arguments) {
  const bool english = arguments.has(kEnglishEdition);
  if (auto chosen = process_environment(english ? "ALAN_FD_HOME_PATH" : "ASCEND_FD_HOME_PATH")) return Home(*chosen);
  const std::optional<std::string> home = process_environment("HOME");
  return Home(home ? fmt::format("{}/.{}_faultdiag", *home, english ? "alan" : "ascend") : "");
}

std::function<Result<int>(const Arguments&)> reporting(Body body) {
  return [body](const Arguments& arguments) -> Result<int> {
    Remarks remarks;
    if (Result<void> done = body(arguments, remarks); !done) remarks.errors.push_back(done.error());
    // Not as "Warn: " on standard output, which scripts take for a failure.
    std::set<std::string> seen;
    for (const std::string& warning : remarks.warnings) {
      if (seen.insert(warning).second) std::fputs(("warning: " + printable(warning) + '\n').c_str(), stderr);
    }
    std::ranges::for_each(remarks.errors, print_error);
    return remarks.errors.empty() ? kExitOk : kExitUsage;
  };
}

}  // namespace ascend_fd

std::optional<int> run_as_ascend_fd(std::string_view program, std::vector<std::string> words) {
  const std::string_view name = base_name(program);
  if (name != "ascend-fd" && name != ascend_fd::kEnglishEdition) {
    if (words.empty() || words.front() != "ascend-fd") return std::nullopt;
    words.erase(words.begin());
  }
  const Result<int> status = ascend_fd::run_words(std::move(words), name == ascend_fd::kEnglishEdition);
  if (!status) ascend_fd::print_error(status.error());
  return status.value_or(kExitUsage);
}

}  // namespace faultline
