#include "base/json.h"
#include "cli/commands/commands.h"
#include "cli/manual/manual.h"
#include "cli/output.h"

namespace faultline {
namespace {

// For the tests that hold the docs and the completions against the definitions.
std::string topics_as_json(const std::vector<manual::Topic>& topics) {
  Json all;
  for (const manual::Topic& topic : topics) {
    Json flags = Json::Object{};
    for (const Option& flag : topic.flags) {
      for (const std::string& spelling : manual::spellings_of(flag)) {
        flags.add(spelling, Json()
                                .add("takes_value", !flag.value.empty())
                                .add("many", flag.many)
                                .add("choices", Json::array_of(flag.choices)));
      }
    }
    all.add(topic.path, Json().add("flags", std::move(flags)).add("takes_words", !topic.positionals.empty()));
  }
  return all.dump(2) + '\n';
}

Result<int> describe_commands(const Arguments& arguments) {
  const Command program{.name = "faultline",
                        .options = {{.name = "--version", .help = "Print the version"}},
                        .subcommands = all_commands()};
  const std::vector<manual::Topic> topics = manual::topics_of(program);
  const std::string form = *arguments.value("FORM");
  return print(form == "man"    ? manual::man_page(topics, FAULTLINE_VERSION)
               : form == "bash" ? manual::bash_completion(topics)
               : form == "zsh"  ? manual::zsh_completion(topics)
               : form == "fish" ? manual::fish_completion(topics)
                                : topics_as_json(topics))
      .map([] { return kExitOk; });
}

}  // namespace

// What the build runs to make the files that are installed beside the program.
Command describe_command() {
  return {.name = "describe",
          .summary = "Print the manual page, or a shell's completions",
          .options = {{.name = "FORM", .choices = {"man", "bash", "zsh", "fish", "json"}, .required = true}},
          .run = describe_commands,
          .hidden = true};
}

}  // namespace faultline
