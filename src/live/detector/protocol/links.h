// Puts messages into authenticated datagrams, and accepts each datagram once.
//
// The key belongs to one rendezvous, so other jobs and attempts fail on the tag. The header names the start count of
// both monitors: a restarted one has forgotten what it has seen, and takes nothing that was sent to its predecessor.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "live/detector/protocol/message.h"
#include "live/net/secret.h"

namespace faultline::detector {

class Links {
 public:
  // `team` and `key` must outlive this object. Only simulations of many hosts leave the key out, to save time.
  Links(const Team& team, Position self, std::uint32_t start, const net::Key* key)
      : team_(&team), key_(key), self_(self), start_(start) {}

  // `their_start` is the receiver's start count as the view has it.
  [[nodiscard]] std::string seal(Position to, std::uint32_t their_start, const Message& message);

  struct Opened {
    Position from = 0;
    std::optional<Message> message;  // none if it was meant for our predecessor: the sender needs to hear from us
  };
  [[nodiscard]] std::optional<Opened> open(std::string_view datagram);

 private:
  struct Peer {
    std::uint32_t start = 0;
    std::uint64_t sent = 0;
    std::uint64_t highest = 0;  // of the counters received
    std::uint64_t seen = 0;     // bit i stands for highest - i
  };
  [[nodiscard]] static bool is_fresh(Peer& peer, std::uint32_t start, std::uint64_t counter);

  const Team* team_;
  const net::Key* key_;
  Position self_;
  std::uint32_t start_;
  std::map<Position, Peer> peers_;
};

}  // namespace faultline::detector
