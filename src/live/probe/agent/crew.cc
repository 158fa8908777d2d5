#include "live/probe/agent/crew.h"

#include <poll.h>

#include <algorithm>
#include <list>

#include "base/wait.h"
#include "live/net/wire.h"
#include "live/probe/agent/agent.h"

namespace faultline::probe {
namespace {

constexpr Duration kGrace = 5 * kSecond;  // on top of what an order may take
constexpr Duration kAdmissionTime = 10 * kSecond;
constexpr int kPollMs = 100;

pollfd watch(const net::Channel& channel) {
  return {channel.fd(), static_cast<short>(POLLIN | (channel.wants_write() ? POLLOUT : 0)), 0};
}

}  // namespace

Crew::Crew(const Descriptor& listener, const net::Roster& roster, const net::Key& key) : absent_(roster.absent()) {
  std::set<std::string> nodes;
  std::vector<Member> spare;
  for (const net::Attendee& attendee : roster.attendees) {
    (nodes.insert(attendee.node).second ? members_ : spare)
        .push_back({.rank = attendee.ranks[0], .node = attendee.node});
  }
  std::vector<std::string> hosts;
  for (const Member& member : members_) hosts.push_back(member.node);
  std::ranges::move(spare, std::back_inserter(members_));
  if (nodes.size() == 1 && members_.size() > 1) {
    hosts.clear();
    for (Member& member : members_) hosts.push_back(member.node += "#" + std::to_string(member.rank));
  }
  network_.hosts = std::move(hosts);
  admit(listener, key);
  open_ports();
}

void Crew::admit(const Descriptor& listener, const net::Key& key) {
  std::map<std::uint64_t, Member*> expected;
  for (Member& member : members_) expected[member.rank] = &member;
  std::list<net::Channel> callers;
  Time deadline = steady_now() + kAdmissionTime;
  while (!expected.empty() && steady_now() < deadline) {
    std::vector<pollfd> watched = {{listener.get(), POLLIN, 0}};
    for (const net::Channel& caller : callers) watched.push_back(watch(caller));
    poll(watched.data(), watched.size(), kPollMs);
    for (Descriptor socket; (socket = net::accept_tcp(listener.get())).valid();) {
      callers.emplace_back(std::move(socket), key, kLongestOrder);
    }
    for (auto caller = callers.begin(); caller != callers.end();) {
      const Result<std::optional<std::string>> hello = caller->advance();
      if (hello && !*hello) {
        ++caller;
        continue;
      }
      const auto member = hello ? expected.find(net::Reader(**hello).number()) : expected.end();
      if (member != expected.end()) {
        member->second->channel.emplace(std::move(*caller));
        expected.erase(member);
        deadline = std::max(deadline, steady_now() + kGrace);
      }
      caller = callers.erase(caller);
    }
  }
  for (const auto& [rank, member] : expected) {
    member->trouble = {"it came to the rendezvous, but never connected to rank 0", "已完成会合，但始终未连接到 rank 0"};
  }
}

void Crew::open_ports() {
  // A rank that came over loopback is on this machine, which the others know by the address that they dialled.
  std::optional<net::Address> own;
  for (const Member& member : members_) {
    if (member.channel && !net::peer_address(member.channel->fd()).is_loopback()) {
      own = net::local_address(member.channel->fd());
    }
  }
  std::map<int, Order> orders;
  for (int host = 0; host < std::ssize(network_.hosts); ++host) {
    if (!answers(host)) continue;
    const net::Address seen = net::peer_address(members_[host].channel->fd());
    orders[host] = {.kind = Order::Kind::kOpen, .address = (seen.is_loopback() ? own.value_or(seen) : seen).host()};
  }
  std::vector<Port> ports;
  for (auto& [host, answer] : exchange(std::move(orders))) {
    if (!answer.error.empty()) members_[host].trouble = say("it could not start: {}", "无法启动：{}", answer.error);
    for (int rail = 0; rail < std::min(static_cast<int>(answer.ports.size()), kMostRails); ++rail) {
      ports.push_back(std::move(answer.ports[rail]));
      ports.back().host = host;
      ports.back().rail = rail;
    }
  }
  network_ = make_network(std::move(network_.hosts), std::move(ports));
}

void Crew::drop(Member& member, Text why) {
  member.channel.reset();
  if (member.trouble.empty()) member.trouble = std::move(why);
}

std::map<int, Answer> Crew::exchange(std::map<int, Order> orders, bool with_roll_call) {
  if (with_roll_call || steady_now() >= last_roll_call_ + kRollCallPeriod) {
    last_roll_call_ = steady_now();
    for (int member = 0; member < std::ssize(members_); ++member) orders.try_emplace(member);
  }
  Duration limit = 0;
  std::vector<int> awaited;
  for (const auto& [member, order] : orders) {
    if (!members_[member].channel) continue;
    members_[member].channel->send(encode(order));
    limit = std::max(limit, time_allowed(order.kind, order.tasks.size()) + kGrace);
    awaited.push_back(member);
  }

  std::map<int, Answer> answers;
  const auto settle = [&](int index) {
    Member& member = members_[index];
    const Result<std::optional<std::string>> message = member.channel->advance();
    if (message && !*message) return false;
    if (std::optional<Answer> answer = message ? decode_answer(**message) : std::nullopt) {
      answers[index] = std::move(*answer);
    } else if (message) {
      drop(member, {"its answer made no sense; is it another version of faultline?",
                    "其应答无法解析，faultline 版本可能不一致"});
    } else {
      drop(member, {"its process ended, or its connection broke", "其进程已退出，或连接已断开"});
    }
    return true;
  };
  std::erase_if(awaited, settle);
  const Time deadline = steady_now() + limit;
  // One more look after the deadline, in case it was this process that stood still.
  for (bool last = false; !awaited.empty() && !last;) {
    last = steady_now() > deadline;
    std::vector<pollfd> watched;
    for (const int member : awaited) watched.push_back(watch(*members_[member].channel));
    poll(watched.data(), watched.size(), kPollMs);
    std::vector<int> still;
    for (std::size_t i = 0; i < awaited.size(); ++i) {
      if (watched[i].revents == 0 || !settle(awaited[i])) still.push_back(awaited[i]);
    }
    awaited = std::move(still);
  }
  for (const int member : awaited) {
    drop(members_[member], say("it gave no answer for {}", "超过 {} 没有应答", format_duration(limit)));
  }
  return answers;
}

void Crew::run_flows(Order::Kind kind, Traffic traffic, std::span<const Flow> flows, const Collect& collect) {
  std::map<int, Order> orders;
  std::map<int, std::vector<std::size_t>> flows_of;
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const Port& from = network_.ports[flows[i].from];
    const Port& to = network_.ports[flows[i].to];
    if (!answers(from.host) || !answers(to.host)) continue;
    for (const int host : {from.host, to.host}) orders.try_emplace(host, Order{.kind = kind, .traffic = traffic});
    orders[from.host].tasks.push_back({from.rail, members_[to.host].rank, to.address, to.datagram_port, to.stream_port,
                                       flows[i].label, flows[i].reply_label});
    ++orders[to.host].incoming;
    flows_of[from.host].push_back(i);
  }
  for (auto& [host, answer] : exchange(std::move(orders))) {
    for (std::size_t position = 0; position < flows_of[host].size(); ++position) {
      collect(flows_of[host][position], answer, position);
    }
  }
}

