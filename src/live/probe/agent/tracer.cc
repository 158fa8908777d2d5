#include "live/probe/agent/tracer.h"

#include <netinet/in.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>

// After <ctime>, which it needs.
#include <linux/errqueue.h>

#include "base/wait.h"
#include "live/probe/agent/datagrams.h"

namespace faultline::probe {
namespace {

constexpr std::size_t kMostHops = 12;
constexpr std::size_t kMostAtOnce = 64;
constexpr int kTries = 3;
constexpr int kSilentHopsToGiveUp = 2;
constexpr Duration kFirstTimeout = 60 * kMillisecond;  // doubles with each try
constexpr Duration kPace = 3 * kMillisecond;           // switches limit how many such probes they answer

constexpr int kTimeExceededV4 = 11;
constexpr int kTimeExceededV6 = 3;

struct Walker {
  const Task* task = nullptr;
  Trace* trace = nullptr;
  Descriptor socket{-1};  // valid while a probe is out
  Time timeout = 0;
  int tries = 0;
  int silent_hops = 0;
  bool done = false;
};

// The router that dropped the probe for its TTL; nothing for any other error.
std::optional<std::string> expired_at(int socket) {
  alignas(cmsghdr) std::array<char, 512> control{};
  msghdr message{.msg_control = control.data(), .msg_controllen = control.size()};
  if (recvmsg(socket, &message, MSG_ERRQUEUE) < 0) return std::nullopt;
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr; item = CMSG_NXTHDR(&message, item)) {
    const bool v4 = item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_RECVERR;
    if (!v4 && !(item->cmsg_level == IPPROTO_IPV6 && item->cmsg_type == IPV6_RECVERR)) continue;
    sock_extended_err error{};
    std::memcpy(&error, CMSG_DATA(item), sizeof(error));
    if (error.ee_type != (v4 ? kTimeExceededV4 : kTimeExceededV6)) continue;
    return net::address_from(CMSG_DATA(item) + sizeof(error)).host();
  }
  return std::nullopt;
}

class Tracer {
 public:
  Tracer(const net::Binding& binding, int type, const net::Key& key)
      : binding_(binding), type_(type), request_(seal(Datagram{}, key)) {}

  void launch(Walker& walker, Time now) const {
    const std::optional<net::Address> peer = net::parse_address(
        walker.task->address, type_ == SOCK_DGRAM ? walker.task->datagram_port : walker.task->stream_port);
    walker.socket = binding_.open(type_, walker.task->label);
    walker.timeout = now + (kFirstTimeout << walker.tries);
    if (!peer || !walker.socket.valid()) return abandon(walker);
    const int socket = walker.socket.get();
    const int level = peer->is_v4() ? IPPROTO_IP : IPPROTO_IPV6;
    net::set_option(socket, level, peer->is_v4() ? IP_RECVERR : IPV6_RECVERR, 1);
    net::set_option(socket, level, peer->is_v4() ? IP_TTL : IPV6_UNICAST_HOPS,
                    static_cast<int>(walker.trace->hops.size()) + 1);
    // A failure to send shows as silence.
    if (net::start_connect(socket, *peer) && type_ == SOCK_DGRAM) send(socket, request_.data(), request_.size(), 0);
  }

  [[nodiscard]] short sign_of_arrival() const { return type_ == SOCK_DGRAM ? POLLIN : POLLOUT; }

  void advance(Walker& walker, int events, Time now) const {
    if (!walker.socket.valid() || (events == 0 && now < walker.timeout)) return;
    const Descriptor socket = std::exchange(walker.socket, Descriptor());
    std::vector<std::string>& hops = walker.trace->hops;
    const std::optional<std::string> router = (events & POLLERR) != 0 ? expired_at(socket.get()) : std::nullopt;
    if (events == sign_of_arrival()) {
      walker.done = walker.trace->arrived = true;
    } else if (router && (hops.empty() || hops.back() != *router)) {  // not a late answer to the probe before
      hops.push_back(*router);
      walker.tries = walker.silent_hops = 0;
    } else if (++walker.tries == kTries) {
      walker.tries = 0;
      hops.emplace_back();
      walker.done = ++walker.silent_hops == kSilentHopsToGiveUp;
      if (walker.done) hops.resize(hops.size() - kSilentHopsToGiveUp);
    }
    if (hops.size() > kMostHops) abandon(walker);
  }

  static void abandon(Walker& walker) {
    walker.trace->hops.assign(1, "");
    walker.done = true;
  }

 private:
  const net::Binding& binding_;
  int type_;
  std::string request_;
};

}  // namespace

std::vector<Trace> trace_paths(const net::Binding& binding, int type, std::span<const Task> tasks, const net::Key& key,
                               Time deadline) {
  const Tracer tracer(binding, type, key);
  std::vector<Trace> traces(tasks.size(), {.hops = {""}});
  std::vector<Walker> walkers;
  std::size_t next = 0;
  Time next_probe = 0;
  for (Time now = steady_now(); now < deadline && (next < tasks.size() || !walkers.empty());) {
    if (now >= next_probe) {
      next_probe = now + kPace;
      auto idle = std::ranges::find_if(walkers, [](const Walker& walker) { return !walker.socket.valid(); });
      const auto holds_label = [&](const Walker& walker) { return walker.task->label == tasks[next].label; };
      if (idle == walkers.end() && next < tasks.size() && walkers.size() < kMostAtOnce &&
          std::ranges::none_of(walkers, holds_label)) {
        traces[next] = {};
        idle = walkers.insert(walkers.end(), {.task = &tasks[next], .trace = &traces[next]});
        ++next;
      }
      if (idle != walkers.end()) tracer.launch(*idle, now);
    }
    std::vector<pollfd> sockets;
    for (const Walker& walker : walkers) sockets.push_back({walker.socket.get(), tracer.sign_of_arrival(), 0});
    wait_for_any(sockets, next_probe);
    // Timeouts count to the time before the poll, so a tracer that was kept waiting does not give up unheard.
    for (std::size_t i = 0; i < walkers.size(); ++i) tracer.advance(walkers[i], sockets[i].revents, now);
    std::erase_if(walkers, [](const Walker& walker) { return walker.done; });
    now = steady_now();
  }
  for (Walker& walker : walkers) Tracer::abandon(walker);
  return traces;
}

}  // namespace faultline::probe
