// What a sweep of `faultline probe` concluded.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/place.h"
#include "model/vocabulary.h"
#include "model/who.h"

namespace faultline {

// In bits a second, microseconds, microseconds, and the share lost.
enum class PathMetric { kBandwidth, kLatency, kJitter, kLoss };
constexpr auto names_of(PathMetric) { return std::array{"bandwidth", "latency", "jitter", "loss"}; }

enum class ProbedCause {
  kPart,      // a link, a switch or all of a host's ports; with several places, any one of them
  kBusyHost,  // a host's processor, not its link
  kPath,      // something unknown between the two places
};
constexpr auto names_of(ProbedCause) { return std::array{"part", "busy-host", "path"}; }

struct ProbedFault {
  PathMetric metric = PathMetric::kBandwidth;
  ProbedCause cause = ProbedCause::kPart;
  Confidence confidence = Confidence::kMedium;
  std::vector<Place> where;
  std::string from;  // if only one direction is bad, its ends; either may be unknown
  std::string to;
  double value = 0;
  double typical = 0;  // of its peers
  std::optional<Time> since;
  bool from_the_start = false;  // it was never measured better
};

inline constexpr double kAllLost = 0.99;

[[nodiscard]] inline Category category_of(const ProbedFault& fault) {
  if (fault.cause == ProbedCause::kBusyHost) return Category::kCpuContention;
  const bool dead = fault.metric == PathMetric::kLoss && fault.value >= kAllLost;
  return dead || fault.cause == ProbedCause::kPath ? Category::kNetwork : Category::kLinkDegraded;
}

struct ProbeSweep {
  Who who;  // empty: a sweep is about many hosts
  Quote quote;
  std::string transport;
  std::vector<std::string> hosts;  // whose ports were judged
  std::vector<PathMetric> metrics;
  std::vector<ProbedFault> faults;
};

}  // namespace faultline
