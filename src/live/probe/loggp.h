// The LogGP model of a path, which splits the cost of a message between the hosts and the network.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

namespace faultline::probe {

inline constexpr std::size_t kLargestMessage = 4 << 20;

// All in seconds.
struct LogGp {
  double latency = 0;       // L: on the wire, one way
  double overhead = 0;      // o: of the sender's processor, for one message
  double gap = 0;           // g: between two messages
  double gap_per_byte = 0;  // G: the inverse of the bandwidth
};

// The seconds that it takes to send `count` messages of `bytes`, computing for `pause` seconds between each two, and
// to get one reply of that size. Nothing if the path failed.
using Exchange = std::function<std::optional<double>(int count, double pause, std::size_t bytes)>;

// Message sizes stop growing once an exchange is slow, so that the fit takes about a second at any link rate.
[[nodiscard]] std::optional<LogGp> fit_loggp(const Exchange& exchange);

}  // namespace faultline::probe
