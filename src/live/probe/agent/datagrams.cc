#include "live/probe/agent/datagrams.h"

#include <netinet/udp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ctime>
#include <thread>

#include "base/wait.h"
#include "live/net/wire.h"
#include "live/probe/agent/meters.h"
#include "live/probe/agent/transport.h"

namespace faultline::probe {
namespace {

constexpr std::size_t kStreamDatagramBytes = 1400;
constexpr std::size_t kMostRemembered = 256;
constexpr int kReceiveBuffer = 4 << 20;
constexpr std::int64_t kLateNs = 1'000'000;
constexpr std::int64_t kBacklogNs = 5 * kLateNs;

constexpr Duration kEchoPeriod = 500;
constexpr Duration kEchoTime = kSecond;
constexpr Duration kLastReplyTime = 100 * kMillisecond;
// No more are under way than a socket's buffer holds, or a responder that is kept waiting would show up as loss.
constexpr std::uint64_t kEchoWindow = 64;
constexpr std::uint64_t kStreamWindow = 256;
constexpr std::size_t kStreamBatch = 16;
constexpr Duration kStallTime = 20 * kMillisecond;

// The clock of the kernel's receive stamps.
std::int64_t wall_ns() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
}

std::int64_t kernel_stamp(msghdr& message) {
  const cmsghdr* control = CMSG_FIRSTHDR(&message);
  if (control == nullptr || control->cmsg_type != SCM_TIMESTAMPNS) return wall_ns();
  timespec stamp{};
  std::memcpy(&stamp, CMSG_DATA(control), sizeof(stamp));
  return stamp.tv_sec * 1'000'000'000LL + stamp.tv_nsec;
}

}  // namespace

std::string seal(const Datagram& datagram, const net::Key& key) {
  net::Writer out;
  out.fixed(static_cast<std::uint64_t>(datagram.kind) << 32 | std::uint64_t{datagram.reply_port} << 16 |
            datagram.reply_label);
  out.fixed(datagram.flow).fixed(datagram.sequence).fixed(datagram.sent_ns).fixed(datagram.arrived_ns);
  out.fixed(std::uint64_t{datagram.held_ns} << 32 | datagram.count);
  std::string bytes = out.take();
  key.seal(bytes, "datagram");
  return bytes;
}

std::optional<Datagram> open_datagram(std::string_view bytes, const net::Key& key) {
  if (bytes.size() < kDatagramBytes) return std::nullopt;
  const std::optional<std::string_view> body = key.open(bytes.substr(0, kDatagramBytes), "datagram");
  if (!body) return std::nullopt;
  net::Reader in(*body);
  const std::uint64_t head = in.fixed();
  if (head >> 32 > static_cast<std::uint64_t>(Datagram::Kind::kReply)) return std::nullopt;
  Datagram datagram{.kind = static_cast<Datagram::Kind>(head >> 32),
                    .reply_port = static_cast<std::uint16_t>(head >> 16),
                    .reply_label = static_cast<std::uint16_t>(head),
                    .flow = in.fixed(),
                    .sequence = in.fixed(),
                    .sent_ns = static_cast<std::int64_t>(in.fixed()),
                    .arrived_ns = static_cast<std::int64_t>(in.fixed())};
  const std::uint64_t tail = in.fixed();
  datagram.held_ns = tail >> 32;
  datagram.count = static_cast<std::uint32_t>(tail);
  return datagram;
}

DatagramPort::DatagramPort(net::Binding binding, Descriptor socket, const net::Key& key)
    : binding_(std::move(binding)), socket_(std::move(socket)), key_(key) {
  net::set_option(fd(), SOL_SOCKET, SO_TIMESTAMPNS, 1);
  net::set_option(fd(), SOL_SOCKET, SO_RCVBUF, kReceiveBuffer);
}

