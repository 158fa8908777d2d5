#include "live/probe/survey.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/hosts.h"
#include "base/sequences.h"
#include "base/strings.h"
#include "live/probe/planner.h"
#include "live/probe/trace_map.h"

namespace faultline::probe {
namespace {

// Below the ports that Linux hands out by itself.
constexpr int kFirstLabel = 20001;
constexpr int kLabels = 12000;

constexpr int kTracesPerPort = 48;
constexpr int kMostDiscoveryPasses = 4;
constexpr int kSightingsPerAddress = 6;  // with each address seen this often, one that was never seen is unlikely
constexpr int kMostSteeringPasses = 12;

using Pair = std::pair<int, int>;

// Every pair comes with its opposite.
std::vector<Pair> spread_pairs(const std::vector<int>& ports) {
  std::vector<Pair> pairs;
  for (const int offset : spread_offsets(static_cast<int>(ports.size()))) {
    for (std::size_t i = 0; i < ports.size(); ++i) pairs.emplace_back(ports[i], ports[(i + offset) % ports.size()]);
  }
  return pairs;
}

std::size_t cables_on(const Route& route) {
  std::set<int> cables;
  for (const int link : route.links) cables.insert(cable_of(link));
  return cables.size();
}

// Each way there, with its mirror image as the way back if that is known, so that it crosses the fewest cables.
Routes round_trips(const Routes& one_way) {
  std::map<Pair, std::vector<int>> by_ends;
  for (int i = 0; i < one_way.size(); ++i) by_ends[{one_way[i].flow.from, one_way[i].flow.to}].push_back(i);
  Routes trips(Traffic::kEcho);
  trips.opaque = one_way.opaque;
  for (int i = 0; i < one_way.size(); ++i) {
    std::optional<Route> best;
    for (const int back : by_ends[{one_way[i].flow.to, one_way[i].flow.from}]) {
      Route trip = one_way[i];
      trip.flow.reply_label = one_way[back].flow.label;
      trip.links.insert(trip.links.end(), one_way[back].links.begin(), one_way[back].links.end());
      std::ranges::replace(trip.links, link_into(trip.flow.from), link_out_of(trip.flow.from));
      std::ranges::replace(trip.links, link_into(trip.flow.to), link_out_of(trip.flow.to));
      sort_unique(trip.links);
      if (!best || cables_on(trip) < cables_on(*best)) best = std::move(trip);
    }
    if (best) trips.add(std::move(*best));
  }
  return trips;
}

// One route for each distinct path, whatever the labels.
class RouteBook {
 public:
  int add(Route route) {
    const auto [entry, is_new] = known_.try_emplace(route.links, routes.size());
    if (is_new) routes.add(std::move(route));
    return entry->second;
  }
  [[nodiscard]] std::optional<int> find(const Route& route) const {
    const auto found = known_.find(route.links);
    return found == known_.end() ? std::nullopt : std::optional(found->second);
  }

  Routes routes;

 private:
  std::map<std::vector<int>, int> known_;
};

class Surveyor {
 public:
  Surveyor(Network network, Prober& prober, const SurveyOptions& options)
      : prober_(prober), options_(options), next_label_(network.ports.size()) {
    survey_.network = std::move(network);
  }

  Survey run() && {
    if (!options_.trace || !plan_from_traces()) {
      if (attach() > 0) network().layout = Layout::kCabled;
      if (options_.streams) survey_.streams = network().layout == Layout::kCabled ? cabled_plan() : blind_plan();
      if (options_.echoes) plan_echoes((network().layout == Layout::kCabled ? cabled_plan() : blind_plan()).routes);
    }
    return std::move(survey_);
  }

 private:
  Network& network() { return survey_.network; }

  Flow fresh_flow(int from, int to) {
    return {from, to, static_cast<std::uint16_t>(kFirstLabel + next_label_[from]++ % kLabels)};
  }

  std::vector<Trace> trace_spread(Traffic traffic, int per_port) {
    std::vector<Flow> flows;
    for (const std::vector<int>& rail : network().rails()) {
      const std::vector<Pair> pairs = spread_pairs(rail);
      for (const auto& [from, to] : pairs) {
        const std::size_t labels = std::max<std::size_t>(1, per_port * rail.size() / pairs.size());
        for (std::size_t i = 0; i < labels; ++i) flows.push_back(fresh_flow(from, to));
      }
    }
    std::vector<Trace> traces = prober_.trace(traffic, flows);
    std::erase_if(traces, [&](const Trace& trace) { return !answers(trace.flow.from) || !answers(trace.flow.to); });
    return traces;
  }

