// detector-soak [SECONDS]: counts false confirmations for that much processor time (default 600), among 64 simulated
// hosts with 1% loss. Every 10 s or so one host's monitor stalls for up to 3 s, and two others go deaf for as long.
// A stalled monitor is really silent, so confirming it during its stall, or up to a second later, is counted apart.
#include <fmt/core.h>

#include <ctime>
#include <set>

#include "base/strings.h"
#include "sim/detector/cluster.h"

int main(int argc, char** argv) {
  using namespace faultline;
  using namespace faultline::detector;
  constexpr Position kHosts = 64;
  constexpr Duration kLongestTrouble = 3 * kSecond;
  const double budget = argc > 1 ? to_double(argv[1]).value_or(0) : 600;
  const auto used = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
  double host_hours = 0;
  std::int64_t stalls = 0;
  std::int64_t of_silent = 0;
  std::int64_t false_losses = 0;
  std::int64_t false_confirmations = 0;

  for (std::uint64_t seed = 1; used() < budget; ++seed) {
    sim::Random random(seed);
    sim::Cluster cluster(
        {.hosts = kHosts,
         .seed = seed,
         .weather = {.jitter = 2 * kMillisecond, .loss = 0.01, .duplication = 0.001, .drift_ppm = 200}});
    std::vector<Time> silent_until(kHosts, kLongAgo);
    std::set<std::uint64_t> seen;
    cluster.on_alert = [&](const sim::Told& told) {
      const bool is_confirmation = told.alert.state == State::kConfirmed;
      if (!is_confirmation && told.alert.state != State::kLost) return;
      const Record record = cluster.detector(told.observer).view().record(told.alert.host);
      if (!seen.insert(record.with(is_confirmation ? Standing::kConfirmed : Standing::kLost).hash()).second) return;
      if (told.time <= silent_until[record.host] + kSecond) {
        of_silent += is_confirmation ? 1 : 0;
      } else {
        ++(is_confirmation ? false_confirmations : false_losses);
        fmt::print("seed {}: host {} falsely {} at {} us\n", seed, record.host, name_of(told.alert.state), told.time);
      }
    };
    while (cluster.now() < kHour && used() < budget) {
      cluster.run_for(random.below(17 * kSecond));
      // The three watch the same host, which is as bad as it gets for that one.
      const std::vector<Position> observers = cluster.detector(0).view().torus(random.below(kHosts));
      const std::vector<Position> order = random.pick(3, observers.size());
      const Duration stall = random.below(kLongestTrouble);
      cluster.stall(observers[order[0]], stall);
      silent_until[observers[order[0]]] = std::max(silent_until[observers[order[0]]], cluster.now() + stall);
      ++stalls;
      cluster.is_cut = [&](Position /*from*/, Position to) {
        return to == observers[order[1]] || to == observers[order[2]];
      };
      cluster.run_for(random.below(kLongestTrouble));
      cluster.is_cut = nullptr;
    }
    host_hours += static_cast<double>(cluster.now()) / kHour * kHosts;
  }
  fmt::print(
      "{:.0f} host-hours in {:.0f} s of processor time, with {} stalls: {} false confirmations, {} false provisional "
      "losses; {} stalled monitors were confirmed while silent\n",
      host_hours, used(), stalls, false_confirmations, false_losses, of_silent);
  return false_confirmations == 0 ? 0 : 1;
}
