// Infers the rail design of a fabric from its majority, and finds what departs from it. No plan is needed.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/rails/groups.h"
#include "fabric/rails/hosts.h"

namespace faultline::fabric {

// Says which hosts to report on. The others still serve as their peers.
using HostFilter = std::function<bool(std::string_view host)>;

enum class Design : std::uint8_t {
  kRails,
  kOneLeafPerHost,
  kOneAdapterPerHost,
  kNoPattern,
  kHostsUnnamed,  // from here on, it cannot be told
  kTooFewHosts,
  kCablesUnknown,
};

// Hosts that share their leaves.
struct RailGroup {
  std::vector<std::string> rails;  // each slot's usual device name
  std::vector<NodeId> leaves;      // each slot's leaf; kNone where it is missing or the hosts do not agree
  std::vector<Member> members;
};

struct Misplaced {
  std::size_t host = 0;
  HostLink link;
  NodeId wanted = kNone;
  std::optional<int> usual_port;  // the number of the host's port on its other leaves
  bool wrong_rail = true;         // else it is on its own rail in another group, or on a leaf of no rail
};

// The hosts disagree, and no side has the majority.
struct Tie {
  std::vector<std::size_t> hosts;
  std::vector<std::string> devices;
  std::vector<NodeId> leaves;
};

struct MissingAdapters {
  std::size_t host = 0;
  std::size_t expected = 0;
  std::vector<std::string> devices;  // as its peers call them
  std::vector<NodeId> leaves;        // where each belongs; empty without rails
};

struct MissingLeaf {
  std::size_t group = 0;
  std::size_t slot = 0;
};

struct Rails {
  Design design = Design::kTooFewHosts;
  bool by_name = false;  // some slots are known by device name alone, which is weaker than an address
  std::vector<RailGroup> groups;

  std::vector<Misplaced> misplaced;
  std::vector<Tie> ties;
  std::vector<MissingAdapters> missing_adapters;
  std::vector<MissingLeaf> missing_leaves;

  // None of these is a fault.
  std::vector<Tie> spread;              // a slot that by all appearances has several leaves by design
  std::vector<std::size_t> renumbered;  // hosts whose addresses or names differ from their group's
  std::vector<std::size_t> unverified;  // hosts on the right leaves, whose order of adapters cannot be checked
  std::vector<std::size_t> left_out;    // hosts in no group: management, storage

  [[nodiscard]] std::optional<bool> rail_optimized() const {
    return design < Design::kHostsUnnamed ? std::optional(design == Design::kRails) : std::nullopt;
  }
};

// `misplaced` covers all hosts, since a cable of one that the filter drops may hold the port that another needs.
[[nodiscard]] Rails infer_rails(const Topology& topology, const Hosts& hosts, const HostFilter& filter = {});

}  // namespace faultline::fabric
