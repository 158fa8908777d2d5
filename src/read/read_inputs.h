// From the user's paths to one digest: every file is read once, in parallel, and the result does not depend on how
// many threads did it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/error.h"
#include "knowledge/knowledge.h"
#include "model/digest.h"

namespace faultline {

struct ReadOptions {
  // For input that is one node's: the name to give it. Unset, nodes are named after the folders.
  std::optional<std::string> node;
  // Whether a single folder with no nodes inside it is itself a node, as it is for `clean`.
  bool folder_is_node = false;
  int threads = 0;                                                                      // 0 for one a core
  std::function<void(std::int64_t bytes_done, std::int64_t bytes_in_all)> on_progress;  // called from any thread
};

// Fails only if a path is wrong or nothing at all could be read. Every other trouble is in the digest's coverage.
[[nodiscard]] Result<Digest> read_inputs(std::span<const std::string> paths, const Knowledge& knowledge,
                                         const ReadOptions& options = {});

}  // namespace faultline
