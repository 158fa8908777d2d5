// A leaf-spine network as a model, which answers the real planner and localiser. It tells them nothing but what traces
// and probes would: flows hash onto spines, share the links that they meet on, and suffer noise.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "live/probe/prober.h"
#include "live/probe/survey.h"

namespace faultline::probe {

// How routers answer traces.
enum class Routers { kAddressPerPort, kOneAddress, kSharedGateway, kNone };

struct Shape {
  int leaves = 4;
  int hosts_per_leaf = 2;
  int spines = 2;
  int rails = 1;  // each a network of its own
  Routers routers = Routers::kAddressPerPort;
};

struct Noise {
  double sigma = 0.02;        // log-normal, on every stream
  double odd_streams = 0.02;  // the share that is slowed by 20 to 70%
  // The shares of hosts and of leaves that are in a burst at any time. A burst slows all that passes by 20 to 70%,
  // for an exponentially distributed time.
  double bursting_hosts = 0.002;
  double bursting_leaves = 0.01;
  double burst_seconds = 2;
};
inline constexpr Noise kQuiet = {.sigma = 0.005, .odd_streams = 0, .bursting_hosts = 0, .bursting_leaves = 0};

struct Harm {
  double slowdown = 0;
  double loss = 0;
  double delay_us = 0;
  double jitter_us = 0;
};

class ModelFabric final : public Prober {
 public:
  static constexpr double kLinkRate = 100e9;

  ModelFabric(const Shape& shape, const Noise& noise, std::uint64_t seed);

  // Hosts are "h0" and so on, leaf by leaf.
  [[nodiscard]] Network network() const;
  [[nodiscard]] std::vector<Attachment> attachments() const;

  // Cables are numbered as links are in a Network: the even link leads up, away from the hosts.
  [[nodiscard]] int cables() const { return shape_.rails * (hosts() + shape_.leaves * shape_.spines); }
  [[nodiscard]] int host_cable(int host, int rail = 0) const { return rail * hosts() + host; }
  [[nodiscard]] int uplink(int leaf, int spine, int rail = 0) const;
  // Which of them a report's place is.
  [[nodiscard]] std::optional<int> cable_at(const Place& place) const;

  std::map<int, Harm> harms;                         // by link
  std::set<int> busy_hosts;                          // whose processors halve their streams
  std::map<int, double> deaths;                      // the time at which a host stops answering
  std::map<std::pair<int, int>, double> slow_pairs;  // of ports: a slowdown that belongs to no link
  std::uint64_t hash_seed = 0;
  double rehash_at = 1e18;
  double heal_at = 1e18;  // when all harms end
  int collisions = 0;     // streams that shared a link

  std::vector<Trace> trace(Traffic traffic, std::span<const Flow> flows) override;
  std::vector<Reading> measure(Traffic traffic, std::span<const Flow> flows) override;
  std::optional<LogGp> fit(const Flow& flow) override;
  [[nodiscard]] double now() const override { return now_; }
  void wait_until(double time) override { now_ = std::max(now_, time); }
  [[nodiscard]] bool answers(int host) const override;

 private:
  struct Burst {
    double until = 0;
    double slowdown = 0;
    bool started = false;
  };

  [[nodiscard]] int hosts() const { return shape_.leaves * shape_.hosts_per_leaf; }
  [[nodiscard]] int leaf_of(int port) const { return port % hosts() / shape_.hosts_per_leaf; }
  [[nodiscard]] std::vector<int> path(Traffic traffic, int from, int to, std::uint64_t label) const;
  [[nodiscard]] Harm harm_of(int link) const;
  [[nodiscard]] std::string address_entered_by(int link) const;
  double uniform(double low, double high);
  double burst_slowdown(Burst& burst, double share);
  Reading stream(const Flow& flow, const std::vector<int>& links, const std::vector<int>& load);
  Reading echo(const Flow& flow);

  Shape shape_;
  Noise noise_;
  std::mt19937_64 random_;
  std::vector<Burst> host_bursts_;
  std::vector<Burst> leaf_bursts_;
  double now_ = 0;
};

}  // namespace faultline::probe
