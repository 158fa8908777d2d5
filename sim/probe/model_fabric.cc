#include "sim/probe/model_fabric.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "live/net/wire.h"

namespace faultline::probe {
namespace {

constexpr double kRoundSeconds = 0.32;
constexpr double kHostDelayUs = 20;
constexpr double kLinkDelayUs = 1;
constexpr double kJitterUs = 10;

}  // namespace

ModelFabric::ModelFabric(const Shape& shape, const Noise& noise, std::uint64_t seed)
    : hash_seed(seed), shape_(shape), noise_(noise), random_(seed), host_bursts_(hosts()), leaf_bursts_(shape.leaves) {}

Network ModelFabric::network() const {
  std::vector<std::string> names;
  std::vector<Port> ports;
  for (int host = 0; host < hosts(); ++host) names.push_back(fmt::format("h{}", host));
  for (int port = 0; port < shape_.rails * hosts(); ++port) {
    ports.push_back(
        {.host = port % hosts(), .rail = port / hosts(), .interface = fmt::format("eth{}", port / hosts())});
  }
  return make_network(std::move(names), std::move(ports));
}

std::vector<Attachment> ModelFabric::attachments() const {
  std::vector<Attachment> all;
  for (int port = 0; port < shape_.rails * hosts(); ++port) {
    all.push_back({fmt::format("h{}.cluster", port % hosts()), fmt::format("eth{}", port / hosts()),
                   fmt::format("leaf{}", port / shape_.hosts_per_leaf),
                   std::to_string(1 + port % shape_.hosts_per_leaf)});
  }
  return all;
}

int ModelFabric::uplink(int leaf, int spine, int rail) const {
  return shape_.rails * hosts() + (rail * shape_.leaves + leaf) * shape_.spines + spine;
}

std::string ModelFabric::address_entered_by(int link) const {
  const int fabric_cable = cable_of(link) - shape_.rails * hosts();
  if (shape_.routers == Routers::kSharedGateway && fabric_cable < 0) return "gateway";
  if (shape_.routers != Routers::kOneAddress) return fmt::format("p{}", link);
  if (fabric_cable < 0) return fmt::format("l{}", cable_of(link) / shape_.hosts_per_leaf);
  const int leaf = fabric_cable / shape_.spines;
  return link % 2 == 1 ? fmt::format("l{}", leaf)
                       : fmt::format("s{}", leaf / shape_.leaves * shape_.spines + fabric_cable % shape_.spines);
}

std::optional<int> ModelFabric::cable_at(const Place& place) const {
  std::map<char, int> switches;
  for (const LinkEnd& end : place.ends) {
    if (!end.node.empty()) return host_cable(*to_int(after(end.node, "h")), *to_int(after(end.port, "eth")));
    if (end.port.starts_with('p')) return cable_of(*to_int(after(end.port, "p")));
    switches[end.switch_name[0]] = to_int(end.switch_name.substr(1)).value_or(0);
  }
  if (!switches.contains('l') || !switches.contains('s')) return std::nullopt;
  return uplink(switches['l'], switches['s'] % shape_.spines);
}

std::vector<int> ModelFabric::path(Traffic traffic, int from, int to, std::uint64_t label) const {
  if (leaf_of(from) == leaf_of(to)) return {link_out_of(from), link_into(to)};
  std::uint64_t hash = hash_seed + (now_ >= rehash_at ? 2 : 0);
  for (const std::uint64_t field :
       {static_cast<std::uint64_t>(traffic), std::uint64_t(from), std::uint64_t(to), label}) {
    hash = net::mix(hash) ^ field;
  }
  const int spine = static_cast<int>(net::mix(hash) % shape_.spines);
  const int rail = from / hosts();
  return {link_out_of(from), 2 * uplink(leaf_of(from), spine, rail), 2 * uplink(leaf_of(to), spine, rail) + 1,
          link_into(to)};
}

Harm ModelFabric::harm_of(int link) const {
  const auto found = harms.find(link);
  return found == harms.end() || now_ >= heal_at ? Harm{} : found->second;
}

bool ModelFabric::answers(int host) const {
  const auto death = deaths.find(host);
  return death == deaths.end() || now_ < death->second;
}

double ModelFabric::uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

double ModelFabric::burst_slowdown(Burst& burst, double share) {
  if (share <= 0) return 0;
  while (burst.until <= now_) {
    const bool on = burst.started ? burst.slowdown == 0 : uniform(0, 1) < share;
    burst.started = true;
    burst.slowdown = on ? uniform(0.2, 0.7) : 0;
    burst.until += std::exponential_distribution(1.0)(random_) * noise_.burst_seconds * (on ? 1 : (1 - share) / share);
  }
  return burst.slowdown;
}

std::vector<Trace> ModelFabric::trace(Traffic traffic, std::span<const Flow> flows) {
  std::vector<Trace> traces;
  for (const Flow& flow : flows) {
    Trace& trace = traces.emplace_back(Trace{.flow = flow, .arrived = true});
    for (const int link : path(traffic, flow.from, flow.to, flow.label)) {
      trace.arrived = harm_of(link).loss < 1;
      if (!trace.arrived) break;
      if (link != link_into(flow.to) && shape_.routers != Routers::kNone)
        trace.hops.push_back(address_entered_by(link));
    }
  }
  return traces;
}

Reading ModelFabric::stream(const Flow& flow, const std::vector<int>& links, const std::vector<int>& load) {
  double share = 1;
  for (const int link : links) {
    const Harm harm = harm_of(link);
    share = std::min(share, harm.loss < 1 ? (1 - harm.slowdown) / load[link] : 0);
  }
  collisions += std::ranges::any_of(links, [&](int link) { return load[link] > 1; }) ? 1 : 0;
  Reading reading{.made = true};
  for (const auto& [port, strain] : {std::pair(flow.from, &reading.sender), std::pair(flow.to, &reading.receiver)}) {
    share = std::min(share, 1 - burst_slowdown(host_bursts_[port % hosts()], noise_.bursting_hosts));
    share = std::min(share, 1 - burst_slowdown(leaf_bursts_[leaf_of(port)], noise_.bursting_leaves));
    if (!busy_hosts.contains(port % hosts())) continue;
    share = std::min(share, 0.5);
    *strain = {.busy = 1, .waiting = 0.5};
  }
  if (const auto pair = slow_pairs.find({flow.from, flow.to}); pair != slow_pairs.end()) share *= 1 - pair->second;
  if (uniform(0, 1) < noise_.odd_streams) share *= 1 - uniform(0.2, 0.7);
  reading.bits_per_second = kLinkRate * share * std::exp(noise_.sigma * std::normal_distribution()(random_));
  return reading;
}

Reading ModelFabric::echo(const Flow& flow) {
  std::vector<int> links = path(Traffic::kEcho, flow.from, flow.to, flow.label != 0 ? flow.label : random_());
  for (const int link :
       path(Traffic::kEcho, flow.to, flow.from, flow.reply_label != 0 ? flow.reply_label : random_())) {
    links.push_back(link);
  }
  Reading reading{.made = true,
                  .latency_us = kHostDelayUs * uniform(0.9, 1.1),
                  .jitter_us = kJitterUs * uniform(0.5, 2),
                  .sent = kEchoesPerFlow};
  double passes = 1;
  for (const int link : links) {
    const Harm harm = harm_of(link);
    passes *= 1 - harm.loss;
    reading.latency_us += kLinkDelayUs + harm.delay_us;
    reading.jitter_us += harm.jitter_us;
  }
  reading.lost = std::binomial_distribution(kEchoesPerFlow, 1 - passes)(random_);
  return reading;
}

std::vector<Reading> ModelFabric::measure(Traffic traffic, std::span<const Flow> flows) {
  std::vector<Reading> readings;
  if (traffic == Traffic::kEcho) {
    for (const Flow& flow : flows) readings.push_back(echo(flow));
  } else {
    std::vector<std::vector<int>> paths;
    std::vector<int> load(2 * static_cast<std::size_t>(cables()));
    for (const Flow& flow : flows) {
      paths.push_back(path(traffic, flow.from, flow.to, flow.label != 0 ? flow.label : random_()));
      for (const int link : paths.back()) ++load[link];
    }
    for (std::size_t i = 0; i < flows.size(); ++i) readings.push_back(stream(flows[i], paths[i], load));
  }
  for (std::size_t i = 0; i < flows.size(); ++i) {
    // What the living end of such a flow sees: nothing comes back.
    if (!answers(flows[i].to % hosts()))
      readings[i] = {.made = true, .sent = readings[i].sent, .lost = readings[i].sent};
    if (!answers(flows[i].from % hosts())) readings[i] = {};
  }
  now_ += kRoundSeconds;
  return readings;
}

std::optional<LogGp> ModelFabric::fit(const Flow& flow) {
  const Reading reading = measure(Traffic::kStream, std::span(&flow, 1))[0];
  if (reading.bits_per_second <= 0) return std::nullopt;
  return LogGp{.latency = kHostDelayUs / 2e6,
               .overhead = reading.sender.busy > 0 ? 4e-6 : 1e-6,
               .gap = 1e-6,
               .gap_per_byte = 8 / reading.bits_per_second};
}

}  // namespace faultline::probe
