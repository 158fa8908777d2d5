#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <set>

#include "base/files.h"
#include "base/output/privacy.h"
#include "base/unicode.h"
#include "cli/launch_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "fabric/survey.h"
#include "live/probe/agent/session.h"
#include "live/probe/sweep_report.h"
#include "live/probe/watch.h"
#include "report/json_report.h"

namespace faultline {
namespace {

constexpr double kLeastDelayOverMpiUs = 5;

struct Settings {
  std::string transport;
  probe::SurveyOptions survey;
  probe::SweepOptions sweep;
  std::optional<double> watch_seconds;
  double duration = 0;
};

std::atomic<bool> interrupted = false;

Time wall_time() { return std::time(nullptr) * kSecond; }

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
  Settings settings{.transport = arguments.value("--transport").value_or("tcp")};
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
  const Result<fabric::Survey> loaded = fabric::load_survey(arguments.values("--topology"));
  if (!loaded) return fail(loaded.error());
  const fabric::Topology& topology = loaded->topology;
  for (const fabric::HostLink& link : fabric::host_links(topology)) {
    const fabric::Node& adapter = topology.owner(link.adapter_port);
    const Place place = fabric::place_of_link(topology, link.adapter_port);
    settings.survey.attachments.push_back(
        {adapter.host, adapter.device, place.ends.back().switch_name, place.ends.back().port});
  }
  if (settings.survey.attachments.empty())
    return fail({.where = "--topology", .what = "it has no cable from a host to a switch"});
  return {};
}

class Leader {
 public:
  Leader(const Arguments& arguments, const Settings& settings, probe::Crew& crew)
      : arguments_(arguments), settings_(settings), crew_(crew) {}

  Result<void> lead() {
    const Report report = settings_.watch_seconds ? watch() : sweep_once();
    // A file that cannot be written costs neither the report nor the other files.
    if (const std::optional<std::string> path = arguments_.value("--save")) {
      note(write_output(*path, output::kSavedSweep, to_json(report, language_of(arguments_)).dump() + '\n'));
    }
    note(deliver(report, arguments_).map([](int) {}));
    std::set<std::string> blamed;
    for (const Place& culprit : report.verdict.culprits) blamed.insert(culprit.node);
    crew_.dismiss(report.verdict.outcome == Outcome::kFailed || report.verdict.outcome == Outcome::kDegraded, blamed);
    return outcome_;
  }

 private:
  void note(const Result<void>& result) {
    if (!result && outcome_) outcome_ = result;
  }

  [[nodiscard]] probe::Occasion occasion() const {
    return {settings_.transport, wall_time(), arguments_.has("--accept"), settings_.sweep.least_delay_us};
  }

  Report sweep_once() {
    ProgressBar bar(Text{"Probing", "正在探测"}.in(language_of(arguments_)));
    probe::SweepOptions options = settings_.sweep;
    options.progress = [&](int done, int total) { bar.show(done, total); };
    const probe::Survey survey = probe::survey(crew_.network(), crew_, settings_.survey);
    const probe::Sweep sweep = probe::sweep(survey, crew_, options);
    probe::SweepRecord record{survey, sweep, occasion(), crew_.attendance()};
    if (const std::optional<std::string> path = arguments_.value("--history")) {
      note(probe::update_history(*path, survey, sweep, record.occasion).map([&](probe::Hindsight hindsight) {
        record.hindsight = std::move(hindsight);
      }));
    }
    return probe::report_of(record);
  }

  Report watch() {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
    crew_.interrupt_when([] { return interrupted.load(); });
    const double end = crew_.now() + settings_.duration;
    probe::Survey survey = probe::survey(crew_.network(), crew_, settings_.survey);
    probe::Alarms alarms;
    probe::Sweep last;
    probe::Attendance attendance = crew_.attendance();
    for (bool replan = false; !interrupted && crew_.now() < end;) {
      const double start = crew_.now();
      if (replan) {
        survey = probe::survey(crew_.network(), crew_, settings_.survey);
        last = {};
      }
      probe::Sweep sweep = probe::sweep(survey, crew_, settings_.sweep);
      if (interrupted) break;  // the launcher's signal has reached the other hosts too, and they are not lost
      last = std::move(sweep);
      replan = crew_.attendance().dropouts.size() != attendance.dropouts.size() ||
               std::ranges::any_of(last.diagnoses, &probe::Diagnosis::path_moved);
      attendance = crew_.attendance();
      close_window(survey, last, attendance, alarms);
      crew_.wait_until(std::min(end, start + probe::window_seconds(last, *settings_.watch_seconds)));
    }
    // Only alarms count, not what a single window saw.
    last.diagnoses.clear();
    for (probe::Measured& measured : last.metrics) measured.unsettled.clear();
    return probe::report_of({survey, last, occasion(), attendance, std::nullopt, alarms.findings()});
  }

  void close_window(const probe::Survey& survey, const probe::Sweep& sweep, const probe::Attendance& attendance,
                    probe::Alarms& alarms) {
    const auto tell = [](const std::string& line) { std::ignore = write_all(STDERR_FILENO, line); };
    std::vector<ProbedFault> faults;
    for (const probe::Diagnosis& diagnosis : sweep.diagnoses) {
      if (!diagnosis.path_moved) faults.push_back(probe::fault_of(survey, diagnosis));
    }
    for (const Text& news : alarms.add_window(faults, wall_time())) {
      tell(fmt::format("{} UTC {}\n", format_time(wall_time()), printable(news.in(language_of(arguments_)))));
    }
    if (const std::optional<std::string> path = arguments_.value("--prometheus")) {
      const Result<void> written =
          write_output(*path, output::kProbeMetrics, alarms.prometheus(survey, sweep, attendance));
      if (!written && outcome_) tell(describe(written.error()));
      note(written);
    }
  }

  const Arguments& arguments_;
  const Settings& settings_;
  probe::Crew& crew_;
  Result<void> outcome_;
};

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
  const Result<probe::Farewell> farewell =
      probe::take_part(*launch, *patience, settings->transport, **transport,
                       [&](probe::Crew& crew) { return Leader(arguments, *settings, crew).lead(); });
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