void DatagramPort::serve() {
  for (std::uint64_t turn = 0; turn < kStreamWindow; ++turn) {
    std::array<char, kDatagramBytes> bytes{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
    sockaddr_storage from{};
    iovec part{bytes.data(), bytes.size()};
    msghdr message{.msg_name = &from,
                   .msg_namelen = sizeof(from),
                   .msg_iov = &part,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    const ssize_t size = recvmsg(fd(), &message, 0);
    if (size < 0) return;
    const std::optional<Datagram> datagram = open_datagram({bytes.data(), static_cast<std::size_t>(size)}, key_);
    if (!datagram) continue;
    const std::int64_t arrived = kernel_stamp(message);
    if (datagram->kind != Datagram::Kind::kReply) {
      answer(*datagram, net::address_from(&from), arrived);
    } else if (const std::lock_guard lock(mutex_); datagram->flow == own_flow_ && own_flow_ != 0) {
      replies_.push_back({*datagram, arrived, wall_ns() - arrived > kLateNs});
      replied_.notify_one();
    }
  }
}

void DatagramPort::answer(Datagram request, const net::Address& from, std::int64_t arrived_ns) {
  if (counts_.size() > kMostRemembered && !counts_.contains(request.flow)) counts_.clear();
  request.count = ++counts_[request.flow];
  if (request.kind == Datagram::Kind::kSilentRequest) return;
  int socket = fd();
  if (request.reply_label != 0) {
    if (!reply_sockets_.contains(request.reply_label) && reply_sockets_.size() > kMostRails) reply_sockets_.clear();
    Descriptor& labelled = reply_sockets_[request.reply_label];
    if (!labelled.valid()) labelled = binding_.open(SOCK_DGRAM, request.reply_label);
    if (labelled.valid()) socket = labelled.get();
  }
  request.kind = Datagram::Kind::kReply;
  request.arrived_ns = arrived_ns;
  request.held_ns = std::clamp<std::int64_t>(wall_ns() - arrived_ns, 0, UINT32_MAX);
  net::send_to(socket, seal(request, key_), request.reply_port == 0 ? from : from.with_port(request.reply_port));
}

// One flow of requests, and the replies to it.
class DatagramPort::Sender {
 public:
  Sender(DatagramPort& port, const Task& task)
      : port_(port),
        peer_(net::parse_address(task.address, task.datagram_port)),
        socket_(port.binding_.open(SOCK_DGRAM, task.label)),
        next_{.reply_port = net::local_address(port.fd()).port,
              .reply_label = task.reply_label,
              .flow = net::random_number() | 1} {
    net::set_option(socket_.get(), SOL_SOCKET, SO_SNDBUF, kReceiveBuffer);
    expect(next_.flow);
  }
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() { expect(0); }

  [[nodiscard]] bool ready() const { return peer_ && socket_.valid(); }
  [[nodiscard]] std::uint64_t sent() const { return next_.sequence; }
  // Requests up to the last that was answered: whether those after it are lost cannot be known yet.
  [[nodiscard]] std::uint64_t settled() const { return settled_; }

  void send_echo() { net::send_to(socket_.get(), next(Datagram::Kind::kRequest), *peer_); }

  // Full datagrams, of which the last asks for a reply. Where the kernel can, it cuts them from one piece.
  void send_batch() {
    constexpr int kSize = kStreamDatagramBytes;
    if (sent() == 0) segments_ = net::set_option(socket_.get(), SOL_UDP, UDP_SEGMENT, kSize);
    std::string batch;
    for (std::size_t i = 1; i <= kStreamBatch; ++i) {
      batch += next(i == kStreamBatch ? Datagram::Kind::kRequest : Datagram::Kind::kSilentRequest);
      batch.resize(i * kSize);
    }
    if (segments_ && net::send_to(socket_.get(), batch, *peer_)) return;
    if (std::exchange(segments_, false)) net::set_option(socket_.get(), SOL_UDP, UDP_SEGMENT, 0);
    for (std::size_t i = 0; i < kStreamBatch; ++i)
      net::send_to(socket_.get(), std::string_view(batch).substr(i * kSize, kSize), *peer_);
  }

  // Waits for at most `limit` if there is none yet.
  std::vector<Reply> take_replies(Duration limit) {
    std::unique_lock lock(port_.mutex_);
    if (limit > 0)
      port_.replied_.wait_for(lock, std::chrono::microseconds(limit), [&] { return !port_.replies_.empty(); });
    std::vector<Reply> replies = std::exchange(port_.replies_, {});
    std::erase_if(replies, [&](const Reply& reply) { return reply.datagram.sequence >= sent(); });
    for (const Reply& reply : replies) settled_ = std::max(settled_, reply.datagram.sequence + 1);
    return replies;
  }

 private:
  std::string next(Datagram::Kind kind) {
    next_.kind = kind;
    next_.sent_ns = wall_ns();
    std::string bytes = seal(next_, port_.key_);
    ++next_.sequence;
    return bytes;
  }

  void expect(std::uint64_t flow) {
    const std::lock_guard lock(port_.mutex_);
    port_.own_flow_ = flow;
    port_.replies_.clear();
  }

  DatagramPort& port_;
  std::optional<net::Address> peer_;
  Descriptor socket_;
  Datagram next_;
  std::uint64_t settled_ = 0;
  bool segments_ = false;
};

Reading DatagramPort::echo(const Task& task) {
  Sender sender(*this, task);
  if (!sender.ready()) return {};
  Reading reading{.made = true};
  std::vector<bool> answered(kEchoesPerFlow);
  std::vector<double> round_trips;
  const auto collect = [&](Duration limit) {
    for (const auto& [datagram, arrived_ns, read_late] : sender.take_replies(limit)) {
      if (answered[datagram.sequence]) continue;
      answered[datagram.sequence] = true;
      round_trips.push_back(
          std::max(0.0, static_cast<double>(arrived_ns - datagram.sent_ns - datagram.held_ns) / 1000));
      reading.sender.waiting += read_late ? 1 : 0;
      reading.receiver.waiting += datagram.held_ns > kLateNs ? 1 : 0;
    }
  };

  const Time start = steady_now();
  for (Time now = start; sender.sent() < kEchoesPerFlow && now < start + kEchoTime; now = steady_now()) {
    const Time due = start + static_cast<Duration>(sender.sent()) * kEchoPeriod;
    if (due > now) std::this_thread::sleep_for(std::chrono::microseconds(std::max(due - now, kMillisecond)));
    collect(sender.sent() - sender.settled() < kEchoWindow ? 0 : kStallTime);
    sender.send_echo();
  }
  const Time end = steady_now() + kLastReplyTime;
  for (Time now = 0; round_trips.size() < sender.sent() && now < end; now = steady_now()) collect(kStallTime);

  reading.sent = static_cast<int>(round_trips.empty() ? sender.sent() : sender.settled());
  reading.lost = reading.sent - static_cast<int>(round_trips.size());
  reading.sender.waiting /= reading.sent;
  reading.receiver.waiting /= reading.sent;
  summarise_echoes(round_trips, reading);
  return reading;
}

// The replies clock the sending, so the stream fills its slowest link without flooding it.
Reading DatagramPort::stream(const Task& task) {
  Sender sender(*this, task);
  if (!sender.ready()) return {};
  const StrainMeter strain;
  RateMeter meter;
  int waits = 0;
  int ran_dry = 0;
  double replies = 0;
  double held_long = 0;
  const Time end = steady_now() + time_allowed(Order::Kind::kMeasure, 1) / 2;
  while (!meter.finished() && steady_now() < end) {
    // At least one batch: if the whole window was lost, nothing else would bring a reply.
    do {
      sender.send_batch();
    } while (sender.sent() - sender.settled() < kStreamWindow);
    for (const Reply& reply : sender.take_replies(kStallTime)) {
      meter.note(reply.datagram.arrived_ns / 1000, std::uint64_t{reply.datagram.count} * kStreamDatagramBytes);
      ++replies;
      held_long += reply.datagram.held_ns > kBacklogNs ? 1 : 0;
    }
    ++waits;
    ran_dry += sender.settled() == sender.sent() ? 1 : 0;
  }
  return {.made = true,
          .bits_per_second = meter.bits_per_second(),
          .sender = strain.read(10 * ran_dry > waits),
          .receiver = {.busy = held_long / std::max(1.0, replies)}};
}

}  // namespace faultline::probe
