// All that a sweep asks of the world. The running job answers it over the network, the simulator from a model.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "live/probe/loggp.h"
#include "live/probe/network.h"

namespace faultline::probe {

inline constexpr int kEchoesPerFlow = 800;  // 1% loss then drops two or more, 997 times in 1,000

// How hard one end's processor had it during a flow, as shares from 0 to 1.
struct Strain {
  double busy = 0;     // running or waiting to run: near 1, the host set the pace and not the network
  double waiting = 0;  // of a stream's time, spent on the run queue; of echoes, those that it handled late
};

struct Reading {
  bool made = false;  // unset if the flow could not be tried, which says nothing about its path
  double bits_per_second = 0;
  double latency_us = 0;  // median round trip, less the time that the responder held the echo
  double jitter_us = 0;   // from that median to the 99th percentile
  int sent = 0;
  int lost = 0;
  Strain sender;
  Strain receiver;
};

struct Trace {
  Flow flow;
  bool arrived = false;
  std::vector<std::string> hops;  // the routers' addresses; empty for one that kept silent
};

class Prober {
 public:
  virtual ~Prober() = default;

  // One answer a flow, in their order. The flows of one call run at the same time.
  virtual std::vector<Trace> trace(Traffic traffic, std::span<const Flow> flows) = 0;
  virtual std::vector<Reading> measure(Traffic traffic, std::span<const Flow> flows) = 0;
  virtual std::optional<LogGp> fit(const Flow& flow) = 0;

  // In seconds from any start.
  [[nodiscard]] virtual double now() const = 0;
  // Also finds out which hosts still answer, even if that time is past.
  virtual void wait_until(double time) = 0;
  [[nodiscard]] virtual bool answers(int host) const = 0;
};

}  // namespace faultline::probe
