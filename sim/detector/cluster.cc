#include "sim/detector/cluster.h"

#include <algorithm>
#include <numeric>

namespace faultline::detector::sim {
namespace {

constexpr std::size_t kSocketBuffer = 256;  // datagrams, as Linux holds by default

}  // namespace

std::vector<Position> Random::pick(Position count, Position limit) {
  std::vector<Position> all(limit);
  std::iota(all.begin(), all.end(), 0);
  for (Position i = 0; i < count; ++i) std::swap(all[i], all[i + below(limit - i)]);
  all.resize(count);
  return all;
}

Team make_team(Position hosts, int ranks_per_host, std::uint64_t session) {
  std::vector<Host> all(hosts);
  int rank = 0;
  for (Position i = 0; i < hosts; ++i) {
    all[i].name = "n" + std::to_string(i);
    for (int local = 0; local < ranks_per_host; ++local) all[i].ranks.push_back(rank++);
  }
  return {std::move(all), rank, session};
}

Cluster::Cluster(const Plan& plan)
    : weather(plan.weather),
      team_(make_team(plan.hosts, plan.ranks_per_host, plan.seed)),
      random_(plan.seed),
      nodes_(plan.hosts) {
  if (plan.authenticated) key_.emplace("secret", std::to_string(plan.seed));
  for (Position host = 0; host < plan.hosts; ++host) {
    nodes_[host].zero = random_.below(kDay);
    nodes_[host].drift_ppm = random_.below(weather.drift_ppm);
    restart(host);
  }
}

void Cluster::restart(Position host) {
  Node& node = nodes_[host];
  const Duration delay = random_.below(kPeriod);
  const Settings settings{.self = host, .start = node.starts++, .key = key_ ? &*key_ : nullptr, .seed = random_.next()};
  node.detector = std::make_unique<Detector>(team_, settings, clock_of(node) + delay);
  node.backlog.clear();
  node.stalled_until = 0;
  stall(host, delay);
}

void Cluster::stall(Position host, Duration duration) {
  nodes_[host].stalled_until = std::max(nodes_[host].stalled_until, now_ + duration);
  set_timer(host, nodes_[host].stalled_until);
}

void Cluster::set_timer(Position host, Time time) {
  nodes_[host].timer = time;
  agenda_.push({time, host, kTimer});
}

void Cluster::post(Position from, Datagram& datagram) {
  ++datagrams_;
  if (on_datagram) on_datagram(datagram);
  if ((is_cut && is_cut(from, datagram.to)) || random_.chance(weather.loss)) return;
  for (int copies = random_.chance(weather.duplication) ? 2 : 1; copies > 0; --copies) {
    if (free_parcels_.empty()) {
      free_parcels_.push_back(parcels_.size());
      parcels_.emplace_back();
    }
    parcels_[free_parcels_.back()] = datagram.bytes;
    agenda_.push({now_ + weather.delay + random_.below(weather.jitter), datagram.to, free_parcels_.back()});
    free_parcels_.pop_back();
  }
}

void Cluster::step(Position host, const Input& input) {
  Node& node = nodes_[host];
  if (!node.detector) return;
  node.detector->step(clock_of(node), input, output_);
  for (Datagram& datagram : output_.datagrams) post(host, datagram);
  for (Alert& alert : output_.alerts) {
    Told news{now_, host, std::move(alert)};
    if (on_alert) {
      on_alert(news);
    } else {
      told.push_back(std::move(news));
    }
  }
  output_.datagrams.clear();
  output_.alerts.clear();
  if (node.detector->done()) {
    kill(host);
  } else if (const Time due = now_ + output_.deadline - clock_of(node); due < node.timer) {
    set_timer(host, due);
  }
}

void Cluster::deliver(Position host, std::uint32_t parcel) {
  Node& node = nodes_[host];
  if (now_ >= node.stalled_until) {
    step(host, Received{parcels_[parcel]});
  } else if (node.backlog.size() < kSocketBuffer) {
    node.backlog.push_back(parcels_[parcel]);
  }
  free_parcels_.push_back(parcel);
}

void Cluster::wake(Position host) {
  Node& node = nodes_[host];
  for (const std::string& datagram : std::exchange(node.backlog, {})) step(host, Received{datagram});
  if (rank_state && node.detector && node.detector->wants_samples(clock_of(node))) {
    std::vector<RankState> samples;
    for (const int rank : team_.host(host).ranks) {
      if (std::optional<RankState> state = rank_state(rank)) samples.push_back(std::move(*state));
    }
    step(host, Samples{samples});
  }
  node.timer = kNever;
  step(host, Timer{});
}

void Cluster::run_for(Duration duration) {
  const Time until = now_ + duration;
  while (!agenda_.empty() && agenda_.top().time <= until) {
    const Happening next = agenda_.top();
    agenda_.pop();
    now_ = next.time;
    if (next.parcel != kTimer) {
      deliver(next.host, next.parcel);
    } else if (next.time == nodes_[next.host].timer) {
      wake(next.host);
    }
  }
  now_ = until;
}

}  // namespace faultline::detector::sim
