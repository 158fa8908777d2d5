#include "live/detector/protocol/message.h"

#include <concepts>
#include <limits>
#include <type_traits>

#include "live/net/wire.h"

namespace faultline::detector {
namespace {

// Bounds every count and time, so that sums and small multiples of them cannot overflow.
constexpr std::int64_t kLargestNumber = std::int64_t{1} << 56;

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// Each fields() lists a type's layout once, for both an Encoder and a Decoder.
void fields(auto& io, Is<Duration> auto& time) { io.number(time); }
void fields(auto& io, Is<int> auto& rank) { io.rank(rank); }
void fields(auto& io, Is<Record> auto& record) {
  io.host(record.host).number(record.start).number(record.refutations).number(record.standing, 0, 3);
}
void fields(auto& io, Is<Notice> auto& notice) {
  auto& alert = notice.alert;
  io.hash(notice.id).flag(notice.withdrawn).rank(notice.anchor, -1).number(notice.mark);
  io.number(alert.state, 0, names_of(State{}).size() - 1).host_or_nobody(alert.host).host_or_nobody(alert.peer);
  io.list(alert.ranks).number(alert.status, 0, 255).number(alert.signal, 0, 255);
  io.number(alert.duration).number(alert.usual);
  io.text(alert.waiting, kLongestRankList).text(alert.operation, kLongestOperation).text(alert.detail, kLongestDetail);
}
void fields(auto& io, Is<GroupState> auto& group) {
  io.hash(group.id).number(group.size).rank(group.first).number(group.stride);
  io.number(group.entered).number(group.finished).text(group.operation, kLongestOperation);
}
void fields(auto& io, Is<RankState> auto& state) {
  io.rank(state.rank).flag(state.stopped).flag(state.busy).flag(state.instrumented).flag(state.tolerant);
  io.flag(state.paused).flag(state.ended).flag(state.failing).number(state.mark).number(state.steps).hash(state.role);
  io.rank(state.peer, kNoPeer).flag(state.sending).list(state.groups).list(state.own_times).number(state.step_time);
  io.text(state.detail, kLongestDetail).number(state.still).number(state.patience);
}
void fields(auto& io, Is<Heartbeat> auto& m) { io.hash(m.digest).number(m.pace).flag(m.suspended); }
void fields(auto& /*io*/, Is<Ping> auto& /*m*/) {}
void fields(auto& /*io*/, Is<Pong> auto& /*m*/) {}
void fields(auto& io, Is<Ask> auto& m) { io.host(m.subject).hash(m.trial); }
void fields(auto& io, Is<Vote> auto& m) { io.host(m.subject).hash(m.trial).flag(m.heard); }
void fields(auto& io, Is<News> auto& m) { io.list(m.records).list(m.notices).flag(m.hearsay).flag(m.wants_reply); }
void fields(auto& io, Is<RollCall> auto& m) { io.hash(m.round).hash(m.digest); }
void fields(auto& io, Is<Tally> auto& m) { io.hash(m.round).number(m.count).flag(m.complete); }
void fields(auto& io, Is<Alarm> auto& m) { io.flag(m.only_slow); }
void fields(auto& io, Is<Fetch> auto& m) { io.hash(m.round).number(m.offset); }
void fields(auto& io, Is<Chunk> auto& m) {
  io.hash(m.round).number(m.offset).flag(m.last).text(m.bytes, kRoomInDatagram);
}

class Encoder {
 public:
  template <typename T>
  Encoder& number(T value, std::int64_t low = 0, std::int64_t /*high*/ = 0) {
    out.number(static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low));
    return *this;
  }
  Encoder& flag(bool value) { return number(value); }
  Encoder& host(Position value) { return number(value); }
  Encoder& host_or_nobody(Position value) { return number(Position{value + 1}); }
  Encoder& rank(int value, int low = 0) { return number(value, low); }
  Encoder& hash(std::uint64_t value) {
    out.fixed(value);
    return *this;
  }
  Encoder& text(std::string_view value, std::size_t longest) {
    out.text(value.substr(0, longest));
    return *this;
  }
  template <typename T>
  Encoder& list(const std::vector<T>& items) {
    out.number(items.size());
    for (const T& item : items) fields(*this, item);
    return *this;
  }

  net::Writer out;
};

class Decoder {
 public:
  Decoder(std::string_view bytes, const Team& team) : in(bytes), team_(team) {}

  template <typename T>
  Decoder& number(T& value, std::int64_t low = 0, std::int64_t high = largest<T>()) {
    value = static_cast<T>(static_cast<std::int64_t>(in.number(high - low)) + low);
    return *this;
  }
  Decoder& flag(bool& value) { return number(value, 0, 1); }
  Decoder& host(Position& value) { return number(value, 0, team_.size() - 1); }
  Decoder& host_or_nobody(Position& value) {
    value = static_cast<Position>(in.number(team_.size())) - 1;
    return *this;
  }
  Decoder& rank(int& value, int low = 0) { return number(value, low, team_.ranks() - 1); }
  Decoder& hash(std::uint64_t& value) {
    value = in.fixed();
    return *this;
  }
  Decoder& text(std::string& value, std::size_t longest) {
    value = in.text(longest);
    return *this;
  }
  template <typename T>
  Decoder& list(std::vector<T>& items) {
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) fields(*this, items.emplace_back());
    return *this;
  }

  net::Reader in;

 private:
  template <typename T>
  static constexpr std::int64_t largest() {
    return sizeof(T) < sizeof(std::int64_t) ? std::numeric_limits<std::int32_t>::max() : kLargestNumber;
  }

  const Team& team_;
};

template <std::size_t Index = 0>
std::optional<Message> decode_as(std::uint64_t type, Decoder& decoder) {
  if constexpr (Index == std::variant_size_v<Message>) {
    return std::nullopt;
  } else {
    if (type != Index) return decode_as<Index + 1>(type, decoder);
    std::variant_alternative_t<Index, Message> message;
    fields(decoder, message);
    if (!decoder.in.finished()) return std::nullopt;
    return message;
  }
}

template <typename T>
std::string bytes_of(const T& value) {
  Encoder encoder;
  fields(encoder, value);
  return encoder.out.take();
}

}  // namespace

void encode(const Message& message, std::string& out) {
  out.push_back(static_cast<char>(message.index()));
  std::visit([&](const auto& body) { out += bytes_of(body); }, message);
}

std::optional<Message> decode_message(std::string_view bytes, const Team& team) {
  Decoder decoder(bytes, team);
  const std::uint64_t type = decoder.in.number();
  return decode_as(type, decoder);
}

std::size_t encoded_size(const Record& record) { return bytes_of(record).size(); }

std::size_t encoded_size(const Notice& notice) { return bytes_of(notice).size(); }

void encode(const RankState& state, std::string& out) { out += bytes_of(state); }

std::optional<std::vector<RankState>> decode_states(std::string_view bytes, const Team& team) {
  Decoder decoder(bytes, team);
  std::vector<RankState> states;
  while (decoder.in.ok() && !decoder.in.finished()) fields(decoder, states.emplace_back());
  if (!decoder.in.ok()) return std::nullopt;
  return states;
}

}  // namespace faultline::detector
