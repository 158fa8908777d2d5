// The secret of a job that was given none. Such a job keeps to loopback, so nodes need not agree on it.
#pragma once

#include <span>
#include <string>

#include "base/error.h"

namespace faultline::net {

struct KeyPlace {
  std::string base;    // must exist, and be the user's own, or sticky as /tmp is
  std::string folder;  // under it; made if need be
};

// The key in the first place that has or takes a private one. Processes that start together all get the same.
[[nodiscard]] Result<std::string> user_key(std::span<const KeyPlace> places);

}  // namespace faultline::net