  // Empty if no router is in the way, or if too few answer.
  std::vector<Trace> discover(Traffic traffic) {
    std::vector<Trace> traces = trace_spread(traffic, 1);
    const auto routed = std::ranges::count_if(traces, [](const Trace& trace) { return !trace.hops.empty(); });
    saw_routers_ = saw_routers_ || routed > 0;
    if (2 * std::ranges::count_if(traces, has_gap) >= routed) return {};
    for (int pass = 0; pass < kMostDiscoveryPasses; ++pass) {
      std::ranges::move(trace_spread(traffic, kTracesPerPort), std::back_inserter(traces));
      std::unordered_map<std::string_view, int> sightings;
      for (const Trace& trace : traces) {
        for (const std::string& hop : trace.hops) sightings[hop] += hop.empty() ? kSightingsPerAddress : 1;
      }
      if (std::ranges::all_of(sightings, [](const auto& entry) { return entry.second >= kSightingsPerAddress; })) break;
    }
    return traces;
  }

  bool plan_from_traces() {
    std::vector<Trace> traces;
    if (options_.echoes) traces = discover(Traffic::kEcho);
    const std::size_t echo_traces = traces.size();
    if (options_.echoes && traces.empty()) return untraceable();
    if (options_.streams) std::ranges::move(discover(Traffic::kStream), std::back_inserter(traces));
    std::optional<TraceMap> map = TraceMap::draw(network(), traces);
    if (!map) return untraceable();
    attach();

    const std::span<const Trace> all = traces;
    if (options_.echoes) plan_echoes(book_of(*map, all.first(echo_traces)).routes);
    if (!options_.streams) return true;
    if (all.size() == echo_traces) {
      survey_.streams = blind_plan();
      survey_.limits.push_back(
          {"TCP flows could not be traced, so bandwidth is judged for the hosts' ports only; --transport udp also "
           "judges it for the links between switches.",
           "无法追踪 TCP 流的路径，带宽只按主机端口判断；使用 --transport udp 可同时判断交换机之间的链路。"});
      return true;
    }
    RouteBook book = book_of(*map, all.subspan(echo_traces));
    std::vector<Round> rounds = steer(*map, book, leaf_spine_pattern(network()));
    survey_.streams = {std::move(book.routes), {}};
    survey_.streams.rounds = complete_plan(survey_.streams.routes, std::move(rounds));
    return true;
  }

  bool untraceable() {
    if (saw_routers_) {
      survey_.limits.push_back(
          {"The routers between the hosts gave no usable traces.", "主机之间的路由器未返回可用的路径追踪结果。"});
    }
    return false;
  }

  bool answers(int port) { return prober_.answers(network().ports[port].host); }

  static RouteBook book_of(TraceMap& map, std::span<const Trace> traces) {
    RouteBook book;
    // Those that arrived first: of two labels for one path, that one also has a way back that works.
    for (const bool arrived : {true, false}) {
      for (const Trace& trace : traces) {
        if (trace.arrived != arrived) continue;
        if (std::optional<Route> route = map.route_of(trace)) book.add(std::move(*route));
      }
    }
    return book;
  }

  // Tries labels until the flows of the pattern take the paths that it wants. Those that never do are left out.
  std::vector<Round> steer(TraceMap& map, RouteBook& book, const Pattern& pattern) {
    const std::size_t uplinks = network().cables.size() - network().ports.size();
    std::set<int> leaves;
    for (int port = 0; port < std::ssize(network().ports); ++port) leaves.insert(network().leaf_of(port));
    const std::size_t choices = std::max<std::size_t>(1, uplinks / leaves.size());
    std::vector<Round> rounds(pattern.size());
    for (std::size_t round = 0; round < pattern.size(); ++round) {
      for (int pass = 0; pass < kMostSteeringPasses; ++pass) {
        std::vector<Flow> flows;
        std::vector<const Route*> wishes;
        for (const Route& wish : pattern[round]) {
          if (book.find(wish) || !answers(wish.flow.from) || !answers(wish.flow.to)) continue;
          for (std::size_t i = 0; i < (wish.length > 2 ? choices : 1); ++i) {
            flows.push_back(fresh_flow(wish.flow.from, wish.flow.to));
            wishes.push_back(&wish);
          }
        }
        if (flows.empty()) break;
        const std::vector<Trace> traces = prober_.trace(Traffic::kStream, flows);
        for (std::size_t i = 0; i < traces.size(); ++i) {
          std::optional<Route> route = map.route_of(traces[i]);
          if (route && route->links == wishes[i]->links) book.add(std::move(*route));
        }
      }
      for (const Route& wish : pattern[round]) {
        if (const std::optional<int> route = book.find(wish)) rounds[round].push_back(*route);
      }
    }
    return rounds;
  }

