// How one host sends and answers probes. No call outlasts time_allowed(), whatever the peers do.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "live/net/launch.h"
#include "live/probe/agent/orders.h"

namespace faultline::probe {

// A stream is timed by its receiver, once it has had time to reach its rate.
inline constexpr Duration kStreamWarmUp = 80 * kMillisecond;
inline constexpr Duration kStreamTime = 300 * kMillisecond;

class Transport {
 public:
  virtual ~Transport() = default;

  // Starts answering those who hold `key`, and gives this host's ports in the order of their rails.
  [[nodiscard]] virtual Result<std::vector<Port>> open(const std::string& default_address, const net::Key& key) = 0;

  // One result a task. The rail of every task is that of a port from open().
  [[nodiscard]] virtual std::vector<Trace> trace(const Order& order) = 0;
  [[nodiscard]] virtual std::vector<Reading> measure(const Order& order) = 0;
  // For the first task; with none, this host is at the other end.
  [[nodiscard]] virtual std::optional<LogGp> fit(const Order& order) = 0;
};

struct SocketOptions {
  bool udp_streams = false;  // echoes are UDP in any case
  bool loopback_only = true;
  std::vector<std::string> interfaces;
};
[[nodiscard]] std::unique_ptr<Transport> socket_transport(SocketOptions options);

// Set by the program that is built with MPI, and null in the other.
using MakeTransport = Result<std::unique_ptr<Transport>> (*)(const net::Launch& launch);
[[nodiscard]] MakeTransport& mpi_transport();

}  // namespace faultline::probe
