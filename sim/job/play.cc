// From one fault to the fate of every process.
#include <algorithm>

#include "sim/job/job.h"

namespace faultline::sim {
namespace {

constexpr int kAbort = 6;
constexpr int kKill = 9;
constexpr int kSegmentationFault = 11;

void report(const Job& job, Process& process, Fate fate, Time time) {
  process.fate = fate;
  process.reports = time;
  process.ends = time + 3 * kSecond + job.pick("exit", process.rank, 2 * kSecond);
  process.status = 1;
}

void wait_in(Job& job, Process& process, const Group& group) {
  process.group = group.number;
  process.operation = group.operation();
  process.peer = group.members[(group.rank_of(process.rank) + group.size() - 1) % group.size()];  // a ring
  process.since = job.fault_time + static_cast<int>(group.axis) * 300 * kMillisecond +
                  job.pick("enters", process.rank, 20 * kMillisecond);
  report(job, process, Fate::kWaits,
         process.since + job.timeout() + job.pick("notices", process.rank, 90 * kMillisecond));
  if (!job.is_hccl()) process.status = -kAbort;
}

// A collective ends only when all its members are in it, so whoever shares one with a stopped rank stops there.
void spread_waits(Job& job, Axis from) {
  const auto runs = [&](int rank) { return job.processes[rank].fate == Fate::kRuns; };
  for (const Axis axis : {Axis::kTensor, Axis::kData, Axis::kPipeline, Axis::kWorld}) {
    for (const Group& group : job.groups) {
      if (axis < from || group.axis != axis || std::ranges::all_of(group.members, runs)) continue;
      for (const int rank : group.members) {
        if (runs(rank)) wait_in(job, job.processes[rank], group);
      }
    }
  }
}

const Group& group_along(const Job& job, const Process& process, Axis axis) {
  return job.groups[*std::ranges::find(process.groups, axis, [&](int number) { return job.groups[number].axis; })];
}

const Group& pick_group(const Job& job, const Process& process, int least_size) {
  std::vector<int> large = process.groups;
  std::erase_if(large, [&](int number) { return job.groups[number].size() < least_size; });
  return job.groups[large[job.pick("group", 0, std::ssize(large))]];
}

Process& counterpart(Job& job, const Process& process, int nodes_further) {
  return job.processes[(process.rank + nodes_further * job.scenario.per_node) % job.scenario.ranks()];
}

void stop_in_step(Job& job, Process& culprit) {
  const Group& next = pick_group(job, culprit, 2);
  culprit.group = next.number;
  const Fault fault = job.scenario.fault;
  if (fault == Fault::kHang || fault == Fault::kHangUntilTimeLimit) {
    culprit.fate = Fate::kStalls;
  } else {
    report(job, culprit, Fate::kFails,
           job.fault_time + static_cast<int>(next.axis) * 300 * kMillisecond - 5 * kMillisecond);
  }
  if (fault == Fault::kSegfault || fault == Fault::kHostMemory) {
    culprit.status = fault == Fault::kSegfault ? -kSegmentationFault : -kKill;
    culprit.ends = culprit.reports + 200 * kMillisecond;
  }
  spread_waits(job, next.axis);
}

void issue_other_operation(Job& job, Process& culprit) {
  const Group& group = pick_group(job, culprit, 3);
  wait_in(job, culprit, group);
  culprit.operation = "AllGather";
  spread_waits(job, group.axis);
}

// Of four ranks in two tensor and two data groups, two opposite ones take their groups in the other order.
void deadlock(Job& job, const Process& one) {
  const int first = one.rank / 4 * 4;
  job.culprits = {first, first + 1, first + 2, first + 3};
  for (const int rank : job.culprits) {
    const bool swaps = rank == first + 1 || rank == first + 2;
    wait_in(job, job.processes[rank], group_along(job, job.processes[rank], swaps ? Axis::kData : Axis::kTensor));
  }
  spread_waits(job, Axis::kPipeline);
}

// In the ring across nodes, the sender before the dead port and the port's own rank run out of retries.
void lose_port(Job& job, Process& culprit) {
  wait_in(job, culprit, job.groups[0]);
  spread_waits(job, Axis::kWorld);
  Process& sender = counterpart(job, culprit, job.scenario.nodes() - 1);
  sender.unreachable_peer = culprit.rank;
  culprit.unreachable_peer = counterpart(job, culprit, 1).rank;
  if (job.is_hccl()) return;
  for (Process* process : {&sender, &culprit}) {  // NCCL gives up at once; HCCL waits for its timeout
    report(job, *process, Fate::kWaits, process->since + 34 * kSecond);
    process->status = -kAbort;
  }
}

void fail_at_init(Job& job, Process& culprit) {
  const Fault fault = job.scenario.fault;
  const bool whole_node = fault != Fault::kErrorBeforeInit && fault != Fault::kLateAtInit;
  job.culprits.clear();
  job.fault_time = culprit.joins;
  for (Process& process : job.processes) {
    const bool is_culprit = whole_node ? process.node == culprit.node : process.rank == culprit.rank;
    if (is_culprit) job.culprits.push_back(process.rank);
    if (fault == Fault::kTlsMismatch) {
      report(job, process, Fate::kFails, job.groups[0].made + job.pick("checks", process.rank, 50 * kMillisecond));
    } else if (!is_culprit) {
      report(job, process, Fate::kWaitsToJoin,
             job.processes[0].joins + kConnectTimeout + job.pick("told", process.rank, kSecond) + kMillisecond);
      process.since = process.joins;
      // NCCL's bootstrap has no timeout of its own.
      if (!job.is_hccl()) process.reports = process.ends = kNever;
    } else if (fault == Fault::kErrorBeforeInit || fault == Fault::kBadSetting) {
      report(job, process, Fate::kFails, process.joins + (whole_node ? 0 : 8 * kSecond));
      process.joins = kNever;
    } else {
      if (fault == Fault::kLateAtInit) process.joins += 205 * kSecond;
      report(job, process, Fate::kCannotReachRoot, process.joins + kConnectTimeout);
    }
  }
  if (!job.is_hccl()) job.cancelled = job.start + 2 * kHour;
}

// Links join all the ranks of a node, and then those with the same place on every node.
void fail_at_links(Job& job, Process& culprit) {
  job.fault_time = job.start + 20 * kSecond;
  const auto link_fails = [&](Process& process, Fate fate, int peer) {
    process.peer = peer;
    process.operation = "AllReduce";
    process.since = job.fault_time + job.pick("links", process.rank, 500 * kMillisecond);
    report(job, process, fate, process.since + (fate == Fate::kRejectsPeer ? kSecond : kConnectTimeout));
    if (fate == Fate::kWaitsForLink && job.is_new()) process.ends += 30 * kSecond;  // it probes the peer first
  };
  if (job.scenario.fault == Fault::kBrokenPath) {
    Process& other = counterpart(job, culprit, 1);
    link_fails(culprit, Fate::kWaitsForLink, other.rank);
    link_fails(other, Fate::kWaitsForLink, culprit.rank);
    job.culprits = {std::min(culprit.rank, other.rank), std::max(culprit.rank, other.rank)};
    return spread_waits(job, Axis::kWorld);
  }
  const bool differs = job.scenario.fault == Fault::kCountMismatch;
  for (Process& process : job.processes) {
    if (process.rank == culprit.rank) continue;
    const bool is_peer = process.node == culprit.node || process.local_rank == culprit.local_rank;
    link_fails(process, is_peer && differs ? Fate::kRejectsPeer : Fate::kWaitsForLink,
               is_peer ? culprit.rank : job.process_at(culprit.node, process.local_rank).rank);
  }
  culprit.fate = Fate::kStalls;
  if (differs) link_fails(culprit, Fate::kRejectsPeer, counterpart(job, culprit, 1).rank);
}

void run_without_fault(Job& job) {
  job.culprits.clear();
  if (job.scenario.fault == Fault::kTimeLimit) {
    job.cancelled = job.fault_time + 2 * kSecond;
    return;
  }
  job.steps_done = kSteps;
  job.fault_time = kNever;
  for (Process& process : job.processes) {
    process.ends = job.end_of_step(kSteps) + 5 * kSecond + job.pick("exit", process.rank, 2 * kSecond);
  }
}

// torchrun looks at its ranks now and then, and ends them all once one has failed.
void clean_up(Job& job) {
  for (const Process& process : job.processes) {
    if (process.status == 0 || process.ends >= kNever || job.scenario.launcher == Launcher::kScript) continue;
    Time& time = job.nodes[process.node].cleans_up;
    time = std::min(time, process.ends + 10 * kMillisecond + job.pick("poll", process.node, kSecond));
  }
  for (Process& process : job.processes) {
    const Time stop = std::min(job.nodes[process.node].cleans_up, job.cancelled);
    if (stop < process.ends) {
      process.ends = stop;
      process.status = -kTerminate;
      process.was_stopped = true;
    }
    const bool times_out =
        process.fate == Fate::kWaits && process.unreachable_peer < 0 && process.reports < process.ends;
    if (times_out && (job.first_to_time_out < 0 || process.reports < job.processes[job.first_to_time_out].reports)) {
      job.first_to_time_out = process.rank;
    }
  }
}

}  // namespace

void play(Job& job) {
  using enum Fault;
  const Fault fault = job.scenario.fault;
  // A fault on the root's node leaves no root to tell of it, which is another story.
  const int spared = job.makes_communicator() ? 0 : job.scenario.per_node;
  Process& culprit = job.processes[spared + job.pick("culprit", 0, job.scenario.ranks() - spared)];
  job.culprits = {culprit.rank};
  job.steps_done = fault >= kErrorBeforeInit ? 0 : 50 + static_cast<int>(job.pick("step", 0, kSteps - 100));
  job.fault_time = job.end_of_step(job.steps_done) + kSecond;

  if (fault == kNone || fault == kTimeLimit) {
    run_without_fault(job);
  } else if (fault == kOtherOperation) {
    issue_other_operation(job, culprit);
  } else if (fault == kDeadlock) {
    deadlock(job, culprit);
  } else if (fault == kPortDown) {
    lose_port(job, culprit);
  } else if (fault < kErrorBeforeInit) {
    stop_in_step(job, culprit);
  } else if (fault < kHangBeforeLinks) {
    fail_at_init(job, culprit);
  } else {
    fail_at_links(job, culprit);
  }
  if (fault == kHangUntilTimeLimit) job.cancelled = job.fault_time + 25 * kMinute;
  clean_up(job);
}

}  // namespace faultline::sim
