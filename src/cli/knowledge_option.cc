#include "cli/knowledge_option.h"

#include <unistd.h>

#include "base/environment.h"

namespace faultline {

Option rules_option() {
  return {.name = "--rules",
          .value = "PATH",
          .help = "Add the rules in this file or folder to those in ~/.config/faultline/rules; may be repeated",
          .many = true};
}

std::string user_rules_folder() {
  for (const auto& [variable, rest] : {std::pair{"XDG_CONFIG_HOME", ""}, std::pair{"HOME", "/.config"}}) {
    if (const auto base = process_environment(variable)) return *base + rest + "/faultline/rules";
  }
  return "";
}

std::vector<std::string> rule_paths(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.values("--rules");
  if (const std::string folder = user_rules_folder(); ::access(folder.c_str(), F_OK) == 0) {
    paths.insert(paths.begin(), folder);
  }
  return paths;
}

Result<Knowledge> load_knowledge(const Arguments& arguments) { return Knowledge::load(rule_paths(arguments)); }

}  // namespace faultline
