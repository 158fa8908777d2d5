// Samples from /proc what the job's processes used of the CPU and how long they waited for it, and, while they wait,
// who else ran on their cores.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "live/record/sample.h"

namespace faultline {

class ProcessSampler {
 public:
  // The job is `pids` and their descendants; without any, the processes that a launcher gave a rank.
  // `root` is put before /proc and /sys.
  explicit ProcessSampler(std::vector<int> pids, std::string root = {});

  // Rates are since the call before, so a process appears from its second call on. `now` is in seconds, and rises.
  [[nodiscard]] std::vector<Sample> sample(double now);

  // As of the last call.
  [[nodiscard]] bool job_is_running() const;

 private:
  struct Times {
    double running = 0;
    double waiting = 0;
  };
  struct Process {
    std::string name;
    int parent = 0;
    int core = 0;
    std::int64_t started = 0;
    bool of_kernel = false;
    double seen = 0;
    double cpu_seconds = 0;
    std::optional<double> cpu_percent;

    bool in_job = false;
    bool rank_read = false;
    bool has_worked = false;
    std::optional<int> rank;
    std::map<std::string, Times> threads;
  };
  struct Quota {
    double periods = 0;
    double hit = 0;
  };

  void scan(double now);
  [[nodiscard]] bool refresh(int pid, Process& process, double now) const;
  void find_job();
  [[nodiscard]] std::optional<Times> gains_of_threads(int pid, Process& process) const;
  [[nodiscard]] std::optional<double> quota_hit_percent(int pid, std::map<std::string, Quota>& current) const;
  void add_neighbours(const std::set<int>& contended, std::vector<Sample>& samples) const;
  void add_host(std::vector<Sample>& samples);
  [[nodiscard]] std::string file_of(int pid, const std::string& name) const;

  std::vector<int> pids_;
  std::string root_;
  std::map<int, Process> processes_;
  std::map<std::string, Quota> quotas_;
  std::optional<double> last_;
  bool was_waiting_ = false;
  double host_ticks_ = 0;
  double stolen_ticks_ = 0;
};

}  // namespace faultline
