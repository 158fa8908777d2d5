#include "live/record/recorder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <set>
#include <thread>

#include "base/output/output.h"
#include "base/process/child.h"
#include "base/strings.h"
#include "live/record/hardware_sampler.h"
#include "live/record/process_sampler.h"
#include "live/record/recording_files.h"
#include "read/metrics/recording.h"

namespace faultline {
namespace {

constexpr int kSamplesAtAnyCost = 3;

double seconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 && name[0] != '\0' ? name.data() : "localhost";
}

// Stops writing at the first error, which it keeps.
class Journal {
 public:
  Journal(RecordingFiles& files, const RecordOptions& options) : files_(files), options_(options) {}

  void write(const std::vector<Sample>& samples, const std::vector<ToolProblem>& problems = {}) {
    const double now = seconds_on(CLOCK_REALTIME);
    std::string lines;
    for (const Sample& sample : samples) lines += recording_sample(now, sample.key, sample.readings);
    const std::scoped_lock lock(mutex_);
    for (const ToolProblem& problem : problems) {
      lines += recording_problem(now, problem.tool, problem.timed_out ? "timeout" : "failed", problem.detail);
      if (warned_of_.insert(problem.tool).second) {
        options_.warn({.where = problem.tool,
                       .what = problem.timed_out ? "hung, and was timed out" : "gave no sample",
                       .why = problem.detail});
      }
    }
    if (lines.empty() || error_) return;
    if (auto written = files_.write(lines, now); !written) {
      error_ = written.error();
      if (!options_.command.empty()) options_.warn(*error_);
    }
  }

  [[nodiscard]] std::optional<Error> error() {
    const std::scoped_lock lock(mutex_);
    return error_;
  }

 private:
  RecordingFiles& files_;
  const RecordOptions& options_;
  std::mutex mutex_;
  std::set<std::string> warned_of_;
  std::optional<Error> error_;
};

// On a thread of its own, so that a slow tool delays no sample of the processes.
void sample_hardware(const std::stop_token& stop, Journal& journal, double interval) {
  HardwareSampler sampler(std::llround(std::clamp(interval, 3.0, 10.0) * kSecond),
                          [&] { return stop.stop_requested(); });
  std::mutex mutex;
  std::condition_variable_any wake;
  std::unique_lock lock(mutex);
  while (!stop.stop_requested()) {
    const auto next = std::chrono::steady_clock::now() + std::chrono::duration<double>(interval);
    const HardwareRound round = sampler.sample();
    journal.write(round.samples, round.problems);
    wake.wait_until(lock, stop, next, [] { return false; });
  }
}

class Signals {
 public:
  Signals() {
    sigemptyset(&set_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGCHLD}) {
      // One that is ignored, as under nohup, stays so.
      struct sigaction action{};
      ::sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&set_, number);
    }
    ::pthread_sigmask(SIG_BLOCK, &set_, nullptr);
  }

  // False if recording should end before `deadline`: the command has, or, without one, a signal came.
  bool wait_until(double deadline, std::optional<Child>& command) const {
    while (!command || !command->poll()) {
      const double left = std::min(deadline - seconds_on(CLOCK_MONOTONIC), 10.0);
      if (left <= 0) return true;
      const timespec timeout{static_cast<time_t>(left), static_cast<long>(std::fmod(left, 1) * 1e9)};
      siginfo_t info{};
      const int number = ::sigtimedwait(&set_, &info, &timeout);
      if (number < 0 || number == SIGCHLD) continue;
      if (!command) return false;
      // What the terminal sends reaches the command by itself.
      if (info.si_code != SI_KERNEL) command->signal(number);
    }
    return false;
  }

 private:
  sigset_t set_{};
};

void sample_processes(const RecordOptions& options, Journal& journal, const Signals& signals,
                      std::optional<Child>& command) {
  std::vector<int> pids = options.pids;
  if (command) pids.push_back(command->pid());
  ProcessSampler sampler(pids);
  const double start = seconds_on(CLOCK_MONOTONIC);
  const double end = start + options.duration.value_or(INFINITY);
  for (int taken = 0; !journal.error(); ++taken) {
    const double now = seconds_on(CLOCK_MONOTONIC);
    const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    journal.write(sampler.sample(now));
    if (now >= end || (!pids.empty() && !sampler.job_is_running())) return;
    // Samples start out closer together, so that a short job gets enough, as far as half a percent of a core allows.
    const double cost = taken < kSamplesAtAnyCost ? 0 : seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    const double gap = std::min(options.interval, std::max({1.0, (now - start) / 10, 200 * cost}));
    if (!signals.wait_until(now + 1.5 * gap > end ? end : now + gap, command)) return;
  }
}

Result<void> check(const RecordOptions& options) {
  if (contains(options.node, "/") || options.node.starts_with('.')) {
    return fail({.where = "--node", .what = fmt::format("\"{}\" cannot name a folder", options.node)});
  }
  for (const int pid : options.pids) {
    if (::kill(pid, 0) != 0 && errno == ESRCH)
      return fail({.where = "--pid", .what = fmt::format("there is no process {}", pid)});
  }
  return {};
}

}  // namespace

Result<Recorded> record(const RecordOptions& options) {
  if (auto checked = check(options); !checked) return fail(checked.error());
  const std::string host = host_name();
  Recorded recorded{options.folder + "/" + (options.node.empty() ? host : options.node)};
  if (auto made = make_folder(recorded.folder); !made) return fail(made.error());
  const double now = seconds_on(CLOCK_REALTIME);
  RecordingFiles files(fmt::format("{}/recording-{:.0f}-{}", recorded.folder, now, ::getpid()), host,
                       options.most_bytes);
  if (auto opened = files.write({}, now); !opened) return fail(opened.error());

  const Signals signals;
  std::optional<Child> command;
  if (!options.command.empty()) {
    auto started = Child::start({.command = options.command});
    if (!started) return fail(started.error());
    command = std::move(*started);
  }
  Journal journal(files, options);
  {
    const std::jthread hardware([&](const std::stop_token& stop) { sample_hardware(stop, journal, options.interval); });
    sample_processes(options, journal, signals, command);
  }
  if (command) {
    signals.wait_until(INFINITY, command);
    recorded.status = command->wait().status;
  } else if (auto error = journal.error()) {
    return fail(*error);
  }
  return recorded;
}

}  // namespace faultline
