// What is normal: each reading is held against those of its peers, the paths of the same rail, rate and length.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "live/probe/network.h"
#include "live/probe/prober.h"
#include "model/probe_facts.h"

namespace faultline::probe {

using Metric = PathMetric;
inline constexpr std::array kMetrics = {Metric::kBandwidth, Metric::kLoss, Metric::kLatency, Metric::kJitter};

inline constexpr std::size_t kLeastPeers = 5;

[[nodiscard]] constexpr Traffic traffic_of(Metric metric) {
  return metric == Metric::kBandwidth ? Traffic::kStream : Traffic::kEcho;
}

// In bits a second, microseconds, or the share lost. Nothing if the reading does not tell.
[[nodiscard]] std::optional<double> value_of(Metric metric, const Reading& reading);

// On a logarithmic scale on which larger is worse.
[[nodiscard]] double badness(Metric metric, double value);

// The least rise in badness from `typical` that matters. Identical hardware varies so little that the spread alone
// would make a fault of any difference.
[[nodiscard]] double floor_of(Metric metric, double typical, double least_delay_us);

struct Observation {
  int route = 0;
  Reading reading;
};

// A doubtful path is enough to ask for a retest; a fault needs bad ones.
enum class Grade { kGood, kDoubtful, kBad };

class Norms {
 public:
  // `network` and `routes` must outlive this. A delay under `least_delay_us` is within the transport's own noise.
  Norms(const Network& network, const Routes& routes, Metric metric, std::span<const Observation> sweep,
        double least_delay_us);

  // Nothing if the path has too few peers to judge by.
  [[nodiscard]] std::optional<double> typical(int route) const;
  [[nodiscard]] std::optional<Grade> grade(const Observation& observation) const;
  // The least rise in badness that counts as bad, in the class that varies most.
  [[nodiscard]] double resolution() const { return resolution_; }

 private:
  using Class = std::tuple<int, int, int>;  // rail, megabits, length
  struct Norm {
    double typical = 0;
    double doubtful = 0;  // as badness
    double bad = 0;
  };

  [[nodiscard]] Class class_of(int route) const;
  [[nodiscard]] const Norm* norm_of(int route) const;
  [[nodiscard]] Norm summarise(const std::vector<double>& values, double least_delay_us) const;

  const Network* network_;
  const Routes* routes_;
  Metric metric_;
  std::vector<int> megabits_;  // by port: the rate that it ought to have
  std::map<Class, Norm> norms_;
  double resolution_ = 0;
};

}  // namespace faultline::probe
