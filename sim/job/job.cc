#include "sim/job/job.h"

#include <fmt/core.h>

#include <algorithm>

namespace faultline::sim {
namespace {

void add_nodes(Job& job) {
  const std::int64_t network = 16 + job.pick("network", 0, 200);
  const Duration skew = job.scenario.skew_seconds * kSecond;
  for (int i = 0; i < job.scenario.nodes(); ++i) {
    job.nodes.push_back({.name = fmt::format("{}-{:02}", job.is_hccl() ? "worker" : "gpu-node", i),
                         .address = fmt::format("10.{}.{}.{}", network + i / 50'000, i / 200 % 250, 11 + i % 200),
                         .clock_offset = job.pick("clock", i, 2 * skew + 1) - skew});
  }
}

void add_processes(Job& job) {
  // Containers reuse the same pids on every node, and may be given the upper cards of a machine.
  const bool in_containers = job.pick("containers", 0, 2) == 0;
  const int first_device = in_containers && job.scenario.per_node == 4 ? 4 : 0;
  for (int rank = 0; rank < job.scenario.ranks(); ++rank) {
    const int node = rank / job.scenario.per_node;
    const int local_rank = rank % job.scenario.per_node;
    const int launcher_pid = job.first_pid + static_cast<int>(in_containers ? 0 : job.pick("pid", node, 900'000));
    job.nodes[node].launcher_pid = launcher_pid;
    job.processes.push_back({.rank = rank,
                             .local_rank = local_rank,
                             .node = node,
                             .pid = launcher_pid + 66 + local_rank,
                             .device = first_device + local_rank,
                             .joins = job.start + 10 * kSecond + job.pick("joins", rank, 800 * kMillisecond)});
  }
}

// Megatron's layout: tensor ranks are adjacent, then data, then pipeline.
void add_groups(Job& job, Axis axis, int size, int stride) {
  if (size < 2) return;
  const Time made = job.start + (axis == Axis::kWorld ? 13 : 30 + 5 * static_cast<int>(axis)) * kSecond;
  for (int first = 0; first < job.scenario.ranks(); ++first) {
    if (first / stride % size != 0) continue;
    Group group{.axis = axis, .number = static_cast<int>(job.groups.size()), .made = made};
    for (int i = 0; i < size; ++i) {
      group.members.push_back(first + i * stride);
      job.processes[group.members.back()].groups.push_back(group.number);
    }
    job.groups.push_back(std::move(group));
  }
}

}  // namespace

int Group::rank_of(int global_rank) const {
  return static_cast<int>(std::ranges::lower_bound(members, global_rank) - members.begin());
}

std::int64_t Job::pick(std::string_view purpose, std::int64_t index, std::int64_t below) const {
  auto state = static_cast<std::uint64_t>(scenario.seed);
  const auto mix = [&](std::uint64_t value) {  // splitmix64
    state += value + 0x9E3779B97F4A7C15U;
    state = (state ^ state >> 30U) * 0xBF58476D1CE4E5B9U;
    state = (state ^ state >> 27U) * 0x94D049BB133111EBU;
    state ^= state >> 31U;
  };
  for (const char c : purpose) mix(static_cast<std::uint64_t>(c));
  mix(static_cast<std::uint64_t>(index));
  return static_cast<std::int64_t>(state % static_cast<std::uint64_t>(below));
}

bool Job::makes_communicator() const {
  return scenario.fault < Fault::kErrorBeforeInit || scenario.fault >= Fault::kHangBeforeLinks;
}

Job lay_out(const Scenario& scenario, int days_earlier) {
  Job job{.scenario = scenario};
  job.start = *to_time({.year = 2025, .month = 1, .day = 10}) + job.pick("start", 0, 340 * kDay) - days_earlier * kDay;
  job.first_pid = 2000 - 100 * days_earlier;
  add_nodes(job);
  add_processes(job);
  add_groups(job, Axis::kWorld, scenario.ranks(), 1);
  add_groups(job, Axis::kTensor, scenario.tensor, 1);
  add_groups(job, Axis::kData, scenario.data, scenario.tensor);
  add_groups(job, Axis::kPipeline, scenario.pipeline, scenario.tensor * scenario.data);
  return job;
}

}  // namespace faultline::sim
