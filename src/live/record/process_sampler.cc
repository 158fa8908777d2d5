#include "live/record/process_sampler.h"

#include <unistd.h>

#include <algorithm>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "model/metrics.h"

namespace faultline {
namespace {

constexpr double kNotablePercent = 5;
constexpr std::size_t kMostNeighbours = 8;
constexpr int kMostCores = 8192;

std::optional<int> rank_in(std::string_view environment) {
  const auto variables = split(environment, '\0');
  for (const char* name : {"RANK=", "RANK_ID=", "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="}) {
    for (std::string_view variable : variables) {
      if (consume(variable, name)) return to_int(variable);
    }
  }
  return std::nullopt;
}

std::set<int> allowed_cores(std::string_view status) {
  std::set<int> cores;
  for (const std::string_view range : split(before(after(status, "Cpus_allowed_list:"), "\n"), ',')) {
    const auto first = to_int(before(range, "-"));
    if (!first) continue;
    const int last = std::min(to_int(after(range, "-")).value_or(*first), kMostCores);
    for (int core = *first; core <= last; ++core) cores.insert(core);
  }
  return cores;
}

double number_after(std::string_view text, std::string_view name) {
  return to_double(before(after(text, name), "\n")).value_or(0);
}

}  // namespace

ProcessSampler::ProcessSampler(std::vector<int> pids, std::string root)
    : pids_(std::move(pids)), root_(std::move(root)) {}

std::string ProcessSampler::file_of(int pid, const std::string& name) const {
  return root_ + "/proc/" + std::to_string(pid) + "/" + name;
}

bool ProcessSampler::job_is_running() const {
  return std::ranges::any_of(processes_, [](const auto& entry) { return entry.second.in_job; });
}

bool ProcessSampler::refresh(int pid, Process& process, double now) const {
  const std::string stat = read_kernel_file(file_of(pid, "stat"));
  const std::size_t close = stat.rfind(')');  // the name before it may hold anything
  if (close == std::string::npos) return false;
  const auto fields = split_words(std::string_view(stat).substr(close + 1));
  if (fields.size() < 37 || fields[0] == "Z") return false;
  // Numbered as in proc(5).
  const auto field = [&](std::size_t number) { return to_int64(fields[number - 3]).value_or(0); };
  const bool known = !process.name.empty() && process.started == field(22);
  if (!known) process = {.started = field(22)};
  const std::string_view name = after(std::string_view(stat).substr(0, close), "(");
  process.rank_read = process.rank_read && process.name == name;
  process.name = name.empty() ? "?" : name;
  process.parent = static_cast<int>(field(4));
  process.of_kernel = (field(9) & 0x200000) != 0;
  process.core = static_cast<int>(field(39));
  const double seconds = static_cast<double>(field(14) + field(15)) / static_cast<double>(::sysconf(_SC_CLK_TCK));
  if (known) process.cpu_percent = 100 * (seconds - process.cpu_seconds) / (now - process.seen);
  process.cpu_seconds = seconds;
  process.seen = now;
  return true;
}

void ProcessSampler::scan(double now) {
  std::map<int, Process> present;
  for (const std::string& name : names_in(root_ + "/proc")) {
    const auto pid = to_int(name);
    if (!pid) continue;
    Process& process = processes_[*pid];
    // A large host has thousands of kernel threads, which matter only while the job waits.
    const bool passed_over = process.of_kernel && !was_waiting_;
    if (passed_over) process.cpu_percent.reset();
    if (passed_over || refresh(*pid, process, now)) present.emplace(*pid, std::move(process));
  }
  processes_ = std::move(present);
}

void ProcessSampler::find_job() {
  for (auto& [pid, process] : processes_) {
    if (!last_ && std::ranges::count(pids_, pid) > 0) process.in_job = true;
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (auto& [pid, process] : processes_) {
      const auto parent = processes_.find(process.parent);
      if (!process.in_job && parent != processes_.end() && parent->second.in_job) process.in_job = grew = true;
    }
  }
  for (auto& [pid, process] : processes_) {
    if (!process.rank_read && !process.of_kernel && (process.in_job || pids_.empty())) {
      process.rank = rank_in(read_kernel_file(file_of(pid, "environ")));
      process.rank_read = true;
    }
    process.in_job = (process.in_job || process.rank) && pid != ::getpid();
  }
}

// Threads come and go, so each is compared with itself.
std::optional<ProcessSampler::Times> ProcessSampler::gains_of_threads(int pid, Process& process) const {
  std::map<std::string, Times> threads;
  Times gains;
  for (const std::string& thread : names_in(file_of(pid, "task"))) {
    const std::string text = read_kernel_file(file_of(pid, "task/" + thread + "/schedstat"));
    const auto fields = split_words(text);
    if (fields.size() < 2) continue;
    const Times times{to_double(fields[0]).value_or(0) / 1e9, to_double(fields[1]).value_or(0) / 1e9};
    const auto earlier = process.threads.find(thread);
    const Times start = earlier == process.threads.end() ? Times{} : earlier->second;
    gains.running += std::max(0.0, times.running - start.running);
    gains.waiting += std::max(0.0, times.waiting - start.waiting);
    if (times.running > 0) threads[thread] = times;
  }
  const bool comparable = !process.threads.empty() && !threads.empty();
  process.threads = std::move(threads);
  return comparable ? std::optional(gains) : std::nullopt;
}

std::optional<double> ProcessSampler::quota_hit_percent(int pid, std::map<std::string, Quota>& current) const {
  const std::string groups = read_kernel_file(file_of(pid, "cgroup"));
  std::optional<double> highest;
  for (const std::string_view line : split(groups, '\n')) {
    const std::string_view controllers = before(after(line, ":"), ":");
    if (line.empty() || (!controllers.empty() && std::ranges::count(split(controllers, ','), "cpu") == 0)) continue;
    const std::string mount = root_ + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // The limit may be on any group above its own.
    for (std::string_view path = after(after(line, ":"), ":");; path = path.substr(0, path.rfind('/'))) {
      const std::string file = mount + std::string(path) + "/cpu.stat";
      const auto [now, is_new] = current.try_emplace(file);
      if (is_new) {
        const std::string text = read_kernel_file(file);
        now->second = {number_after(text, "nr_periods"), number_after(text, "nr_throttled")};
      }
      const auto earlier = quotas_.find(file);
      if (earlier != quotas_.end() && now->second.periods > earlier->second.periods) {
        const double share = (now->second.hit - earlier->second.hit) / (now->second.periods - earlier->second.periods);
        highest = std::max(highest.value_or(0), 100 * share);
      }
      if (!contains(path, "/")) break;
    }
  }
  return highest;
}

void ProcessSampler::add_neighbours(const std::set<int>& contended, std::vector<Sample>& samples) const {
  std::vector<std::pair<double, int>> busiest;
  for (const auto& [pid, process] : processes_) {
    if (!process.in_job && process.cpu_percent >= kNotablePercent && contended.contains(process.core)) {
      busiest.emplace_back(*process.cpu_percent, pid);
    }
  }
  std::ranges::sort(busiest, std::greater());
  busiest.resize(std::min(busiest.size(), kMostNeighbours));
  for (const auto& [percent, pid] : busiest) {
    const Process& process = processes_.at(pid);
    samples.push_back({{Subject::kNeighbour, {.pid = pid}, process.name},
                       {{metric::kCpu, percent}, {metric::kCore, static_cast<double>(process.core)}}});
  }
}

void ProcessSampler::add_host(std::vector<Sample>& samples) {
  const std::string stat = read_kernel_file(root_ + "/proc/stat");
  const auto fields = split_words(before(stat, "\n"));
  if (fields.size() < 9) return;
  double all = 0;
  for (std::size_t i = 1; i <= 8; ++i) all += to_double(fields[i]).value_or(0);
  const double stolen = to_double(fields[8]).value_or(0);
  if (last_ && all > host_ticks_) {
    samples.push_back({{Subject::kHost}, {{metric::kSteal, 100 * (stolen - stolen_ticks_) / (all - host_ticks_)}}});
  }
  host_ticks_ = all;
  stolen_ticks_ = stolen;
}

std::vector<Sample> ProcessSampler::sample(double now) {
  scan(now);
  find_job();
  std::vector<Sample> samples;
  std::map<std::string, Quota> quotas;
  std::set<int> contended;
  for (auto& [pid, process] : processes_) {
    if (!process.in_job) continue;
    const auto gains = gains_of_threads(pid, process);
    const auto quota_hit = quota_hit_percent(pid, quotas);
    if (!process.cpu_percent || !last_ || (!gains && !process.threads.empty())) continue;
    const double cpu = gains ? 100 * gains->running / (now - *last_) : *process.cpu_percent;
    const double waiting = gains ? 100 * gains->waiting / (now - *last_) : 0;
    process.has_worked = process.has_worked || cpu + waiting >= kNotablePercent;
    if (!process.has_worked) continue;
    const std::set<int> cores = allowed_cores(read_kernel_file(file_of(pid, "status")));
    if (waiting >= kNotablePercent) contended.insert(cores.begin(), cores.end());
    Sample& sample = samples.emplace_back(
        Sample{{Subject::kProcess, {.pid = pid, .rank = process.rank}, process.name}, {{metric::kCpu, cpu}}});
    if (gains) sample.readings.push_back({metric::kRunQueue, waiting});
    if (quota_hit) sample.readings.push_back({metric::kQuotaHit, *quota_hit});
    sample.readings.push_back({metric::kCore, static_cast<double>(process.core)});
    sample.readings.push_back({metric::kAllowedCores, static_cast<double>(cores.size())});
  }
  add_neighbours(contended, samples);
  add_host(samples);
  was_waiting_ = !contended.empty();
  quotas_ = std::move(quotas);
  last_ = now;
  return samples;
}

}  // namespace faultline
