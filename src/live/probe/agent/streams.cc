#include "live/probe/agent/streams.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>

#include <bit>
#include <cerrno>

#include "base/wait.h"
#include "live/net/wire.h"
#include "live/probe/agent/meters.h"

namespace faultline::probe {
namespace {

constexpr char kStream = 's';
constexpr char kExchanges = 'x';
constexpr Duration kConnectTime = 1500 * kMillisecond;  // one lost SYN is sent again after a second
constexpr Duration kQuietTime = 20 * kMillisecond;
constexpr std::size_t kChunk = 128 << 10;
constexpr std::size_t kResultBytes = 4 * sizeof(std::uint64_t) + net::kTagBytes;
constexpr std::size_t kExchangeHeadBytes = 2 * sizeof(std::uint64_t);
constexpr std::uint64_t kLongestTrain = 64;
constexpr double kHeldBackShare = 0.1;

Time after(Order::Kind kind) { return steady_now() + time_allowed(kind, 1); }

bool greet(int socket, const Task& task, char purpose, const net::Key& key) {
  const std::optional<net::Address> peer = net::parse_address(task.address, task.stream_port);
  std::string hello(1, purpose);
  key.seal(hello, "hello");
  return peer && net::start_connect(socket, *peer) && net::send_all(socket, hello, steady_now() + kConnectTime);
}

// The shares of its time for which the kernel had nothing to send, and for which the receiver had no room.
// Both are 1 on a kernel too old to tell.
std::pair<double, double> idle_shares(int socket, Duration elapsed) {
  tcp_info info{};
  socklen_t size = sizeof(info);
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  if (info.tcpi_busy_time == 0) return {1, 1};
  const auto total = static_cast<double>(elapsed);
  return {1 - static_cast<double>(info.tcpi_busy_time - info.tcpi_sndbuf_limited) / total,
          static_cast<double>(info.tcpi_rwnd_limited) / total};
}

void receive_stream(int socket, const net::Key& key) {
  const Time deadline = after(Order::Kind::kMeasure);
  const StrainMeter strain;
  RateMeter meter;
  std::uint64_t total = 0;
  for (Time now = steady_now(); !meter.finished(); now = steady_now()) {
    if (now > deadline) return;
    wait_for(socket, POLLIN, now + kQuietTime);
    const ssize_t got = net::drop_received(socket, 16 * kLargestMessage);
    if (got == 0 || (got < 0 && errno != EAGAIN)) return;
    total += std::max<ssize_t>(got, 0);
    meter.note(steady_now(), total);
  }
  net::Writer out;
  const Strain held = strain.read(true);
  for (const double value : {meter.bits_per_second(), strain.read(false).busy, held.busy, held.waiting}) {
    out.fixed(std::bit_cast<std::uint64_t>(value));
  }
  std::string result = out.take();
  key.seal(result, "result");
  // The sender closes first: a reset from here could overtake the result.
  if (net::send_all(socket, result, deadline)) wait_for(socket, POLLRDHUP, deadline);
}

void answer_exchanges(int socket) {
  const Time deadline = after(Order::Kind::kFit);
  std::string head(kExchangeHeadBytes, '\0');
  std::string reply;
  while (steady_now() < deadline && net::receive_all(socket, head.data(), head.size(), deadline)) {
    net::Reader in(head);
    const std::uint64_t count = in.fixed();
    const std::uint64_t bytes = in.fixed();
    if (count == 0 || count > kLongestTrain || bytes < head.size() || bytes > kLargestMessage) return;
    reply.resize(bytes);
    if (!net::receive_all(socket, nullptr, count * bytes - head.size(), deadline) ||
        !net::send_all(socket, reply, deadline))
      return;
  }
}

}  // namespace

Reading send_stream(const net::Binding& binding, const Task& task, const net::Key& key) {
  const Time deadline = after(Order::Kind::kMeasure);
  const Descriptor socket = binding.open(SOCK_STREAM, task.label);
  if (!socket.valid()) return {};
  // Open to every user on every host, and it fills a link at once. BBR, a common default, takes seconds to do so when
  // its acknowledgements queue behind a stream in the other direction.
  constexpr std::string_view kCongestionControl = "reno";
  setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, kCongestionControl.data(), kCongestionControl.size());
  const Reading nothing_passed{.made = true};
  if (!greet(socket.get(), task, kStream, key)) return errno == EADDRNOTAVAIL ? Reading{} : nothing_passed;

  const std::string chunk(kChunk, 'f');
  const Time start = steady_now();
  const StrainMeter strain;
  while (wait_for(socket.get(), POLLIN | POLLOUT, deadline) == POLLOUT) {
    if (send(socket.get(), chunk.data(), chunk.size(), MSG_NOSIGNAL) < 0 && errno != EAGAIN) break;
  }
  std::string sealed(kResultBytes, '\0');
  if (!net::receive_all(socket.get(), sealed.data(), sealed.size(), deadline)) return nothing_passed;
  const std::optional<std::string_view> result = key.open(sealed, "result");
  if (!result) return {};

  net::Reader in(*result);
  const auto next = [&] { return std::bit_cast<double>(in.fixed()); };
  const auto [starved, stalled] = idle_shares(socket.get(), steady_now() - start);
  Reading reading{.made = true, .bits_per_second = next(), .sender = strain.read(starved >= kHeldBackShare)};
  const double running = next();
  const double running_or_waiting = next();
  reading.receiver = {.busy = stalled >= kHeldBackShare ? running_or_waiting : running, .waiting = next()};
  return reading;
}

std::optional<LogGp> fit_over_tcp(const net::Binding& binding, const Task& task, const net::Key& key) {
  const Time deadline = after(Order::Kind::kFit);
  const Descriptor socket = binding.open(SOCK_STREAM, task.label);
  if (!socket.valid() || !greet(socket.get(), task, kExchanges, key)) return std::nullopt;
  return fit_loggp([&](int count, double pause, std::size_t bytes) -> std::optional<double> {
    std::string message = net::Writer().fixed(count).fixed(bytes).take();
    message.resize(bytes);
    const double start = precise_seconds();
    for (int i = 0; i < count; ++i) {
      if (i > 0) spin(pause);
      if (steady_now() > deadline || !net::send_all(socket.get(), message, deadline)) return std::nullopt;
    }
    if (!net::receive_all(socket.get(), nullptr, bytes, deadline)) return std::nullopt;
    return precise_seconds() - start;
  });
}

void serve_connection(int socket, const net::Key& key) {
  std::string sealed(1 + net::kTagBytes, '\0');
  if (!net::receive_all(socket, sealed.data(), sealed.size(), steady_now() + kConnectTime)) return;
  const std::optional<std::string_view> hello = key.open(sealed, "hello");
  if (hello && hello->front() == kStream) receive_stream(socket, key);
  if (hello && hello->front() == kExchanges) answer_exchanges(socket);
}

}  // namespace faultline::probe
