// What monitors say to each other, and its bytes. Decoding checks every position and rank against the team.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "live/detector/protocol/alert.h"
#include "live/detector/protocol/rank_state.h"
#include "live/detector/protocol/view.h"

namespace faultline::detector {

inline constexpr std::size_t kLongestDatagram = 1200;
// What is left for a message's lists or bytes after the header, the tag and its other fields.
inline constexpr std::size_t kRoomInDatagram = 1120;

struct Heartbeat {
  std::uint64_t digest = 0;
  Duration pace = 0;       // its ranks' usual own time in a step; 0 if unknown
  bool suspended = false;  // all of its ranks are stopped
};
struct Ping {};
struct Pong {};
struct Ask {
  Position subject = 0;
  std::uint64_t trial = 0;
};
struct Vote {
  Position subject = 0;
  std::uint64_t trial = 0;
  bool heard = false;
};
struct News {
  std::vector<Record> records;
  std::vector<Notice> notices;
  bool hearsay = false;  // from the sender's memory, and so of any age
  bool wants_reply = false;
};
struct RollCall {
  std::uint64_t round = 0;
  std::uint64_t digest = 0;
};
struct Tally {
  std::uint64_t round = 0;
  std::uint32_t count = 0;
  bool complete = false;
};
struct Alarm {
  bool only_slow = false;
};
// Also acknowledges all bytes before `offset`.
struct Fetch {
  std::uint64_t round = 0;
  std::uint64_t offset = 0;
};
struct Chunk {
  std::uint64_t round = 0;
  std::uint64_t offset = 0;
  bool last = false;
  std::string bytes;  // none, unless `last`, means that the sender is still gathering
};

// The order is part of the wire format.
using Message = std::variant<Heartbeat, Ping, Pong, Ask, Vote, News, RollCall, Tally, Alarm, Fetch, Chunk>;

void encode(const Message& message, std::string& out);
[[nodiscard]] std::optional<Message> decode_message(std::string_view bytes, const Team& team);

[[nodiscard]] std::size_t encoded_size(const Record& record);
[[nodiscard]] std::size_t encoded_size(const Notice& notice);

// Lists of states can be joined by joining their bytes.
void encode(const RankState& state, std::string& out);
[[nodiscard]] std::optional<std::vector<RankState>> decode_states(std::string_view bytes, const Team& team);

}  // namespace faultline::detector
