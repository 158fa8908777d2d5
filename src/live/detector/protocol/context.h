// What the parts of the protocol share: who we are, what we believe, the time, and a way to speak.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "live/detector/protocol/links.h"
#include "live/net/wire.h"

namespace faultline::detector {

inline constexpr Duration kPeriod = 200 * kMillisecond;  // of heartbeats and samples
inline constexpr Duration kRetry = 50 * kMillisecond;    // of pings, and of any request without an answer
inline constexpr Duration kDefaultHangTimeout = 5 * kSecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();
inline constexpr Time kLongAgo = std::numeric_limits<Time>::min() / 2;

struct Settings {
  Position self = 0;
  std::uint32_t start = 0;        // how often this host's monitor was restarted
  const net::Key* key = nullptr;  // see Links
  std::uint64_t seed = 0;         // of all random choices
  Duration hang_timeout = kDefaultHangTimeout;
};

struct Datagram {
  Position to = 0;
  std::string bytes;
};

// A step appends to the lists; the driver empties them.
struct Output {
  std::vector<Datagram> datagrams;
  std::vector<Alert> alerts;
  Time deadline = kNever;  // of the next timer
};

struct Context {
  Context(const Team& hosts, const Settings& settings, Time start)
      : team(hosts),
        self(settings.self),
        hang_timeout(settings.hang_timeout),
        view(hosts),
        links(hosts, settings.self, settings.start, settings.key),
        now(start),
        random_state(settings.seed) {}

  void send(Position to, const Message& message) {
    out->datagrams.push_back({to, links.seal(to, view.record(to).start, message)});
  }
  std::uint64_t random() { return net::mix(++random_state); }
  [[nodiscard]] std::uint64_t digest() const { return view.digest() ^ notices_digest; }

  const Team& team;
  Position self;
  Duration hang_timeout;
  View view;
  std::map<std::uint64_t, Notice> notices;  // by id; withdrawn ones stay, so that they cannot come back
  std::uint64_t notices_digest = 0;
  Links links;
  Time now;
  Output* out = nullptr;  // during a step
  std::uint64_t random_state;
};

}  // namespace faultline::detector