std::vector<Trace> Crew::trace(Traffic traffic, std::span<const Flow> flows) {
  std::vector<Trace> traces(flows.size(), {.hops = {""}});
  run_flows(Order::Kind::kTrace, traffic, flows, [&](std::size_t flow, Answer& answer, std::size_t position) {
    if (position < answer.traces.size()) traces[flow] = std::move(answer.traces[position]);
  });
  for (std::size_t i = 0; i < flows.size(); ++i) traces[i].flow = flows[i];
  return traces;
}

std::vector<Reading> Crew::measure(Traffic traffic, std::span<const Flow> flows) {
  std::vector<Reading> readings(flows.size());
  run_flows(Order::Kind::kMeasure, traffic, flows, [&](std::size_t flow, Answer& answer, std::size_t position) {
    if (position < answer.readings.size()) readings[flow] = answer.readings[position];
  });
  return readings;
}

std::optional<LogGp> Crew::fit(const Flow& flow) {
  std::optional<LogGp> fit;
  run_flows(Order::Kind::kFit, Traffic::kStream, std::span(&flow, 1),
            [&](std::size_t, Answer& answer, std::size_t) { fit = answer.fit; });
  return fit;
}

double Crew::now() const { return static_cast<double>(steady_now()) / kSecond; }

void Crew::wait_until(double time) {
  exchange({}, true);
  while (now() < time && !(stopped_ && stopped_())) {
    poll(nullptr, 0, static_cast<int>(std::clamp((time - now()) * 1000, 1.0, double{kPollMs})));
    exchange({});
  }
}

bool Crew::answers(int host) const { return members_[host].channel && members_[host].trouble.empty(); }

Attendance Crew::attendance() const {
  Attendance attendance{.absent_ranks = absent_};
  for (const Member& member : members_) {
    if (!member.trouble.empty()) attendance.dropouts.push_back({member.node, member.rank, member.trouble});
  }
  return attendance;
}

void Crew::dismiss(bool fault, const std::set<std::string>& blamed_nodes) {
  const Time deadline = steady_now() + kGrace;
  for (Member& member : members_) {
    if (!member.channel) continue;
    member.channel->send(
        encode(Order{.kind = Order::Kind::kFinish, .fault = fault, .blamed = blamed_nodes.contains(member.node)}));
    // One that cannot be told finds the connection closed, and says so itself.
    std::ignore = member.channel->flush(std::max<Duration>(kMillisecond, deadline - steady_now()));
    member.channel.reset();
  }
}

}  // namespace faultline::probe
