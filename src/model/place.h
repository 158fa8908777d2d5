// Where something is in a cluster, and where it was written. An empty string means "not known".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/names.h"
#include "base/shared_string.h"
#include "base/text.h"
#include "base/time.h"

namespace faultline {

// A line of input. Every fact keeps one, and every claim in a report rests on one.
struct Quote {
  SharedString node;
  SharedString file;      // as the user can find it; inside an archive, "logs.zip/worker-0/train.log"
  std::int64_t line = 0;  // from 1; 0 for input that has no lines
  std::optional<Time> time;
  SharedString text;
  std::vector<SharedString> before;  // neighbouring lines, kept for errors
  std::vector<SharedString> after;
  std::optional<int> zone;  // minutes east of UTC, where the stamp states it
  int shift = 0;            // minutes by which `time` was moved from the stamp, to fit the order and zone of others

  bool operator==(const Quote&) const = default;
};

// One end of a link: a host's adapter or a switch's port.
struct LinkEnd {
  std::string node;
  std::string switch_name;
  std::string port;  // "mlx5_3", "eth0", "device 5", or a switch port's number

  auto operator<=>(const LinkEnd&) const = default;
};

enum class PlaceKind { kRank, kDevice, kNode, kLink, kSwitch };
constexpr auto names_of(PlaceKind) { return std::array{"rank", "device", "node", "link", "switch"}; }

struct Place {
  PlaceKind kind = PlaceKind::kNode;
  std::string node;           // the name that the user's files give the machine
  std::string host;           // the machine's own name
  std::optional<int> rank;    // global, never a rank within a sub-group
  std::optional<int> device;  // physical, where that is known
  std::optional<int> pid;
  std::string address;        // of a machine that is known by nothing else
  std::string switch_name;    // of a switch
  std::vector<LinkEnd> ends;  // of a link

  bool operator==(const Place&) const = default;
};

// "rank 6 (worker-1, device 2)", "node worker-1", "link worker-1 mlx5_3 to leaf-2 port 7".
[[nodiscard]] Text describe(const Place& place);
// Folds many places into a line: "ranks 4-7 (worker-1)".
[[nodiscard]] Text describe(const std::vector<Place>& places);

}  // namespace faultline
