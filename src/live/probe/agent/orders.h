// What rank 0 asks of each host, and what it gets back.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "live/probe/prober.h"

namespace faultline::probe {

inline constexpr std::size_t kLongestOrder = 16 << 20;
inline constexpr int kMostRails = 64;

// A flow, as its sender needs it.
struct Task {
  int rail = 0;
  int peer_rank = 0;
  std::string address;
  std::uint16_t datagram_port = 0;
  std::uint16_t stream_port = 0;
  std::uint16_t label = 0;
  std::uint16_t reply_label = 0;
};

struct Order {
  enum class Kind { kRollCall, kOpen, kTrace, kMeasure, kFit, kFinish };
  Kind kind = Kind::kRollCall;
  Traffic traffic = Traffic::kStream;
  std::vector<Task> tasks;
  int incoming = 0;     // flows that other hosts send here in the same round
  std::string address;  // kOpen: the one to use if the user named no interface
  bool fault = false;   // kFinish: one was found
  bool blamed = false;  // kFinish: on this host
};

struct Answer {
  std::string error;
  std::vector<Port> ports;
  std::vector<Trace> traces;  // without their flows
  std::vector<Reading> readings;
  std::optional<LogGp> fit;
};

// A host gives up on an order after this long, whatever its peers do.
[[nodiscard]] Duration time_allowed(Order::Kind kind, std::size_t tasks);

[[nodiscard]] std::string encode(const Order& order);
[[nodiscard]] std::string encode(const Answer& answer);
[[nodiscard]] std::optional<Order> decode_order(std::string_view bytes);
[[nodiscard]] std::optional<Answer> decode_answer(std::string_view bytes);

}  // namespace faultline::probe
