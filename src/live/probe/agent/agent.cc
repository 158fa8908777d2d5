#include "live/probe/agent/agent.h"

#include <algorithm>

#include "live/net/channel.h"
#include "live/net/wire.h"

namespace faultline::probe {
namespace {

// Longer than the longest order that another host may be busy with.
constexpr Duration kLongestSilence = 60 * kSecond;

tl::unexpected<Error> lost_leader(const Error& why) {
  return fail({.what = "lost contact with rank 0, which leads the sweep and prints the report", .why = reason(why)});
}

}  // namespace

Result<Farewell> run_agent(const net::Address& leader, int rank, const net::Key& key, Transport& transport) {
  Result<Descriptor> socket = net::connect_tcp(leader);
  if (!socket) return lost_leader(socket.error());
  net::Channel channel(std::move(*socket), key, kLongestOrder);
  channel.send(net::Writer().number(rank).bytes());
  std::optional<Error> failure;
  int rails = 0;
  while (true) {
    const Result<std::string> message = channel.receive(kLongestSilence);
    if (!message) return failure ? fail(*failure) : lost_leader(message.error());
    const std::optional<Order> order = decode_order(*message);
    if (!order || std::ranges::any_of(order->tasks, [&](const Task& task) { return task.rail >= rails; })) {
      return fail({.what = "cannot understand rank 0", .hint = "run the same version of faultline on every host"});
    }
    Answer answer;
    switch (order->kind) {
      case Order::Kind::kRollCall:
        break;
      case Order::Kind::kOpen:
        if (Result<std::vector<Port>> ports = transport.open(order->address, key)) {
          answer.ports = std::move(*ports);
          rails = static_cast<int>(answer.ports.size());
        } else {
          failure = ports.error();
          answer.error = reason(*failure);
        }
        break;
      case Order::Kind::kTrace:
        answer.traces = transport.trace(*order);
        break;
      case Order::Kind::kMeasure:
        answer.readings = transport.measure(*order);
        break;
      case Order::Kind::kFit:
        answer.fit = transport.fit(*order);
        break;
      case Order::Kind::kFinish:
        if (failure) return fail(*failure);
        return Farewell{order->fault, order->blamed};
    }
    channel.send(encode(answer));
  }
}

}  // namespace faultline::probe
