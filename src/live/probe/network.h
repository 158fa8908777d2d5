// The network as the probe sees it: the ports that take part, the cables between them, and the routes of flows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/names.h"
#include "model/place.h"

namespace faultline::probe {

// One network interface of one host. Flows stay within a rail: the n-th interface of every host.
struct Port {
  int host = 0;
  int rail = 0;
  std::string interface;
  std::string adapter;  // the RDMA device behind it, by which fabric dumps know it
  std::string address;
  std::uint16_t datagram_port = 0;
  std::uint16_t stream_port = 0;
  int megabits = 0;      // nominal; 0 if unknown
  std::string software;  // kernel, driver, firmware and MTU, to tell what changed between sweeps
};

// A host's port, a switch, or neither where nothing is known of that side.
struct End {
  int port = -1;
  int switch_index = -1;
  std::string label;  // the switch's port, by number or by address
};

// A host's cable includes its adapter and the switch's port, which no probe can tell apart.
struct Cable {
  End a;
  End b;
  bool unseen = false;  // it stands for whatever lies between its ends, which may be many cables
};

// A link is one direction of a cable: 2 * cable runs from `a` to `b`, and the next number back.
[[nodiscard]] constexpr int cable_of(int link) { return link / 2; }
[[nodiscard]] constexpr int link_out_of(int port) { return 2 * port; }
[[nodiscard]] constexpr int link_into(int port) { return 2 * port + 1; }

enum class Layout { kUnknown, kCabled, kTraced };
constexpr auto names_of(Layout) { return std::array{"unknown", "topology", "traced"}; }

struct Network {
  std::vector<std::string> hosts;
  std::vector<Port> ports;
  std::vector<std::string> switches;
  std::vector<Cable> cables;  // the first belong to `ports`, in their order, with the host as `a`
  Layout layout = Layout::kUnknown;

  [[nodiscard]] bool is_host_cable(int cable) const { return cable < static_cast<int>(ports.size()); }
  [[nodiscard]] int leaf_of(int port) const { return cables[port].b.switch_index; }
  [[nodiscard]] std::vector<std::vector<int>> rails() const;
};

// With one cable a port, and nothing known beyond.
[[nodiscard]] Network make_network(std::vector<std::string> hosts, std::vector<Port> ports);

[[nodiscard]] Place place_of_host(const Network& network, int host);
[[nodiscard]] Place place_of_cable(const Network& network, int cable);
// "worker-1 eth0", "leaf-2 port 7"; empty for an end of which nothing is known.
[[nodiscard]] std::string name_of_end(const Network& network, const End& end);

// Streams go one way and fill their links. Echoes go there and back, and are too light to disturb each other.
enum class Traffic { kStream, kEcho };

struct Flow {
  int from = 0;  // ports
  int to = 0;
  // Source ports, which decide the path under ECMP; 0 is any.
  std::uint16_t label = 0;
  std::uint16_t reply_label = 0;

  bool operator==(const Flow&) const = default;
};

struct Route {
  Flow flow;
  std::vector<int> links;      // a round trip has those of both ways, and for each host's cable the outward one
  int length = 2;              // links on the way there
  std::size_t trace_hash = 0;  // of the addresses on that way, to notice when it changes
};

// The routes that one kind of traffic is known to be able to take.
class Routes {
 public:
  explicit Routes(Traffic traffic = Traffic::kStream) : traffic_(traffic) {}

  int add(Route route);

  [[nodiscard]] Traffic traffic() const { return traffic_; }
  [[nodiscard]] int size() const { return static_cast<int>(routes_.size()); }
  [[nodiscard]] const Route& operator[](int index) const { return routes_[index]; }
  [[nodiscard]] int link_limit() const { return static_cast<int>(crossing_.size()); }
  [[nodiscard]] const std::vector<int>& crossing(int link) const;

  // The routes name only the hosts' cables, so two flows may meet unseen in between.
  bool opaque = false;

 private:
  Traffic traffic_;
  std::vector<Route> routes_;
  std::vector<std::vector<int>> crossing_;
};

// Routes that run at the same time.
using Round = std::vector<int>;

}  // namespace faultline::probe
