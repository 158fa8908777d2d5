// One run of a job: its machines, processes and groups, and what becomes of each process.
// Times are true times; a node's own clock is applied when a line is stamped.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "sim/job/scenario.h"

namespace faultline::sim {

inline constexpr Time kNever = std::numeric_limits<Time>::max() / 2;
inline constexpr Duration kStepTime = 4600 * kMillisecond;
inline constexpr Duration kConnectTimeout = 120 * kSecond;
inline constexpr int kSteps = 400;
inline constexpr int kTerminate = 15;

struct Node {
  std::string name;
  std::string address;
  Duration clock_offset = 0;
  int launcher_pid = 0;
  Time cleans_up = kNever;  // when its launcher ends the ranks that are still there
};

// In every step, each rank does one collective in each of its groups, in this order.
enum class Axis { kTensor, kData, kPipeline, kWorld };

struct Group {
  Axis axis = Axis::kWorld;
  int number = 0;  // as PyTorch counts them; the world is 0
  std::vector<int> members;
  Time made = 0;

  [[nodiscard]] int size() const { return static_cast<int>(members.size()); }
  [[nodiscard]] int rank_of(int global_rank) const;
  [[nodiscard]] std::string_view operation() const { return axis == Axis::kPipeline ? "Broadcast" : "AllReduce"; }
};

enum class Fate {
  kRuns,   // to the end, or until it is ended
  kFails,  // by the scenario's fault
  kStalls,
  kWaits,  // inside a collective
  kWaitsToJoin,
  kCannotReachRoot,
  kWaitsForLink,
  kRejectsPeer,
};

struct Process {
  int rank = 0;
  int local_rank = 0;
  int node = 0;
  int pid = 0;
  int device = 0;           // physical
  std::vector<int> groups;  // the world first

  Time joins = kNever;  // when it starts to make the world's communicator
  Fate fate = Fate::kRuns;
  int group = 0;  // that it waits in, or, if it waits in none, would have entered next
  std::string operation;
  int peer = -1;              // that it waits for or rejects
  int unreachable_peer = -1;  // towards which its packets are lost
  Time since = kNever;
  Time reports = kNever;  // when it writes its error
  Time ends = kNever;
  int status = 0;  // minus a signal
  bool was_stopped = false;
};

struct Job {
  Scenario scenario;
  Time start = 0;
  int first_pid = 0;
  std::vector<Node> nodes;
  std::vector<Group> groups;
  std::vector<Process> processes;

  std::vector<int> culprits;
  int steps_done = 0;
  Time fault_time = kNever;
  Time cancelled = kNever;  // by the scheduler
  int first_to_time_out = -1;

  // The same for the same seed, purpose and index, so that a new use changes no other.
  [[nodiscard]] std::int64_t pick(std::string_view purpose, std::int64_t index, std::int64_t below) const;

  [[nodiscard]] bool is_hccl() const { return scenario.library == Library::kHccl; }
  [[nodiscard]] bool is_new() const { return scenario.release == Release::kNew; }
  [[nodiscard]] bool is_old() const { return scenario.release == Release::kOld; }
  [[nodiscard]] bool makes_communicator() const;
  [[nodiscard]] Duration timeout() const { return (is_hccl() ? 1836 : 600) * kSecond; }
  [[nodiscard]] Time first_timeout() const {
    return first_to_time_out < 0 ? kNever : processes[first_to_time_out].reports;
  }
  [[nodiscard]] Time end_of_step(int step) const { return start + kMinute + step * kStepTime; }
  [[nodiscard]] const Process& process_at(int node, int local_rank) const {
    return processes[node * scenario.per_node + local_rank];
  }
  [[nodiscard]] std::span<const Process> processes_of(int node) const {
    return {&process_at(node, 0), static_cast<std::size_t>(scenario.per_node)};
  }
  [[nodiscard]] const Node& node_of(const Process& process) const { return nodes[process.node]; }
};

// The job as it starts, `days_earlier` than the one that is judged, on the same machines.
[[nodiscard]] Job lay_out(const Scenario& scenario, int days_earlier);

// Lets the scenario's fault happen, and follows it to every process.
void play(Job& job);

}  // namespace faultline::sim
