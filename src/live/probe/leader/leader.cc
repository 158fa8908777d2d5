#include "live/probe/leader/leader.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>
#include <set>

#include "base/output/output.h"
#include "base/unicode.h"
#include "live/probe/report/sweep_report.h"
#include "live/probe/report/watch_report.h"
#include "read/fabric/load.h"
#include "report/json_report.h"

namespace faultline::probe {
namespace {

std::atomic<bool> interrupted = false;

Time wall_time() { return std::time(nullptr) * kSecond; }

class Leader {
 public:
  Leader(const LeaderOptions& options, Crew& crew) : options_(options), crew_(crew) {}

  Result<void> lead(const Delivery& deliver) {
    const Report report = options_.watch_seconds ? watch() : sweep_once();
    if (const std::optional<std::string>& path = options_.save) {
      note(write_output(*path, output::kSavedSweep, to_json(report, options_.language).dump() + '\n'));
    }
    note(deliver(report));
    std::set<std::string> blamed;
    for (const Place& culprit : report.verdict.culprits) blamed.insert(culprit.node);
    crew_.dismiss(report.verdict.outcome == Outcome::kFailed || report.verdict.outcome == Outcome::kDegraded, blamed);
    return outcome_;
  }

 private:
  void note(const Result<void>& result) {
    if (!result && outcome_) outcome_ = result;
  }

  [[nodiscard]] Occasion occasion() const {
    return {options_.transport, wall_time(), options_.accept, options_.sweep.least_delay_us};
  }

  Report sweep_once() {
    const Survey survey = probe::survey(crew_.network(), crew_, options_.survey);
    const Sweep sweep = probe::sweep(survey, crew_, options_.sweep);
    SweepRecord record{survey, sweep, occasion(), crew_.attendance()};
    if (const std::optional<std::string>& path = options_.history) {
      note(update_history(*path, survey, sweep, record.occasion).map([&](Hindsight hindsight) {
        record.hindsight = std::move(hindsight);
      }));
    }
    return report_of(record);
  }

  Report watch() {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
    crew_.interrupt_when([] { return interrupted.load(); });
    const double end = crew_.now() + options_.duration;
    Survey survey = probe::survey(crew_.network(), crew_, options_.survey);
    Alarms alarms;
    Sweep last;
    Attendance attendance = crew_.attendance();
    for (bool replan = false; !interrupted && crew_.now() < end;) {
      const double start = crew_.now();
      if (replan) {
        survey = probe::survey(crew_.network(), crew_, options_.survey);
        last = {};
      }
      Sweep sweep = probe::sweep(survey, crew_, options_.sweep);
      if (interrupted) break;  // the launcher's signal has reached the other hosts too, and they are not lost
      last = std::move(sweep);
      replan = crew_.attendance().dropouts.size() != attendance.dropouts.size() ||
               std::ranges::any_of(last.diagnoses, &Diagnosis::path_moved);
      attendance = crew_.attendance();
      close_window(survey, last, attendance, alarms);
      crew_.wait_until(std::min(end, start + window_seconds(last, *options_.watch_seconds)));
    }
    // Only alarms count, not what a single window saw.
    last.diagnoses.clear();
    for (Measured& measured : last.metrics) measured.unsettled.clear();
    return report_of({survey, last, occasion(), attendance, std::nullopt, findings_of(alarms)});
  }

  void close_window(const Survey& survey, const Sweep& sweep, const Attendance& attendance, Alarms& alarms) {
    const auto tell = [](const std::string& line) { std::ignore = write_all(STDERR_FILENO, line); };
    std::vector<ProbedFault> faults;
    for (const Diagnosis& diagnosis : sweep.diagnoses) {
      if (!diagnosis.path_moved) faults.push_back(fault_of(survey, diagnosis));
    }
    for (const Alarm& alarm : alarms.add_window(faults, wall_time())) {
      tell(fmt::format("{} UTC {}\n", format_time(wall_time()), printable(news_of(alarm).in(options_.language))));
    }
    if (const std::optional<std::string>& path = options_.prometheus) {
      const Result<void> written =
          write_output(*path, output::kProbeMetrics, to_prometheus(alarms, survey, sweep, attendance));
      if (!written && outcome_) tell(describe(written.error()));
      note(written);
    }
  }

  const LeaderOptions& options_;
  Crew& crew_;
  Result<void> outcome_;
};

}  // namespace

Result<void> lead(Crew& crew, const LeaderOptions& options, const Delivery& deliver) {
  return Leader(options, crew).lead(deliver);
}

Result<std::vector<Attachment>> attachments_in(std::span<const std::string> paths) {
  const Result<fabric::Survey> loaded = fabric::load_survey(paths);
  if (!loaded) return fail(loaded.error());
  const fabric::Topology& topology = loaded->topology;
  std::vector<Attachment> attachments;
  for (const fabric::HostLink& link : fabric::host_links(topology)) {
    const fabric::Node& adapter = topology.owner(link.adapter_port);
    const Place place = fabric::place_of_link(topology, link.adapter_port);
    attachments.push_back({adapter.host, adapter.device, place.ends.back().switch_name, place.ends.back().port});
  }
  return attachments;
}

}  // namespace faultline::probe
