#include <algorithm>

#include "sim/job/console.h"
#include "sim/job/scenario.h"

namespace faultline::sim {
namespace {

std::vector<Category> categories_of(Fault fault) {
  using enum Category;
  switch (fault) {
    case Fault::kNone:
      return {};
    case Fault::kScriptError:
    case Fault::kErrorBeforeInit:
      return {kUserCode};
    case Fault::kDeviceMemory:
      return {kDeviceMemory};
    case Fault::kKernelError:
      return {kKernel};
    case Fault::kDeviceEcc:
      return {kDeviceHardware};
    case Fault::kSegfault:
      return {kProcessCrash};
    case Fault::kHostMemory:
      return {kHostMemory};
    case Fault::kHang:
    case Fault::kHangUntilTimeLimit:
    case Fault::kHangBeforeLinks:
      return {kHang};
    case Fault::kLateAtInit:
      return {kHang, kStraggler};
    case Fault::kOtherOperation:
    case Fault::kDeadlock:
    case Fault::kCountMismatch:
      return {kCollectiveMismatch};
    case Fault::kPortDown:
    case Fault::kBrokenPath:
      return {kNetwork, kLinkDegraded};
    case Fault::kTimeLimit:
      return {kScheduler};
    case Fault::kBadSetting:
    case Fault::kTlsMismatch:
      return {kConfig};
    case Fault::kWrongInterface:
      return {kConfig, kNetwork};
  }
  return {};
}

Truth truth_of(const Job& job) {
  const Fault fault = job.scenario.fault;
  Truth truth{.outcome = fault == Fault::kNone ? Outcome::kHealthy : Outcome::kFailed,
              .categories = categories_of(fault),
              .ranks = job.culprits,
              .only_node_is_known = fault == Fault::kPortDown && !job.is_hccl()};
  for (const int rank : job.culprits) truth.nodes.push_back(job.node_of(job.processes[rank]).name);
  truth.nodes.erase(std::unique(truth.nodes.begin(), truth.nodes.end()), truth.nodes.end());
  return truth;
}

// -1 if there is none.
int missing_node(const Job& job) {
  if (job.scenario.missing == MissingNode::kNone) return -1;
  std::vector<int> candidates;
  for (int node = 0; node < job.scenario.nodes(); ++node) {
    const bool is_culprit =
        std::ranges::any_of(job.culprits, [&](int rank) { return job.processes[rank].node == node; });
    if (is_culprit == (job.scenario.missing == MissingNode::kCulprit)) candidates.push_back(node);
  }
  return candidates.empty() ? -1 : candidates[job.pick("missing", 0, std::ssize(candidates))];
}

// The same machines, another fault, and mostly another culprit.
Job older_run(const Job& job) {
  Job older = lay_out(job.scenario, 3);
  older.scenario.fault = Fault::kDeviceEcc;
  older.scenario.seed += 1;
  older.scenario.dumps = false;
  older.scenario.routine_megabytes = 0;
  play(older);
  return older;
}

void write_node(const Job& job, int node, LogFiles& files, bool muted) {
  Console console(job, node, files, muted);
  for (const Process& process : job.processes_of(node)) {
    (job.is_hccl() ? write_hccl_logs : write_nccl_logs)(job, process, files, console);
  }
  console.write_common();
}

}  // namespace

Result<Truth> write_incident(const Scenario& scenario, const std::string& folder) {
  if (std::string why = why_impossible(scenario); !why.empty())
    return fail({.what = "no such job", .why = std::move(why)});
  Job job = lay_out(scenario, 0);
  play(job);
  const std::optional<Job> older = scenario.older_run ? std::optional(older_run(job)) : std::nullopt;
  const int missing = missing_node(job);
  Truth truth = truth_of(job);

  LogFiles files(folder);
  for (int node = 0; node < scenario.nodes(); ++node) {
    if (node == missing) {
      for (const Process& process : job.processes_of(node)) truth.missing_ranks.push_back(process.rank);
      continue;
    }
    // torchrun's log is appended to; the others are written anew. CANN's folder and the kernel's log stay.
    if (older) write_node(*older, node, files, job.is_hccl() || scenario.launcher != Launcher::kTorchrun);
    write_node(job, node, files, false);
    if (scenario.launcher == Launcher::kSlurm && node + 1 < scenario.nodes()) continue;
    if (const Result<void> stored = files.store(); !stored) return fail(stored.error());
  }
  return truth;
}

}  // namespace faultline::sim
