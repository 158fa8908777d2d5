#include "cli/ascend_fd/command.h"
#include "cli/commands/commands.h"
#include "cli/parser/parser.h"

int main(int argc, char** argv) {
  if (argc < 1) return faultline::kExitUsage;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (const std::optional<int> status = faultline::run_as_ascend_fd(argv[0], words)) return *status;
  return faultline::run_command_line(faultline::all_commands(), words);
}
