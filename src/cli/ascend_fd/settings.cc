// The subcommands of `ascend-fd` that show and change what a user has stored.
#include <algorithm>
#include <array>
#include <cstdio>

#include "ascend_fd/entities.h"
#include "ascend_fd/settings.h"
#include "base/strings.h"
#include "cli/ascend_fd/command.h"
#include "cli/output.h"

namespace faultline::ascend_fd {
namespace {

Result<std::string> chosen_action(const Arguments& arguments, const std::vector<std::string>& actions) {
  const auto is_given = [&](const std::string& action) { return arguments.has(action); };
  if (std::ranges::count_if(actions, is_given) == 1) return *std::ranges::find_if(actions, is_given);
  return fail({.what = "give exactly one of " + join(actions, ", ")});
}

Result<void> confirm(const Arguments& arguments, std::string_view question) {
  if (arguments.has("--force")) return {};
  if (Result<void> asked = print(fmt::format("{} [y/n]\n", question)); !asked) return asked;
  std::array<char, 16> line{};
  const std::string answer = std::fgets(line.data(), line.size(), stdin) == nullptr ? "" : lower(trim(line.data()));
  if (answer == "y" || answer == "yes") return {};
  return fail({.what = "nothing was changed, as that was not confirmed", .hint = "--force skips the question"});
}

Result<void> print_json(const Json& json) { return print(json.dump(4) + '\n'); }

Result<void> manage_entities(const Arguments& arguments, Remarks& remarks) {
  const Result<std::string> action = chosen_action(arguments, {"--update", "--delete", "--show", "--check"});
  if (!action) return fail(action.error());
  const Home home = home_in(arguments);
  const std::vector<std::string> words = arguments.values(*action);
  if (arguments.has("--item") && *action != "--show") return fail({.what = "--item goes with --show"});
  if (*action == "--show") return show_entities(home, words, arguments.values("--item")).and_then(print_json);
  if (*action == "--check") {
    return check_entities(words.back(), remarks).and_then([&](std::size_t count) {
      return print(fmt::format("Entities checked: {}. Not valid: {}.\n", count, remarks.errors.size()));
    });
  }
  if (*action == "--update") {
    return update_entities(home, words.back(), remarks).and_then([](const std::vector<std::string>& codes) {
      return print(codes.empty() ? "" : fmt::format("Updated: {}.\n", join(codes, ", ")));
    });
  }
  return show_entities(home, words, {})
      .and_then(
          [&](const Json& /*they_exist*/) { return confirm(arguments, fmt::format("Delete {}?", join(words, ", "))); })
      .and_then([&] { return delete_entities(home, words); })
      .and_then([&] { return print(fmt::format("Deleted: {}.\n", join(words, ", "))); });
}

Result<void> print_blacklist(const Json::Array& entries) {
  std::string page = entries.empty() ? "The blacklist is empty.\n" : "";
  for (std::size_t i = 0; i < entries.size(); ++i) page += fmt::format("{}. {}\n", i, entries[i].dump());
  return print(page);
}

Result<void> change_blacklist(const Arguments& arguments, const std::string& action, const Home& home) {
  const std::vector<std::string> words = arguments.values(action);
  if (action == "--add") return add_to_blacklist(home, words);
  if (action == "--delete") {
    return load_blacklist(home).and_then([&](const Json::Array& seen) {
      return confirm(arguments, "Delete those entries?").and_then([&] {
        return delete_from_blacklist(home, seen, words);
      });
    });
  }
  return read_blacklist(words.back()).and_then([&](const Json::Array& entries) {
    return confirm(arguments, "Replace the whole blacklist?").and_then([&] {
      return replace_blacklist(home, entries);
    });
  });
}

Result<void> manage_blacklist(const Arguments& arguments, Remarks& /*remarks*/) {
  const Home home = home_in(arguments);
  return chosen_action(arguments, {"--add", "--delete", "--show", "--file"})
      .and_then([&](const std::string& action) {
        return action == "--show" ? Result<void>() : change_blacklist(arguments, action, home);
      })
      .and_then([&] { return load_blacklist(home); })
      .and_then(print_blacklist);
}

Result<void> manage_config(const Arguments& arguments, Remarks& remarks) {
  const Result<std::string> action = chosen_action(arguments, {"--update", "--check", "--show"});
  if (!action) return fail(action.error());
  const Home home = home_in(arguments);
  if (*action == "--show") return load_config(home).and_then(print_json);
  if (*action == "--check")
    return check_config(home, remarks).and_then([] { return print("The configuration is valid.\n"); });
  return update_config(home, *arguments.value(*action), remarks).and_then([] {
    return print("The configuration is updated.\n");
  });
}

}  // namespace

std::vector<Command> settings_commands() {
  return {
      {.name = "entity",
       .summary = "Add, show, check or delete faults of your own",
       .options = {{.name = "--update", .alias = "-u", .value = "FILE", .help = "Add or change the entities in FILE"},
                   {.name = "--delete", .alias = "-d", .value = "CODE", .help = "Delete these", .many = true},
                   {.name = "--show", .alias = "-s", .value = "[CODE]", .help = "Show these, or all", .many = true},
                   {.name = "--check", .alias = "-c", .value = "FILE", .help = "Check a file in the stored form"},
                   {.name = "--item",
                    .value = "ITEM",
                    .help = "Show only these parts",
                    .choices = {"attribute", "rule", "regex"},
                    .many = true},
                   {.name = "--force", .alias = "-f", .help = "Delete without asking"}},
       .run = reporting(manage_entities)},
      {.name = "blacklist",
       .summary = "Name the lines of CANN's logs to ignore",
       .options = {{.name = "--add",
                    .alias = "-a",
                    .value = "WORD",
                    .help = "Ignore lines that hold all of these",
                    .many = true},
                   {.name = "--delete",
                    .alias = "-d",
                    .value = "INDEX",
                    .help = "Delete these entries, counted from 0",
                    .many = true},
                   {.name = "--show", .alias = "-s", .help = "List the entries"},
                   {.name = "--file", .alias = "-f", .value = "FILE", .help = "Replace the list with that in FILE"},
                   {.name = "--force", .help = "Delete or replace without asking"}},
       .run = reporting(manage_blacklist)},
      {.name = "config",
       .summary = "Change, check or show the configuration",
       .options = {{.name = "--update", .alias = "-u", .value = "FILE", .help = "Take the settings in FILE"},
                   {.name = "--check", .alias = "-c", .help = "Check the stored settings"},
                   {.name = "--show", .alias = "-s", .help = "Show the settings"}},
       .run = reporting(manage_config)}};
}

}  // namespace faultline::ascend_fd
