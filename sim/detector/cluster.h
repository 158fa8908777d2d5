// Many Detectors on a simulated network. Everything follows from the seed, so a failure replays exactly.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "live/detector/protocol/detector.h"

namespace faultline::detector::sim {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(net::mix(seed)) {}
  std::uint64_t next() { return net::mix(++state_); }
  std::int64_t below(std::int64_t limit) { return limit <= 0 ? 0 : static_cast<std::int64_t>(next() % limit); }
  bool chance(double probability) {
    return probability > 0 && static_cast<double>(next() >> 11) < probability * 0x1p53;
  }
  // `count` different numbers below `limit`.
  std::vector<Position> pick(Position count, Position limit);

 private:
  std::uint64_t state_;
};

struct Weather {
  Duration delay = 100;
  Duration jitter = 100;  // added at random, which also reorders
  double loss = 0;
  double duplication = 0;
  int drift_ppm = 0;  // each clock runs up to so much fast; all have different zeros
};

struct Plan {
  Position hosts = 16;
  int ranks_per_host = 1;
  std::uint64_t seed = 1;
  Weather weather;
  bool authenticated = false;
};

// Hosts "n0", "n1" and so on, with consecutive ranks.
[[nodiscard]] Team make_team(Position hosts, int ranks_per_host, std::uint64_t session);

struct Told {
  Time time;
  Position observer;
  Alert alert;

  bool operator==(const Told&) const = default;
};

class Cluster {
 public:
  explicit Cluster(const Plan& plan);

  void run_for(Duration duration);

  // The monitor dies, or its whole host.
  void kill(Position host) { nodes_[host].detector.reset(); }
  void restart(Position host);
  // The monitor does not run, and its socket fills up.
  void stall(Position host, Duration duration);
  void give(Position host, const Input& input) { step(host, input); }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] bool is_running(Position host) const { return nodes_[host].detector != nullptr; }
  [[nodiscard]] const Detector& detector(Position host) const { return *nodes_[host].detector; }
  [[nodiscard]] std::int64_t datagrams() const { return datagrams_; }

  Weather weather;
  std::vector<Told> told;
  // All may be unset.
  std::function<bool(Position from, Position to)> is_cut;
  std::function<std::optional<RankState>(int rank)> rank_state;  // nothing for a rank that has ended
  std::function<void(const Datagram&)> on_datagram;
  std::function<void(const Told&)> on_alert;  // in place of `told`

 private:
  struct Node {
    std::unique_ptr<Detector> detector;
    std::uint32_t starts = 0;
    Time zero = 0;
    std::int64_t drift_ppm = 0;
    Time timer = kNever;
    Time stalled_until = 0;
    std::vector<std::string> backlog;
  };
  struct Happening {
    Time time;
    Position host;
    std::uint32_t parcel;  // kTimer, or an index of parcels_

    bool operator>(const Happening& other) const {
      return std::tie(time, host, parcel) > std::tie(other.time, other.host, other.parcel);
    }
  };
  static constexpr std::uint32_t kTimer = ~0U;

  [[nodiscard]] Time clock_of(const Node& node) const { return node.zero + now_ + now_ * node.drift_ppm / 1'000'000; }
  void set_timer(Position host, Time time);
  void step(Position host, const Input& input);
  void post(Position from, Datagram& datagram);
  void deliver(Position host, std::uint32_t parcel);
  void wake(Position host);

  Team team_;
  std::optional<net::Key> key_;
  Random random_;
  Time now_ = 0;
  std::vector<Node> nodes_;
  std::priority_queue<Happening, std::vector<Happening>, std::greater<>> agenda_;
  std::vector<std::string> parcels_;
  std::vector<std::uint32_t> free_parcels_;
  Output output_;
  std::int64_t datagrams_ = 0;
};

}  // namespace faultline::detector::sim
