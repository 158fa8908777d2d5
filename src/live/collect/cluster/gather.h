// A whole cluster's digest in one call: every node collects its own, and shared storage is read once.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "live/collect/cluster/launchers.h"
#include "live/collect/find/request.h"
#include "read/read_inputs.h"

namespace faultline::collect {

struct GatherOptions {
  std::vector<std::string> nodes;
  Via via = Via::kSrun;
  std::optional<SlurmJob> job;
  std::vector<std::string> rule_paths;  // their text is sent along, since the nodes may not have them
  std::function<void(std::size_t nodes_done)> on_progress;
};

// Nodes that give no digest are in the result as collection_key::kAbsent. Fails only if nobody can be asked.
[[nodiscard]] Result<Digest> gather(Request request, const Knowledge& knowledge, const GatherOptions& options);

// A node's side: what to print for this request.
[[nodiscard]] std::string answer_request(std::string_view word);

}  // namespace faultline::collect
