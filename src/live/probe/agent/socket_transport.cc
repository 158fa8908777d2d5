#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <thread>

#include "base/wait.h"
#include "live/probe/agent/datagrams.h"
#include "live/probe/agent/interfaces.h"
#include "live/probe/agent/streams.h"
#include "live/probe/agent/tracer.h"
#include "live/probe/agent/transport.h"

namespace faultline::probe {
namespace {

constexpr std::size_t kMostConnections = 64;

// One interface's sockets, and the thread that answers on them for as long as it lives.
class Responder {
 public:
  Responder(const net::Binding& binding, Descriptor datagrams, Descriptor listener, const net::Key& key)
      : binding_(binding),
        key_(key),
        datagrams_(binding, std::move(datagrams), key),
        listener_(std::move(listener)),
        stop_(eventfd(0, EFD_CLOEXEC)),
        thread_([this] { serve(); }) {}

  ~Responder() { eventfd_write(stop_.get(), 1); }

  [[nodiscard]] const net::Binding& binding() const { return binding_; }
  [[nodiscard]] const net::Key& key() const { return key_; }
  [[nodiscard]] DatagramPort& datagrams() { return datagrams_; }

 private:
  struct Connection {
    Descriptor socket;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void serve() {
    constexpr int kSweepUpMs = 100;
    std::list<Connection> connections;
    std::array<pollfd, 3> watched = {
        {{stop_.get(), POLLIN, 0}, {datagrams_.fd(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
    while (watched[0].revents == 0) {
      if (poll(watched.data(), watched.size(), connections.empty() ? -1 : kSweepUpMs) < 0) continue;
      if (watched[1].revents != 0) datagrams_.serve();
      connections.remove_if([](const Connection& connection) { return connection.done.load(); });
      Descriptor socket = watched[2].revents != 0 ? net::accept_tcp(listener_.get()) : Descriptor();
      if (!socket.valid() || connections.size() >= kMostConnections) continue;
      Connection& connection = connections.emplace_back();
      connection.socket = std::move(socket);
      connection.thread = std::jthread([this, &connection] {
        serve_connection(connection.socket.get(), key_);
        connection.done = true;
      });
    }
    for (const Connection& connection : connections) shutdown(connection.socket.get(), SHUT_RDWR);
  }

  net::Binding binding_;
  net::Key key_;
  DatagramPort datagrams_;
  Descriptor listener_;
  Descriptor stop_;
  std::jthread thread_;  // last, so that it ends before the rest goes
};

class SocketTransport final : public Transport {
 public:
  explicit SocketTransport(SocketOptions options) : options_(std::move(options)) {}

  Result<std::vector<Port>> open(const std::string& default_address, const net::Key& key) override {
    std::vector<Result<Port>> wanted;
    for (const std::string& name : options_.interfaces) wanted.push_back(port_named(name));
    if (wanted.empty()) wanted.push_back(port_with_address(default_address));
    std::vector<Port> ports;
    for (Result<Port>& port : wanted) {
      if (!port) return fail(port.error());
      const net::Binding binding{*net::parse_address(port->address, 0),
                                 options_.interfaces.empty() ? "" : port->interface};
      if (options_.loopback_only && !binding.address.is_loopback()) {
        return fail({.where = "--interface",
                     .what = fmt::format("will not answer on {}", port->interface),
                     .why = "with no secret, or with a seed on loopback, only loopback is used",
                     .hint = "set FAULTLINE_SECRET to the same value on every host"});
      }
      Descriptor datagrams = binding.open(SOCK_DGRAM, 0);
      Descriptor listener = binding.open(SOCK_STREAM, 0);
      if (!datagrams.valid() || !listener.valid() || listen(listener.get(), SOMAXCONN) != 0) {
        return fail_with_errno(port->interface, "cannot listen");
      }
      port->datagram_port = net::local_address(datagrams.get()).port;
      port->stream_port = net::local_address(listener.get()).port;
      responders_.push_back(std::make_unique<Responder>(binding, std::move(datagrams), std::move(listener), key));
      ports.push_back(std::move(*port));
    }
    return ports;
  }

  std::vector<Trace> trace(const Order& order) override {
    const Time deadline = steady_now() + time_allowed(order.kind, order.tasks.size());
    return on_each_rail<Trace>(order, [&](Responder& port, const std::vector<Task>& tasks) {
      return trace_paths(port.binding(), over_udp(order) ? SOCK_DGRAM : SOCK_STREAM, tasks, port.key(), deadline);
    });
  }

  std::vector<Reading> measure(const Order& order) override {
    return on_each_rail<Reading>(order, [&](Responder& port, const std::vector<Task>& tasks) {
      std::vector<Reading> readings;
      for (const Task& task : tasks) {
        if (order.traffic == Traffic::kEcho) {
          readings.push_back(port.datagrams().echo(task));
        } else {
          readings.push_back(over_udp(order) ? port.datagrams().stream(task)
                                             : send_stream(port.binding(), task, port.key()));
        }
      }
      return readings;
    });
  }

  std::optional<LogGp> fit(const Order& order) override {
    if (order.tasks.empty()) return std::nullopt;
    const Responder& port = *responders_[order.tasks[0].rail];
    return fit_over_tcp(port.binding(), order.tasks[0], port.key());
  }

 private:
  [[nodiscard]] bool over_udp(const Order& order) const {
    return order.traffic == Traffic::kEcho || options_.udp_streams;
  }

  // All rails at once; the results are in the order of the tasks.
  template <typename Outcome, typename Work>
  std::vector<Outcome> on_each_rail(const Order& order, const Work& work) {
    std::vector<std::vector<Task>> tasks(responders_.size());
    for (const Task& task : order.tasks) tasks[task.rail].push_back(task);
    std::vector<std::vector<Outcome>> by_rail(responders_.size());
    {
      std::vector<std::jthread> threads;
      for (std::size_t rail = 0; rail < tasks.size(); ++rail) {
        if (!tasks[rail].empty())
          threads.emplace_back([&, rail] { by_rail[rail] = work(*responders_[rail], tasks[rail]); });
      }
    }
    std::vector<std::size_t> taken(responders_.size());
    std::vector<Outcome> outcomes;
    for (const Task& task : order.tasks) outcomes.push_back(std::move(by_rail[task.rail][taken[task.rail]++]));
    return outcomes;
  }

  SocketOptions options_;
  std::vector<std::unique_ptr<Responder>> responders_;
};

}  // namespace

std::unique_ptr<Transport> socket_transport(SocketOptions options) {
  return std::make_unique<SocketTransport>(std::move(options));
}

MakeTransport& mpi_transport() {
  static MakeTransport make = nullptr;
  return make;
}

}  // namespace faultline::probe
