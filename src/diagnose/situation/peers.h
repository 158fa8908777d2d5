// Finds the process that a line means by a rank within a group, an address, or a host and device.
#pragma once

#include <map>
#include <optional>

#include "diagnose/situation/job.h"

namespace faultline::analysis {

class PeerFinder {
 public:
  explicit PeerFinder(Job& job);

  // The group that a line of `writer` is about: by name, by the name within its tag, or by the writer's own state.
  [[nodiscard]] std::optional<GroupId> group_of(ProcessId writer, std::string_view name, std::string_view tag,
                                                std::optional<Phase> phase, std::optional<int> own_rank) const;

  // Several where the line names only a machine; none where it names nobody that can be told. A peer that is known
  // by an address alone is added to the job as a process without a log.
  [[nodiscard]] std::vector<ProcessId> find(ProcessId writer, const Peer& peer, std::optional<GroupId> group);

 private:
  [[nodiscard]] std::vector<ProcessId> on_machine(MachineId machine, std::optional<int> device) const;
  ProcessId stranger(const Peer& peer);

  Job& job_;
  std::unordered_map<std::string_view, ProcessId> by_device_address_;
  std::map<std::pair<MachineId, std::string_view>, ProcessId> by_local_address_;
  std::unordered_map<std::string_view, std::vector<MachineId>> machines_by_host_;
  std::map<std::pair<std::string_view, std::optional<int>>, ProcessId> strangers_;
};

// An accusation with its parties found.
struct Claim {
  const Accusation* fact = nullptr;
  ProcessId writer = 0;
  std::optional<ProcessId> accuser;
  std::vector<ProcessId> subjects;
  std::optional<GroupId> group;

  [[nodiscard]] std::optional<Time> time() const { return fact->when ? fact->when : fact->quote.time; }
};

}  // namespace faultline::analysis
