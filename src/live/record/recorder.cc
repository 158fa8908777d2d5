#include "live/record/recorder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <mutex>
#include <set>
#include <thread>

#include "base/output/output.h"
#include "base/process/helper.h"
#include "base/process/wrapper.h"
#include "base/strings.h"
#include "base/wait.h"
#include "live/net/launch.h"
#include "live/record/hardware_sampler.h"
#include "live/record/process_sampler.h"
#include "live/record/recording_files.h"
#include "read/metrics/recording.h"

namespace faultline {
namespace {

constexpr int kSamplesAtAnyCost = 3;
constexpr Duration kTimeToFinish = 3 * kSecond;

double seconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

// Stops writing at the first error, which it keeps.
class Journal {
 public:
  Journal(RecordingFiles& files, int warnings) : files_(files), warnings_(warnings) {}

  void write(const std::vector<Sample>& samples, const std::vector<ToolProblem>& problems = {}) {
    const double now = seconds_on(CLOCK_REALTIME);
    std::string lines;
    for (const Sample& sample : samples) lines += recording_sample(now, sample.key, sample.readings);
    const std::scoped_lock lock(mutex_);
    for (const ToolProblem& problem : problems) {
      lines += recording_problem(now, problem.tool, problem.timed_out ? "timeout" : "failed", problem.detail);
      if (warned_of_.insert(problem.tool).second) {
        print_warning(warnings_, {.where = problem.tool,
                                  .what = problem.timed_out ? "hung, and was timed out" : "gave no sample",
                                  .why = problem.detail});
      }
    }
    if (lines.empty() || error_) return;
    if (auto written = files_.write(lines, now); !written) error_ = written.error();
  }

  [[nodiscard]] std::optional<Error> error() {
    const std::scoped_lock lock(mutex_);
    return error_;
  }

 private:
  RecordingFiles& files_;
  int warnings_;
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

void sample_processes(const RecordOptions& options, Journal& journal, int stop) {
  ProcessSampler sampler(options.pids);
  const double start = static_cast<double>(steady_now()) / kSecond;
  const double end = start + options.duration.value_or(INFINITY);
  for (int taken = 0; !journal.error(); ++taken) {
    const double now = static_cast<double>(steady_now()) / kSecond;
    const double cpu_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    journal.write(sampler.sample(now));
    if (now >= end || (!options.pids.empty() && !sampler.job_is_running())) return;
    // Samples start out closer together, so that a short job gets enough, as far as half a percent of a core allows.
    const double cost = taken < kSamplesAtAnyCost ? 0 : seconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    const double gap = std::min(options.interval, std::max({1.0, (now - start) / 10, 200 * cost}));
    if (wait_for(stop, POLLIN, std::llround((now + 1.5 * gap > end ? end : now + gap) * kSecond)) != 0) return;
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

std::string node_folder(const RecordOptions& options) {
  return options.folder + "/" + (options.node.empty() ? net::host_name() : options.node);
}

// Until `stop` is readable, at the latest.
Result<void> sample_host(const RecordOptions& options, int stop, int warnings) {
  if (auto made = make_folder(node_folder(options)); !made) return made;
  const double now = seconds_on(CLOCK_REALTIME);
  RecordingFiles files(fmt::format("{}/recording-{:.0f}-{}", node_folder(options), now, ::getpid()), net::host_name(),
                       options.most_bytes);
  if (auto opened = files.write({}, now); !opened) return opened;
  Journal journal(files, warnings);
  {
    const std::jthread hardware([&](const std::stop_token& end) { sample_hardware(end, journal, options.interval); });
    sample_processes(options, journal, stop);
  }
  if (auto error = journal.error()) return fail(*error);
  return {};
}

void say_where(const RecordOptions& options) {
  print_aside(STDERR_FILENO,
              fmt::format("Recorded in {}. Next: faultline diagnose {}", node_folder(options), options.folder));
}

// The sampling has a process of its own, so that no disk, tool or limit that it runs into can hold up or end the job.
int record_job(RecordOptions options) {
  Wrapper wrapper;
  wrapper.start(options.command);
  options.pids.push_back(wrapper.job().pid());
  Pipe stop = make_pipe();
  const auto warn = [](int fd, Error why) {
    why.hint = "the job is not affected, but its recording is missing or incomplete";
    print_warning(fd, why);
  };
  Result<Child> sampler = Child::fork([&] {
    ::setsid();
    const std::vector<Descriptor> kept = become_helper("faultline-rec", {stop.reader.get(), STDERR_FILENO});
    const Result<void> sampled = sample_host(options, kept[0].get(), kept[1].get());
    if (!sampled) warn(kept[1].get(), sampled.error());
    return sampled ? 0 : 1;
  });
  if (!sampler) warn(STDERR_FILENO, sampler.error());
  wrapper.wait();
  stop.writer = Descriptor();
  if (sampler) {
    const Exit exit = sampler->wait_until(steady_now() + kTimeToFinish).value_or(Exit{.signal = SIGKILL});
    sampler->kill();
    if (exit.signal != 0)
      warn(STDERR_FILENO, {.where = node_folder(options), .what = "the recorder hung or was killed"});
    if (exit.signal == 0 && exit.status == 0) say_where(options);
  }
  return wrapper.end_like_job();
}

}  // namespace

Result<int> record(const RecordOptions& options) {
  if (auto checked = check(options); !checked) return fail(checked.error());
  if (!options.command.empty()) return record_job(options);
  sigset_t endings{};
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
    // One that is ignored, as under nohup, stays so.
    struct sigaction action{};
    if (::sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&endings, number);
  }
  const Signals signals(endings);
  if (auto sampled = sample_host(options, signals.fd(), STDERR_FILENO); !sampled) return fail(sampled.error());
  say_where(options);
  return 0;
}

}  // namespace faultline
