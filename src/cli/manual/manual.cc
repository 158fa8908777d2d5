#include "cli/manual/manual.h"

#include "base/strings.h"

namespace faultline::manual {
namespace {

void add_topics(const Command& command, const std::string& path, std::vector<Topic>& topics) {
  Topic topic{.path = path, .command = &command};
  for (const Option& option : command.options) {
    (option.name.starts_with('-') ? topic.flags : topic.positionals).push_back(option);
  }
  for (const Command& subcommand : command.subcommands) {
    if (!subcommand.hidden) topic.subcommands.push_back(&subcommand);
  }
  topics.push_back(topic);
  for (const Command* subcommand : topic.subcommands) add_topics(*subcommand, path + ' ' + subcommand->name, topics);
}

}  // namespace

std::vector<Topic> topics_of(const Command& program) {
  std::vector<Topic> topics;
  add_topics(program, program.name, topics);
  return topics;
}

std::vector<std::string> spellings_of(const Option& flag) {
  std::vector<std::string> spellings;
  for (const std::string_view alias : split(flag.alias, ',')) {
    if (!alias.empty()) spellings.emplace_back(alias);
  }
  spellings.push_back(flag.name);
  return spellings;
}

}  // namespace faultline::manual
