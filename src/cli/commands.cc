#include "cli/command.h"

namespace faultline {

// Each is defined in NAME_command.cc.
Command diagnose_command();
Command collect_command();
Command answer_command();
Command clean_command();
Command explain_command();
Command rules_command();
Command record_command();
Command run_command();
Command fabric_command();
Command probe_command();
Command ascend_fd_command();
Command watch_parent_command();
Command describe_command();
Command save_digest_command();

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(diagnose_command());
  commands.push_back(collect_command());
  commands.push_back(clean_command());
  commands.push_back(explain_command());
  commands.push_back(rules_command());
  commands.push_back(record_command());
  commands.push_back(run_command());
  commands.push_back(fabric_command());
  commands.push_back(probe_command());
  commands.push_back(ascend_fd_command());
  commands.push_back(answer_command());
  commands.push_back(watch_parent_command());
  commands.push_back(describe_command());
  commands.push_back(save_digest_command());
  return commands;
}

}  // namespace faultline
