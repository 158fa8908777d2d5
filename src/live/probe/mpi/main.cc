#include "cli/commands/commands.h"
#include "cli/parser/parser.h"
#include "mpi_transport.h"

int main(int argc, char** argv) {
  faultline::probe::mpi_transport() = faultline::probe::make_mpi_transport;
  return faultline::run_command_line(faultline::all_commands(), {argv + 1, argv + argc});
}
