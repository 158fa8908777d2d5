#include "live/probe/agent/session.h"

#include <thread>

#include "base/unicode.h"
#include "live/net/rendezvous.h"

namespace faultline::probe {
namespace {

constexpr int kProtocol = 1;

}  // namespace

Result<Farewell> take_part(const net::Launch& launch, Duration patience, const std::string& transport_name,
                           Transport& transport, const std::function<Result<void>(Crew&)>& lead) {
  Result<Descriptor> listener = Descriptor();
  if (launch.rank == 0) {
    net::allow_many_sockets();
    listener = net::listen_tcp(launch.scope, 0);
    if (!listener) return fail(listener.error());
  }
  const std::string dialect = fmt::format("{}, protocol {}", transport_name, kProtocol);
  const std::uint16_t own_port = listener->valid() ? net::local_address(listener->get()).port : 0;
  const Result<net::Roster> roster = net::meet(launch, net::Writer().text(dialect).number(own_port).take(), patience);
  if (!roster) return fail(roster.error());
  for (const net::Attendee& attendee : roster->attendees) {
    if (const std::string_view theirs = net::Reader(attendee.payload).text(); theirs != dialect) {
      return fail(
          {.what = fmt::format("{} probes with {}, and this host with {}", attendee.node, shorten(theirs, 40), dialect),
           .hint = "give every host the same --transport and the same version of faultline"});
    }
  }
  net::Reader payload(roster->attendees.front().payload);
  payload.text();
  const net::Address leader = roster->attendees.front().address.with_port(payload.number(UINT16_MAX));
  const net::Key key = launch.key(std::to_string(roster->session));
  if (launch.rank != 0) return run_agent(leader, launch.rank, key, transport);

  Result<Farewell> farewell;
  Result<void> led;
  {
    const std::jthread agent([&] { farewell = run_agent(net::Address::loopback(own_port), 0, key, transport); });
    Crew crew(*listener, *roster, key);
    listener = Descriptor();
    if (crew.network().ports.empty()) {
      crew.dismiss(true, {});
    } else {
      led = lead(crew);
    }
  }
  if (!led) return fail(led.error());
  return farewell;
}

}  // namespace faultline::probe
