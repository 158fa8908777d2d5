#include "sim/detector/parallel_job.h"

#include <algorithm>
#include <map>

namespace faultline::detector::sim {
namespace {

constexpr int kTensorGroup = 1;
constexpr int kDataGroup = 2;

struct Operation {
  int group = -1;
  int peer = kNoPeer;
  bool sending = false;
};

struct Process {
  RankState state;
  std::vector<Operation> step;
  int done = 0;
  bool inside = false;
  std::map<int, int> transfers;  // begun with each peer
};

Process make_process(const Layout& layout, int rank) {
  const int stage = rank / layout.tensor % layout.pipeline;
  const int replica = layout.tensor * layout.pipeline;
  const int tensor_first = rank - rank % layout.tensor;
  Process process{.state = {.rank = rank, .instrumented = true}};
  process.state.groups = {
      {.id = 0, .size = layout.ranks(), .stride = 1},
      {.id = 1000U + tensor_first, .size = layout.tensor, .first = tensor_first, .stride = 1},
      {.id = 2000U + rank % replica, .size = layout.data, .first = rank % replica, .stride = replica}};
  for (const int direction : {1, -1}) {
    const auto exists = [&](int other) { return other >= 0 && other < layout.pipeline; };
    if (exists(stage - direction)) process.step.push_back({.peer = rank - direction * layout.tensor});
    process.step.push_back({.group = kTensorGroup});
    if (exists(stage + direction)) process.step.push_back({.peer = rank + direction * layout.tensor, .sending = true});
  }
  process.step.push_back({.group = kDataGroup});
  return process;
}

bool can_leave(const std::vector<Process>& all, const Process& process, const Operation& operation) {
  if (operation.group < 0) {
    const std::map<int, int>& theirs = all[operation.peer].transfers;
    return theirs.contains(process.state.rank) && theirs.at(process.state.rank) >= process.transfers.at(operation.peer);
  }
  const GroupState& group = process.state.groups[operation.group];
  return std::ranges::all_of(all, [&](const Process& other) {
    return !group.is_known_member(other.state.rank) || other.state.groups[operation.group].entered >= group.entered;
  });
}

bool go_on(const std::vector<Process>& all, Process& process) {
  RankState& state = process.state;
  const Operation& operation = process.step[process.done % process.step.size()];
  if (process.inside && !can_leave(all, process, operation)) return false;
  process.inside = !process.inside;
  if (operation.group >= 0) {
    GroupState& group = state.groups[operation.group];
    ++(process.inside ? group.entered : group.finished);
    group.operation = "allreduce";
  } else {
    state.peer = process.inside ? operation.peer : kNoPeer;
    state.sending = operation.sending;
    if (process.inside) ++process.transfers[operation.peer];
  }
  if (!process.inside) state.steps = ++process.done / process.step.size();
  ++state.mark;
  return true;
}

}  // namespace

std::vector<RankState> standstill(const Layout& layout, int culprit, int operations) {
  std::vector<Process> all;
  for (int rank = 0; rank < layout.ranks(); ++rank) all.push_back(make_process(layout, rank));
  for (bool moved = true; moved;) {
    moved = false;
    for (Process& process : all) {
      if (process.state.rank != culprit || process.done < operations) moved = go_on(all, process) || moved;
    }
  }
  std::vector<RankState> states;
  for (const Process& process : all) states.push_back(process.state);
  return states;
}

}  // namespace faultline::detector::sim
