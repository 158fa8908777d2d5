// Who came to a rendezvous, and who did not.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "live/net/socket.h"
#include "live/net/wire.h"

namespace faultline::net {

inline constexpr std::size_t kLongestPayload = 16384;

// One process at the rendezvous, which speaks for one rank or for several.
struct Attendee {
  std::string node;
  std::vector<int> ranks;  // ascending, never empty
  std::string payload;     // the caller's own, up to kLongestPayload bytes
  Address address;         // where the seed saw it come from; the port is 0

  bool operator==(const Attendee&) const = default;
};

struct Roster {
  std::uint64_t session = 0;        // random, and new for each rendezvous
  int size = 0;                     // ranks in the job
  std::vector<Attendee> attendees;  // by first rank

  // The ranks that never came, ascending.
  [[nodiscard]] std::vector<int> absent() const;
  bool operator==(const Roster&) const = default;
};

void encode(Writer& out, const Attendee& attendee);
[[nodiscard]] Attendee decode_attendee(Reader& in, int size);

[[nodiscard]] std::string encode(const Roster& roster);
[[nodiscard]] std::optional<Roster> decode_roster(std::string_view bytes);

}  // namespace faultline::net
