#include <fmt/core.h>

#include "base/strings.h"
#include "cli/command.h"
#include "live/record/recorder.h"

namespace faultline {
namespace {

Result<RecordOptions> options_from(const Arguments& arguments) {
  RecordOptions options{.folder = arguments.value("--output").value_or("."),
                        .node = arguments.value("--node").value_or(""),
                        .command = arguments.values("COMMAND")};
  for (const std::string& list : arguments.values("--pid")) {
    for (const std::string_view word : split(list, ',')) {
      const auto pid = to_int(word);
      if (!pid || *pid < 1) return fail({.where = "--pid", .what = fmt::format("\"{}\" is no process id", word)});
      options.pids.push_back(*pid);
    }
  }
  const auto interval = arguments.number("--interval", options.interval, 0.1, 3600);
  if (!interval) return fail(interval.error());
  const auto duration = arguments.number("--duration", 1, 0.1, 1e9);
  if (!duration) return fail(duration.error());
  const auto megabytes = arguments.integer("--max-size", options.most_bytes >> 20, 1, 1 << 20);
  if (!megabytes) return fail(megabytes.error());
  options.interval = *interval;
  if (arguments.has("--duration")) options.duration = *duration;
  options.most_bytes = *megabytes << 20;
  return options;
}

Result<int> run_record(const Arguments& arguments) { return options_from(arguments).and_then(record); }

}  // namespace

Command record_command() {
  return {
      .name = "record",
      .summary = "Sample this host's devices, ports and processes while a job runs",
      .details =
          "The job is COMMAND or the given pids, with their descendants; with neither, every process that a launcher\n"
          "gave a rank. Recording ends with the job, after --duration, or on Ctrl-C. The exit status is COMMAND's.\n\n"
          "Examples:\n"
          "  faultline record -o metrics -- torchrun --nproc-per-node 8 train.py\n"
          "  faultline record -o metrics --pid 4242,4243 --duration 600\n"
          "  faultline diagnose metrics",
      .options =
          {
              {.name = "--output",
               .alias = "-o",
               .value = "DIR",
               .help = "Write to DIR/NODE, so that nodes can share DIR",
               .required = true},
              {.name = "--pid",
               .alias = "-p",
               .value = "PID[,PID...]",
               .help = "Processes of a job that is already running",
               .many = true},
              {.name = "--interval", .value = "SECONDS", .help = "Time between samples (default 10)"},
              {.name = "--duration", .value = "SECONDS", .help = "Stop recording after this long"},
              {.name = "--max-size",
               .value = "MIB",
               .help = "Keep the recording below this size, by dropping its middle (default 256)"},
              {.name = "--node", .value = "NAME", .help = "This node's name in reports (default: the host's name)"},
              {.name = "COMMAND", .help = "The job to run, after --", .many = true},
          },
      .run = run_record,
  };
}

}  // namespace faultline
