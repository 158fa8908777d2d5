#include "cli/commands/commands.h"

#include "cli/ascend_fd/command.h"
#include "cli/live/commands.h"

namespace faultline {

// Each is defined in NAME_command.cc.
Command diagnose_command();
Command clean_command();
Command explain_command();
Command rules_command();
Command fabric_command();
Command describe_command();
Command save_digest_command();

std::vector<Command> all_commands() {
  return {diagnose_command(), collect_command(),      clean_command(),    explain_command(),    rules_command(),
          record_command(),   run_command(),          fabric_command(),   probe_command(),      ascend_fd_command(),
          answer_command(),   watch_parent_command(), describe_command(), save_digest_command()};
}

}  // namespace faultline