  Plan blind_plan() {
    RouteBook book;
    std::vector<Round> rounds;
    for (std::vector<Route>& round : blind_pattern(network())) {
      rounds.emplace_back();
      for (Route& route : round) rounds.back().push_back(book.add(std::move(route)));
    }
    for (const std::vector<int>& rail : network().rails()) {
      for (const auto& [from, to] : spread_pairs(rail)) {
        book.add({.flow = {from, to}, .links = {link_out_of(from), link_into(to)}});
      }
    }
    book.routes.opaque = true;
    return {std::move(book.routes), std::move(rounds)};
  }

  // Cabling does not tell which uplink a flow takes, so a leaf's uplinks count as one link with room for one stream.
  Plan cabled_plan() {
    RouteBook book;
    const auto add = [&](const Pair& pair) {
      const auto [from, to] = pair;
      Route route{.flow = {from, to}, .links = {link_out_of(from)}};
      if (network().leaf_of(from) != network().leaf_of(to) || network().leaf_of(from) < 0) {
        route.length = 4;
        if (network().leaf_of(from) >= 0) route.links.push_back(2 * uplinks_of(network().leaf_of(from)));
        if (network().leaf_of(to) >= 0) route.links.push_back(2 * uplinks_of(network().leaf_of(to)) + 1);
      }
      route.links.push_back(link_into(to));
      book.add(std::move(route));
    };
    for (const std::vector<int>& rail : network().rails()) {
      std::map<int, std::vector<int>> by_leaf;
      for (const int port : rail) by_leaf[network().leaf_of(port)].push_back(port);
      for (const auto& [leaf, ports] : by_leaf) std::ranges::for_each(spread_pairs(ports), add);
      std::ranges::for_each(spread_pairs(rail), add);
    }
    std::vector<Round> rounds = complete_plan(book.routes, {});
    return {std::move(book.routes), std::move(rounds)};
  }

  int uplinks_of(int leaf) {
    const auto [entry, is_new] = uplinks_.try_emplace(leaf, network().cables.size());
    if (is_new) network().cables.push_back({.a = {.switch_index = leaf}, .unseen = true});
    return entry->second;
  }

  void plan_echoes(const Routes& one_way) {
    survey_.echoes.routes = round_trips(one_way);
    survey_.echoes.rounds = complete_plan(survey_.echoes.routes, {});
  }

  // Gives the number of ports that the topology knows.
  int attach() {
    if (options_.attachments.empty()) return 0;
    std::map<std::string, std::vector<const Attachment*>> by_host;
    for (const Attachment& one : options_.attachments) by_host[host_key(one.host)].push_back(&one);
    const bool several_rails = network().rails().size() > 1;
    std::map<std::string, int> leaves;
    std::vector<std::string> absent;
    for (int index = 0; index < std::ssize(network().ports); ++index) {
      const Port& port = network().ports[index];
      std::vector<const Attachment*> own = by_host[host_key(network().hosts[port.host])];
      // The only adapter of a host needs no name, unless several of its ports would all be taken for it.
      if (own.size() > 1 || several_rails) {
        std::erase_if(own, [&](const Attachment* one) {
          return one->adapter != port.interface && (port.adapter.empty() || one->adapter != port.adapter);
        });
      }
      if (own.size() != 1) {
        absent.push_back(name_of_end(network(), {.port = index}));
        continue;
      }
      End& end = network().cables[index].b;
      if (end.switch_index < 0) {
        const auto [entry, is_new] = leaves.try_emplace(own[0]->switch_name, network().switches.size());
        if (is_new) network().switches.emplace_back();
        end.switch_index = entry->second;
      }
      network().switches[end.switch_index] = own[0]->switch_name;
      end.label = own[0]->switch_port;
    }
    if (!absent.empty()) {
      survey_.limits.push_back(say("The topology does not place {} of the ports, such as {}.",
                                   "拓扑中找不到 {} 个端口，例如 {}。", absent.size(), absent[0]));
    }
    return static_cast<int>(network().ports.size() - absent.size());
  }

  Prober& prober_;
  const SurveyOptions& options_;
  std::vector<int> next_label_;
  Survey survey_;
  std::map<int, int> uplinks_;
  bool saw_routers_ = false;
};

}  // namespace

Survey survey(Network network, Prober& prober, const SurveyOptions& options) {
  return Surveyor(std::move(network), prober, options).run();
}

}  // namespace faultline::probe
