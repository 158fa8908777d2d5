#include "cli/live/launch_options.h"
#include "cli/output.h"
#include "live/detector/runtime/watched_rank.h"

namespace faultline {
namespace {

std::vector<Option> watch_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {
          {.name = "--out", .value = "DIR", .help = "Append the verdicts to DIR/NODE/events.jsonl"},
          {.name = "--hang-timeout",
           .value = "SECONDS",
           .help =
               "The shortest wait that counts as a hang (default: 5); it grows with the waits that the job has shown"},
          {.name = "--on-fault",
           .value = "end|COMMAND",
           .help = "End the job, or run a shell command on every node with the facts in FAULTLINE_* variables",
           .many = true},
          {.name = "--metrics",
           .value = "FILE",
           .help = "Keep Prometheus text in FILE, for node_exporter's textfile collector"},
          language_option(),
      });
  return with_launch_options(std::move(own));
}

// All but the launch, whose faults are not the caller's.
Result<detector::RunOptions> options_of(const Arguments& arguments) {
  const Result<Duration> patience = patience_of(arguments);
  if (!patience) return fail(patience.error());
  const Result<double> hang_timeout =
      arguments.number("--hang-timeout", double{detector::kDefaultHangTimeout} / kSecond, 0.5, 86400);
  if (!hang_timeout) return fail(hang_timeout.error());
  const Result<void> free = check_launch_outputs(arguments, {{"--metrics", output::kDetectorMetrics}});
  if (!free) return fail(free.error());
  detector::RunOptions options{.patience = *patience,
                               .hang_timeout = static_cast<Duration>(*hang_timeout * kSecond),
                               .out = arguments.value("--out").value_or(""),
                               .metrics = arguments.value("--metrics").value_or(""),
                               .fault_commands = arguments.values("--on-fault"),
                               .language = language_of(arguments)};
  options.end_on_fault = std::erase(options.fault_commands, "end") > 0;
  return options;
}

Result<int> run(const Arguments& arguments) {
  Result<detector::RunOptions> options = options_of(arguments);
  if (!options) return fail(options.error());
  const std::vector<std::string> command = arguments.values("COMMAND");
  Result<net::Launch> launch = launch_of(arguments, "run");
  // A wrong option is a wrong call. Anything else that keeps us from watching must not keep the rank from running.
  if (!launch && launch.error().where.starts_with("--")) return fail(launch.error());
  if (!launch) detector::run_unwatched(launch.error(), command);
  options->launch = std::move(*launch);
  return detector::run_watched(*options, command);
}

Result<int> watch_parent(const Arguments& arguments) {
  Result<detector::RunOptions> options = options_of(arguments);
  if (!options) return fail(options.error());
  Result<net::Launch> launch = launch_of(arguments, "run");
  if (!launch) return fail(launch.error());
  options->launch = std::move(*launch);
  return detector::watch_parent(*options).map([] { return kExitOk; });
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run one rank under the live detector, which names a crashed, hung or slow rank in seconds",
          .details =
              "Start it once for each rank, with the same FAULTLINE_SECRET on every node. It exits as COMMAND does.\n"
              "  srun faultline run --out events -- python train.py\n"
              "  torchrun --nproc-per-node 8 --no-python faultline run --out events -- python train.py\n"
              "  mpirun -x FAULTLINE_SECRET faultline run --seed ./seed -- env LD_PRELOAD=libfaultline_mpi.so ./solver",
          .options = watch_options({{.name = "COMMAND",
                                     .help = "The rank's program and its arguments, after --",
                                     .many = true,
                                     .required = true}}),
          .run = run};
}

// What the Python package starts when its process is not under `run`.
Command watch_parent_command() {
  return {.name = "watch-parent",
          .summary = "Watch the parent process as a rank",
          .options = watch_options({}),
          .run = watch_parent,
          .hidden = true};
}

}  // namespace faultline
