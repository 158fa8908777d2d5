#include "live/net/roster.h"

#include <algorithm>
#include <functional>

#include "live/net/launch.h"

namespace faultline::net {

std::vector<int> Roster::absent() const {
  std::vector<bool> came(size);
  for (const Attendee& attendee : attendees) {
    for (const int rank : attendee.ranks) came[rank] = true;
  }
  std::vector<int> ranks;
  for (int rank = 0; rank < size; ++rank) {
    if (!came[rank]) ranks.push_back(rank);
  }
  return ranks;
}

void encode(Writer& out, const Attendee& attendee) {
  out.text(attendee.node).text(attendee.payload).number(attendee.ranks.size());
  for (const int rank : attendee.ranks) out.number(rank);
  for (const std::uint8_t byte : attendee.address.ip) out.number(byte);
}

Attendee decode_attendee(Reader& in, int size) {
  Attendee attendee;
  attendee.node = in.text(kLongestNodeName);
  attendee.payload = in.text(kLongestPayload);
  attendee.ranks.resize(in.count());
  for (int& rank : attendee.ranks) rank = static_cast<int>(in.number(kLargestJob));
  for (std::uint8_t& byte : attendee.address.ip) byte = in.number(255);
  const std::vector<int>& ranks = attendee.ranks;
  if (ranks.empty() || ranks.back() >= size || std::ranges::adjacent_find(ranks, std::greater_equal()) != ranks.end()) {
    in.reject();
  }
  return attendee;
}

std::string encode(const Roster& roster) {
  Writer out;
  out.fixed(roster.session).number(roster.size).number(roster.attendees.size());
  for (const Attendee& attendee : roster.attendees) encode(out, attendee);
  return out.take();
}

std::optional<Roster> decode_roster(std::string_view bytes) {
  Reader in(bytes);
  Roster roster;
  roster.session = in.fixed();
  roster.size = static_cast<int>(in.number(kLargestJob));
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    roster.attendees.push_back(decode_attendee(in, roster.size));
  }
  if (!in.finished()) return std::nullopt;
  return roster;
}

}  // namespace faultline::net
