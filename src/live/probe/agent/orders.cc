#include "live/probe/agent/orders.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>

#include "live/net/wire.h"

namespace faultline::probe {
namespace {

// One list of fields serves both directions, so that they cannot drift apart.
template <typename Coder>
void fields(Coder& code, Task& task) {
  code(task.rail, task.peer_rank, task.address, task.datagram_port, task.stream_port, task.label, task.reply_label);
}
template <typename Coder>
void fields(Coder& code, Order& order) {
  code(order.kind, order.traffic, order.tasks, order.incoming, order.address, order.fault, order.blamed);
}
template <typename Coder>
void fields(Coder& code, Port& port) {
  code(port.interface, port.adapter, port.address, port.datagram_port, port.stream_port, port.megabits, port.software);
}
template <typename Coder>
void fields(Coder& code, Trace& trace) {
  code(trace.arrived, trace.hops);
}
template <typename Coder>
void fields(Coder& code, Reading& one) {
  code(one.made, one.bits_per_second, one.latency_us, one.jitter_us, one.sent, one.lost, one.sender.busy,
       one.sender.waiting, one.receiver.busy, one.receiver.waiting);
}
template <typename Coder>
void fields(Coder& code, LogGp& fit) {
  code(fit.latency, fit.overhead, fit.gap, fit.gap_per_byte);
}
template <typename Coder>
void fields(Coder& code, Answer& answer) {
  code(answer.error, answer.ports, answer.traces, answer.readings, answer.fit);
}

template <typename T>
constexpr std::uint64_t kHighest = std::numeric_limits<T>::max();
template <>
constexpr std::uint64_t kHighest<Order::Kind> = static_cast<std::uint64_t>(Order::Kind::kFinish);
template <>
constexpr std::uint64_t kHighest<Traffic> = static_cast<std::uint64_t>(Traffic::kEcho);

template <typename T>
concept Whole = std::integral<T> || std::is_enum_v<T>;

struct Encoder {
  template <typename... T>
  void operator()(T&... values) {
    (put(values), ...);
  }
  void put(double& value) { out.fixed(std::bit_cast<std::uint64_t>(value)); }
  void put(std::string& value) { out.text(value); }
  template <typename T>
  void put(std::vector<T>& values) {
    out.number(values.size());
    for (T& value : values) put(value);
  }
  template <typename T>
  void put(std::optional<T>& value) {
    out.number(value ? 1 : 0);
    if (value) put(*value);
  }
  template <typename T>
  void put(T& value) {
    if constexpr (Whole<T>) {
      out.number(static_cast<std::uint64_t>(value));
    } else {
      fields(*this, value);
    }
  }

  net::Writer out;
};

struct Decoder {
  template <typename... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  void get(double& value) {
    value = std::bit_cast<double>(in.fixed());
    if (!std::isfinite(value) || value < 0) in.reject();
  }
  void get(std::string& value) { value = in.text(); }
  template <typename T>
  void get(std::vector<T>& values) {
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) get(values.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& value) {
    if (in.number(1) == 1) get(value.emplace());
  }
  template <typename T>
  void get(T& value) {
    if constexpr (Whole<T>) {
      value = static_cast<T>(in.number(kHighest<T>));
    } else {
      fields(*this, value);
    }
  }

  net::Reader in;
};

template <typename T>
std::string encode_copy(T value) {
  Encoder encoder;
  encoder(value);
  return encoder.out.take();
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
  Decoder decoder{net::Reader(bytes)};
  T value;
  decoder(value);
  return decoder.in.finished() ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace

Duration time_allowed(Order::Kind kind, std::size_t tasks) {
  if (kind == Order::Kind::kTrace) {
    return std::min(40 * kSecond, 4 * kSecond + static_cast<Duration>(tasks) * 50 * kMillisecond);
  }
  if (kind == Order::Kind::kFit) return 5 * kSecond;
  return kind == Order::Kind::kMeasure ? 3 * kSecond : 0;
}

std::string encode(const Order& order) { return encode_copy(order); }
std::string encode(const Answer& answer) { return encode_copy(answer); }
std::optional<Order> decode_order(std::string_view bytes) { return decode<Order>(bytes); }

std::optional<Answer> decode_answer(std::string_view bytes) {
  std::optional<Answer> answer = decode<Answer>(bytes);
  const auto possible = [](const Reading& one) { return one.lost <= one.sent && one.sent <= kEchoesPerFlow; };
  if (answer && !std::ranges::all_of(answer->readings, possible)) return std::nullopt;
  return answer;
}

}  // namespace faultline::probe
