// One node's collection: finds its logs, takes its state, and makes the digest and the bundle. Nothing is written
// but those and a private temporary folder.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "live/collect/find/request.h"
#include "read/read_inputs.h"

namespace faultline::collect {

struct CollectOptions {
  std::string node;
  std::optional<std::string> bundle_folder;  // gets NODE.tar.gz
  std::optional<std::string> redaction_secret;
  std::vector<std::string> hosts_to_hide;
  ReadOptions reading;
  std::string root;  // is put before the system's own paths
};

struct Collected {
  std::string node;  // its pseudonym, if redacted
  Digest digest;
  std::vector<Text> warnings;
  std::vector<std::string> files;  // that it took
};

// A node on which nothing is found still has a digest, which says so.
[[nodiscard]] Result<Collected> collect_node(const Request& request, const Knowledge& knowledge,
                                             const CollectOptions& options);

// Slurm's name for this node, else the host's.
[[nodiscard]] std::string own_node_name();

}  // namespace faultline::collect
