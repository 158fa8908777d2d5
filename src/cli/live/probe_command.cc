
#include <set>

#include "base/output/privacy.h"
#include "cli/live/launch_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "live/probe/agent/session.h"
#include "live/probe/judge/history.h"
#include "live/probe/leader/leader.h"

namespace faultline {
namespace {

using Settings = probe::LeaderOptions;

constexpr double kLeastDelayOverMpiUs = 5;

Result<void> check_combination(const Arguments& arguments) {
  for (const auto& [option, needs] : {std::pair{"--accept", "--history"},
                                      {"--prometheus", "--watch"},
                                      {"--duration", "--watch"},
                                      {"--only-own", "--exit-code"}}) {
    if (arguments.has(option) && !arguments.has(needs))
      return fail({.where = option, .what = fmt::format("it needs {}", needs)});
  }
  if (arguments.has("--watch") && arguments.has("--history")) {
    return fail({.where = "--history",
                 .what = "a watch keeps no history",
                 .why = "it runs beside jobs, whose traffic would become the norm"});
  }
  const std::vector<std::string> interfaces = arguments.values("--interface");
  if (std::set(interfaces.begin(), interfaces.end()).size() != interfaces.size() ||
      std::ssize(interfaces) > probe::kMostRails) {
    return fail(
        {.where = "--interface", .what = fmt::format("name each interface once, and at most {}", probe::kMostRails)});
  }
  if (arguments.value("--transport") == "mpi" && !interfaces.empty()) {
    return fail({.where = "--interface",
                 .what = "the MPI library picks its own interface",
                 .hint = "set UCX_NET_DEVICES or the like, and probe once for each"});
  }
  return {};
}

Result<Settings> settings_of(const Arguments& arguments) {
  if (const Result<void> allowed = check_combination(arguments); !allowed) return fail(allowed.error());
  Settings settings{.transport = arguments.value("--transport").value_or("tcp"),
                    .history = arguments.value("--history"),
                    .accept = arguments.has("--accept"),
                    .save = arguments.value("--save"),
                    .prometheus = arguments.value("--prometheus"),
                    .language = language_of(arguments)};
  const Result<double> gap = arguments.number("--retest-after", settings.sweep.retest_gap, 0, 3600);
  const Result<double> window = arguments.number("--watch", 0, 1, 86400);
  const Result<double> duration = arguments.number("--duration", 1e9, 1, 1e9);
  for (const Result<double>* number : {&gap, &window, &duration}) {
    if (!*number) return fail(number->error());
  }
  settings.sweep.retest_gap = *gap;
  settings.duration = *duration;
  if (settings.transport == "mpi") {
    settings.survey.trace = false;
    settings.sweep.least_delay_us = kLeastDelayOverMpiUs;
  }
  if (arguments.has("--watch")) {
    // Here it is the repetition over windows that outlasts a passing disturbance.
    settings.watch_seconds = *window;
    settings.survey.streams = settings.sweep.fit = false;
    settings.sweep.retest_gap = 0;
  }
  return settings;
}

// Before any traffic, so that a wrong file costs no sweep.
Result<void> read_inputs(const Arguments& arguments, Settings& settings) {
  if (const std::optional<std::string> path = arguments.value("--history")) {
    if (const Result<probe::History> history = probe::load_history(*path); !history) return fail(history.error());
    note_input(*path);
  }
  std::vector<PlannedOutput> outputs = {{"--output", output::kReport},
                                        {"--save", output::kSavedSweep},
                                        {"--history", output::kProbeHistory},
                                        {"--prometheus", output::kProbeMetrics}};
  if (Result<void> free = check_launch_outputs(arguments, std::move(outputs)); !free) return free;
  if (!arguments.has("--topology")) return {};
  Result<std::vector<probe::Attachment>> attachments = probe::attachments_in(arguments.values("--topology"));
  if (!attachments) return fail(attachments.error());
  settings.survey.attachments = *std::move(attachments);
  if (settings.survey.attachments.empty())
    return fail({.where = "--topology", .what = "it has no cable from a host to a switch"});
  return {};
}

Result<std::unique_ptr<probe::Transport>> transport_for(const Arguments& arguments, const Settings& settings,
                                                        const net::Launch& launch) {
  if (settings.transport != "mpi") {
    return probe::socket_transport({.udp_streams = settings.transport == "udp",
                                    .loopback_only = launch.scope == net::Scope::kLoopback,
                                    .interfaces = arguments.values("--interface")});
  }
  if (probe::mpi_transport() != nullptr) return probe::mpi_transport()(launch);
  return fail({.where = "--transport",
               .what = "this program was built without MPI",
               .hint = "build faultline-mpi against your own MPI library with -DFAULTLINE_MPI=ON, and run that"});
}

Result<int> run_probe(const Arguments& arguments) {
  Result<Settings> settings = settings_of(arguments);
  if (!settings) return fail(settings.error());
  const Result<net::Launch> launch = launch_of(arguments, "probe");
  if (!launch) return fail(launch.error());
  const Result<Duration> patience = patience_of(arguments);
  if (!patience) return fail(patience.error());
  if (launch->size < 2) {
    return fail({.what = "a probe needs two hosts or more, and this job has one process",
                 .hint = "start one on each host with srun, mpirun or torchrun, or set RANK, WORLD_SIZE and --seed"});
  }
  const Result<std::unique_ptr<probe::Transport>> transport = transport_for(arguments, *settings, *launch);
  if (!transport) return fail(transport.error());
  if (const Result<void> read = launch->rank == 0 ? read_inputs(arguments, *settings) : Result<void>(); !read) {
    return fail(read.error());
  }
  std::optional<ProgressBar> bar(std::in_place, Text{"Probing", "正在探测"}.in(settings->language));
  if (!settings->watch_seconds) settings->sweep.progress = [&](int done, int total) { bar->show(done, total); };
  const auto hand_over = [&](const Report& report) {
    bar.reset();
    return deliver(report, arguments).map([](int) {});
  };
  const Result<probe::Farewell> farewell =
      probe::take_part(*launch, *patience, settings->transport, **transport,
                       [&](probe::Crew& crew) { return probe::lead(crew, *settings, hand_over); });
  if (!farewell) return fail(farewell.error());
  const bool fault = arguments.has("--only-own") ? farewell->blamed : farewell->fault;
  return fault && arguments.has("--exit-code") ? kExitFault : kExitOk;
}

}  // namespace

Command probe_command() {
  std::vector<Option> options = with_report_options(with_launch_options({
      {.name = "--interface",
       .value = "NAME",
       .help = "Measure this interface; repeat for each rail (default: the one that reaches rank 0)",
       .many = true},
      {.name = "--transport",
       .value = "NAME",
       .help = "What carries the streams (default: tcp)",
       .choices = {"tcp", "udp", "mpi"}},
      {.name = "--topology",
       .value = "PATH",
       .help = "Cabling, in any form that `faultline fabric` reads",
       .many = true},
      {.name = "--history", .value = "FILE", .help = "Compare with the sweeps in FILE, and add this one"},
      {.name = "--accept", .help = "Pin this sweep as the history's baseline"},
      {.name = "--save", .value = "FILE", .help = "Also save the measurements, for `faultline diagnose`"},
      {.name = "--retest-after",
       .value = "SECONDS",
       .help = "Time between the three retests of a suspect (default: 5)"},
      {.name = "--watch", .value = "SECONDS", .help = "Keep probing with echoes alone, one window every SECONDS"},
      {.name = "--duration",
       .value = "SECONDS",
       .help = "End the watch after this long (default: at SIGINT or SIGTERM)"},
      {.name = "--prometheus",
       .value = "FILE",
       .help = "Rewrite FILE as Prometheus text after each window of the watch"},
  }));
  options.push_back({.name = "--only-own", .help = "With --exit-code: exit with 1 only on the nodes that are blamed"});
  return {.name = "probe",
          .summary = "Measure the network between the hosts that run it, and name what is slow",
          .details =
              "Start one process on each host; rank 0 prints the report. A sweep fills the links for some\n"
              "seconds, so run it on idle hosts; a watch is light enough to run beside jobs.\n\n"
              "  export FAULTLINE_SECRET=$(head -c 24 /dev/urandom | base64)\n"
              "  srun -N 16 --ntasks-per-node 1 faultline probe --history probe.history\n"
              "  srun -N 16 --ntasks-per-node 1 faultline probe --watch 30 --prometheus probe.prom",
          .options = std::move(options),
          .run = run_probe};
}

}  // namespace faultline
