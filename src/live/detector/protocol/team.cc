#include "live/detector/protocol/team.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "live/net/wire.h"

namespace faultline::detector {

Team::Team(std::vector<Host> hosts, int ranks, std::uint64_t session)
    : host_of_(ranks, kNobody), stride_(static_cast<Position>(std::lround(std::sqrt(hosts.size())))) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  for (std::size_t i = 0; i < hosts.size(); ++i) order.emplace_back(net::stable_hash(hosts[i].name, session), i);
  std::sort(order.begin(), order.end());
  for (const auto& [hash, index] : order) {
    for (const int rank : hosts[index].ranks) host_of_[rank] = size();
    hosts_.push_back(std::move(hosts[index]));
  }
  for (int rank = 0; rank < ranks; ++rank) {
    if (host_of_[rank] == kNobody) absent_.push_back(rank);
  }
  while (std::gcd(stride_, size()) != 1) ++stride_;
}

}  // namespace faultline::detector
