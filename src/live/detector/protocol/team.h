// The hosts of a job, in the order that the overlay uses. It never changes, so all members of a simulation share one.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "live/net/socket.h"

namespace faultline::detector {

using Position = std::uint32_t;
inline constexpr Position kNobody = std::numeric_limits<Position>::max();

struct Host {
  std::string name;
  std::vector<int> ranks;
  net::Address address;
};

class Team {
 public:
  // Orders `hosts` by a hash of their names and `session`, which scatters a lost rack. Their ranks are below `ranks`.
  Team(std::vector<Host> hosts, int ranks, std::uint64_t session);

  [[nodiscard]] Position size() const { return static_cast<Position>(hosts_.size()); }
  [[nodiscard]] const Host& host(Position position) const { return hosts_[position]; }
  [[nodiscard]] int ranks() const { return static_cast<int>(host_of_.size()); }
  // kNobody for a rank that never came.
  [[nodiscard]] Position host_of(int rank) const { return host_of_[rank]; }
  [[nodiscard]] const std::vector<int>& absent() const { return absent_; }
  // The step of the torus's second ring. It is coprime to size(), so that this ring too visits every host.
  [[nodiscard]] Position stride() const { return stride_; }

 private:
  std::vector<Host> hosts_;
  std::vector<Position> host_of_;
  std::vector<int> absent_;
  Position stride_;
};

}  // namespace faultline::detector
