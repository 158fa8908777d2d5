// Rank 0's view of the job: one authenticated connection to each host, through which it runs the rounds. A host that
// misses a deadline is dropped, and the rest go on.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "live/net/channel.h"
#include "live/net/roster.h"
#include "live/probe/agent/orders.h"
#include "live/probe/attendance.h"

namespace faultline::probe {

class Crew final : public Prober {
 public:
  // Waits for the roster's ranks to connect to `listener`, and has them open their ports. Of several ranks on a node
  // only the first probes, unless the whole job is on one node.
  Crew(const Descriptor& listener, const net::Roster& roster, const net::Key& key);

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] Attendance attendance() const;
  // Lets wait_until() return early.
  void interrupt_when(std::function<bool()> stopped) { stopped_ = std::move(stopped); }
  void dismiss(bool fault, const std::set<std::string>& blamed_nodes);

  std::vector<Trace> trace(Traffic traffic, std::span<const Flow> flows) override;
  std::vector<Reading> measure(Traffic traffic, std::span<const Flow> flows) override;
  std::optional<LogGp> fit(const Flow& flow) override;
  [[nodiscard]] double now() const override;
  void wait_until(double time) override;
  [[nodiscard]] bool answers(int host) const override;

 private:
  struct Member {
    int rank = 0;
    std::string node;
    std::optional<net::Channel> channel;
    Text trouble;  // why it does not take part; empty while it does
  };

  void admit(const Descriptor& listener, const net::Key& key);
  void open_ports();
  // By member. One that gives no answer in time is dropped.
  std::map<int, Answer> exchange(std::map<int, Order> orders, bool with_roll_call = false);
  // The answer of each flow's sender, and the flow's position in it.
  using Collect = std::function<void(std::size_t flow, Answer& answer, std::size_t position)>;
  void run_flows(Order::Kind kind, Traffic traffic, std::span<const Flow> flows, const Collect& collect);
  void drop(Member& member, Text why);

  std::vector<Member> members_;  // the hosts of `network_` first
  std::vector<int> absent_;
  Network network_;
  Time last_roll_call_ = 0;
  std::function<bool()> stopped_;
};

}  // namespace faultline::probe
