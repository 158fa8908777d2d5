// The commands that run on a cluster's hosts.
#pragma once

#include "cli/command.h"

namespace faultline {

Command collect_command();
Command answer_command();
Command record_command();
Command run_command();
Command probe_command();
Command watch_parent_command();

}  // namespace faultline
