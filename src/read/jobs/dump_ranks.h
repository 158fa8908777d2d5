// Which rank wrote a flight-recorder dump. It does not say, so its groups, its name and its siblings' names must.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/digest.h"

namespace faultline {

struct UnrankedDump {
  std::string_view path;
  Digest* facts = nullptr;
};

// Gives each dump's facts their rank. Returns the dumps whose rank stays open, which must not be used.
[[nodiscard]] std::vector<Skipped> settle_ranks(std::span<const UnrankedDump> dumps);

}  // namespace faultline
