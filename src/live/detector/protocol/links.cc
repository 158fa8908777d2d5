#include "live/detector/protocol/links.h"

#include <algorithm>
#include <limits>

#include "live/net/wire.h"

namespace faultline::detector {
namespace {

constexpr std::uint64_t kWireVersion = 1;
constexpr std::uint64_t kReplayWindow = 64;
constexpr std::uint64_t kLargestStart = std::numeric_limits<std::int32_t>::max();

}  // namespace

std::string Links::seal(Position to, std::uint32_t their_start, const Message& message) {
  Peer& peer = peers_[to];
  net::Writer header;
  header.number(kWireVersion).number(self_).number(start_).number(to).number(std::max(peer.start, their_start));
  std::string datagram = header.number(++peer.sent).take();
  encode(message, datagram);
  if (key_ != nullptr) key_->seal(datagram);
  return datagram;
}

bool Links::is_fresh(Peer& peer, std::uint32_t start, std::uint64_t counter) {
  if (start < peer.start) return false;
  if (start > peer.start) peer = {.start = start, .sent = peer.sent};
  if (counter > peer.highest) {
    const std::uint64_t shift = counter - peer.highest;
    peer.seen = shift < kReplayWindow ? peer.seen << shift : 0;
    peer.highest = counter;
  }
  const std::uint64_t age = peer.highest - counter;
  if (age >= kReplayWindow || (peer.seen >> age & 1) != 0) return false;
  peer.seen |= std::uint64_t{1} << age;
  return true;
}

std::optional<Links::Opened> Links::open(std::string_view datagram) {
  if (datagram.size() > kLongestDatagram) return std::nullopt;
  const std::optional<std::string_view> content = key_ != nullptr ? key_->open(datagram) : datagram;
  if (!content) return std::nullopt;
  net::Reader in(*content);
  const std::uint64_t version = in.number();
  const auto from = static_cast<Position>(in.number(team_->size() - 1));
  const auto their_start = static_cast<std::uint32_t>(in.number(kLargestStart));
  const std::uint64_t to = in.number();
  const std::uint64_t our_start = in.number();
  const std::uint64_t counter = in.number();
  if (!in.ok() || version != kWireVersion || to != self_ || from == self_) return std::nullopt;

  std::optional<Message> message = decode_message(in.rest(), *team_);
  if (!message || !is_fresh(peers_[from], their_start, counter)) return std::nullopt;
  if (our_start != start_) return Opened{.from = from};
  return Opened{.from = from, .message = std::move(message)};
}

}  // namespace faultline::detector
