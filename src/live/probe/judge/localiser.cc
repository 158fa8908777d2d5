#include "live/probe/judge/localiser.h"

#include <algorithm>
#include <map>
#include <set>

#include "live/probe/statistics.h"

namespace faultline::probe {
namespace {

constexpr double kSuspectShare = 0.75;
constexpr int kTestsPerMoment = 2;
constexpr int kExtraMoments = 2;  // for a suspect whose controls met noise
constexpr int kGoodTestsToClear = 2;
constexpr std::size_t kMostSuspects = 4096;
constexpr std::size_t kMostSuspectsAlone = 32;  // where each retest takes a round to itself
constexpr std::size_t kMostStrayPaths = 4;
constexpr double kSwitchShare = 0.6;
constexpr std::size_t kLeastSwitchCables = 3;

bool crosses(const Route& route, int link) { return std::ranges::find(route.links, link) != route.links.end(); }

int shared_links(const Route& one, const Route& other) {
  return static_cast<int>(std::ranges::count_if(one.links, [&](int link) { return crosses(other, link); }));
}

// The host or switch at each end that is known.
std::vector<Part> owners_of(const Network& network, int cable) {
  std::vector<Part> owners;
  for (const End* end : {&network.cables[cable].a, &network.cables[cable].b}) {
    if (end->port >= 0) owners.push_back({Part::Kind::kHost, network.ports[end->port].host});
    if (end->switch_index >= 0) owners.push_back({Part::Kind::kSwitch, end->switch_index});
  }
  return owners;
}

// Each cable of `bad_links`, each switch with most of its cables among them, and each host with all of several.
std::map<Part, std::set<int>> explanations(const Network& network, const std::set<int>& bad_links) {
  std::map<Part, std::set<int>> links_of;
  std::map<Part, std::set<int>> bad_cables;
  for (const int link : bad_links) {
    links_of[{Part::Kind::kCable, cable_of(link)}].insert(link);
    for (const Part& owner : owners_of(network, cable_of(link))) {
      links_of[owner].insert(link);
      bad_cables[owner].insert(cable_of(link));
    }
  }
  std::map<Part, std::size_t> cables;
  for (int cable = 0; cable < std::ssize(network.cables) && !bad_links.empty(); ++cable) {
    for (const Part& owner : owners_of(network, cable)) ++cables[owner];
  }
  for (const auto& [owner, bad] : bad_cables) {
    const bool whole = owner.kind == Part::Kind::kHost
                           ? bad.size() > 1 && bad.size() == cables[owner]
                           : bad.size() >= kLeastSwitchCables && bad.size() >= kSwitchShare * cables[owner];
    if (!whole) links_of.erase(owner);
  }
  return links_of;
}

}  // namespace

Localiser::Localiser(const Network& network, const Routes& routes, Metric metric, std::span<const Observation> sweep,
                     double least_delay_us)
    : network_(&network),
      routes_(&routes),
      metric_(metric),
      norms_(network, routes, metric, sweep, least_delay_us),
      suspicion_(routes.link_limit()) {
  std::ranges::copy_if(sweep, std::back_inserter(sweep_),
                       [&](const auto& one) { return norms_.grade(one).has_value(); });
  find_suspects();
}

void Localiser::find_suspects() {
  std::vector<int> paths(suspicion_.size());
  std::vector<int> off(suspicion_.size());
  std::vector<double> harm(suspicion_.size());
  for (const Observation& one : sweep_) {
    const bool good = norms_.grade(one) == Grade::kGood;
    for (const int link : (*routes_)[one.route].links) {
      ++paths[link];
      if (good) continue;
      ++off[link];
      harm[link] += excess(one);
    }
  }
  std::vector<int> links;
  for (int link = 0; link < std::ssize(paths); ++link) {
    if (off[link] == 0 || off[link] < kSuspectShare * paths[link]) continue;
    suspicion_[link] = static_cast<double>(off[link]) / paths[link];
    links.push_back(link);
  }
  std::ranges::stable_sort(links, std::greater(), [&](int link) { return harm[link] / paths[link]; });
  const bool alone = routes_->opaque && metric_ == Metric::kBandwidth;
  for (const int link : links) {
    if (suspects_.size() < (alone ? kMostSuspectsAlone : kMostSuspects)) {
      suspects_.push_back({.link = link});
    } else {
      put_off_.push_back(link);
    }
  }

  std::vector<Observation> strays;
  std::ranges::copy_if(sweep_, std::back_inserter(strays), [&](const Observation& one) {
    return norms_.grade(one) == Grade::kBad && suspicion_on(one.route, -1) == 0;
  });
  std::ranges::stable_sort(strays, std::greater(), [&](const Observation& one) { return excess(one); });
  strays.resize(std::min(strays.size(), kMostStrayPaths));
  for (const Observation& stray : strays) suspects_.push_back({.route = stray.route});
}

double Localiser::excess(const Observation& observation) const {
  return badness(metric_, *value_of(metric_, observation.reading)) -
         badness(metric_, *norms_.typical(observation.route));
}

bool Localiser::controls_hold(const Suspect& suspect) const {
  return 2 * count(suspect.controls, Grade::kGood) >= std::ssize(suspect.controls);
}

bool Localiser::is_open(const Suspect& suspect) const {
  const bool needs_more = suspect.link >= 0 && !controls_hold(suspect);
  return !suspect.cleared && suspect.moments < moments_for(*network_) + (needs_more ? kExtraMoments : 0);
}

bool Localiser::has_suspects() const {
  return std::ranges::any_of(suspects_, [&](const Suspect& suspect) { return is_open(suspect); });
}

bool Localiser::has_recovered(const Suspect& suspect) const {
  if (count(suspect.tests, Grade::kGood) >= (suspect.link < 0 ? 1 : kGoodTestsToClear)) return true;
  if (metric_ != Metric::kBandwidth || suspect.tests.empty()) return false;
  // No stream outruns its slowest link. One that is far better than the rest, and not bad, shows that they met noise.
  std::vector<double> excesses;
  for (const Observation& test : suspect.tests) excesses.push_back(excess(test));
  std::ranges::sort(excesses);
  const double usual = excesses[(excesses.size() - 1) / 2];
  return std::ranges::any_of(suspect.tests, [&](const Observation& test) {
    return norms_.grade(test) != Grade::kBad && usual - excess(test) > 2 * norms_.resolution();
  });
}

double Localiser::suspicion_on(int route, int except) const {
  double sum = 0;
  for (const int link : (*routes_)[route].links) sum += link == except ? 0 : suspicion_[link];
  return sum;
}

int Localiser::count(std::span<const Observation> observations, Grade grade) const {
  return static_cast<int>(
      std::ranges::count_if(observations, [&](const auto& one) { return norms_.grade(one) == grade; }));
}

// Clear of other suspects first, then as unlike the earlier tests as can be. -1 if there is none.
int Localiser::choose_test(const Suspect& suspect, std::span<const int> chosen, const Usable& usable) const {
  if (suspect.link < 0) return usable(suspect.route) ? suspect.route : -1;
  int best = -1;
  std::pair<double, int> best_cost;
  for (const int route : routes_->crossing(suspect.link)) {
    if (!usable(route) || !norms_.typical(route)) continue;
    std::pair cost(suspicion_on(route, suspect.link), 0);
    if (best >= 0 && cost.first > best_cost.first) continue;
    const auto weigh = [&](int earlier) {
      const int others = shared_links((*routes_)[route], (*routes_)[earlier]) - 1;
      cost.second += others + (route == earlier ? 2 : 0);
    };
    for (const Observation& test : suspect.tests) weigh(test.route);
    std::ranges::for_each(chosen, weigh);
    if (best < 0 || cost < best_cost) std::tie(best, best_cost) = std::pair(route, cost);
  }
  return best;
}

// The path most like the test that crosses no suspect. -1 if there is none.
int Localiser::choose_control(int test, const Usable& usable) const {
  int best = -1;
  int most_shared = 0;
  for (const int link : (*routes_)[test].links) {
    if (suspicion_[link] > 0) continue;
    for (const int route : routes_->crossing(link)) {
      if (route == test || suspicion_on(route, -1) > 0) continue;
      const int shared = shared_links((*routes_)[route], (*routes_)[test]);
      if (shared > most_shared && usable(route) && norms_.typical(route)) {
        std::tie(best, most_shared) = std::pair(route, shared);
      }
    }
  }
  return best;
}

void Localiser::retest(const Measure& measure, const Usable& usable) {
  std::vector<int> routes;
  std::vector<Suspect*> owners;
  const auto run_into = [&](std::vector<Observation> Suspect::* list) {
    const std::vector<Reading> readings = measure(routes);
    for (std::size_t i = 0; i < routes.size(); ++i) {
      const Observation seen{routes[i], readings[i]};
      if (norms_.grade(seen)) (owners[i]->*list).push_back(seen);
    }
  };

  for (Suspect& suspect : suspects_) {
    if (!is_open(suspect)) continue;
    ++suspect.moments;
    const std::size_t first = routes.size();
    for (int i = 0; i < (suspect.link < 0 ? 1 : kTestsPerMoment); ++i) {
      const int route = choose_test(suspect, std::span(routes).subspan(first), usable);
      if (route < 0) break;
      routes.push_back(route);
      owners.push_back(&suspect);
    }
    if (routes.size() == first) suspect.cleared = true;
  }
  run_into(&Suspect::tests);
  for (Suspect& suspect : suspects_) {
    suspect.cleared = suspect.cleared || has_recovered(suspect);
    if (suspect.cleared && suspect.link >= 0) suspicion_[suspect.link] = 0;
  }

  std::size_t kept = 0;
  for (std::size_t i = 0; i < routes.size(); ++i) {
    const int control = owners[i]->cleared ? -1 : choose_control(routes[i], usable);
    if (control < 0) continue;
    routes[kept] = control;
    owners[kept++] = owners[i];
  }
  routes.resize(kept);
  run_into(&Suspect::controls);
}

Fault Localiser::fault_from(std::span<const Suspect* const> suspects) const {
  Fault fault{.metric = metric_};
  for (const Suspect* suspect : suspects) {
    fault.moments = std::max(fault.moments, suspect->moments);
    if (suspect->link >= 0) fault.links.push_back(suspect->link);
    fault.tests.insert(fault.tests.end(), suspect->tests.begin(), suspect->tests.end());
    fault.controls.insert(fault.controls.end(), suspect->controls.begin(), suspect->controls.end());
  }
  std::vector<double> values;
  std::vector<double> typicals;
  for (const Observation& test : fault.tests) {
    values.push_back(*value_of(metric_, test.reading));
    typicals.push_back(*norms_.typical(test.route));
  }
  fault.value = median(std::move(values));
  fault.typical = median(std::move(typicals));
  fault.bad_tests = static_cast<int>(fault.tests.size()) - count(fault.tests, Grade::kGood);
  fault.good_controls = count(fault.controls, Grade::kGood);
  return fault;
}

// Takes the part that explains the most bad paths, again and again. Parts that explain the very same paths cannot be
// told apart, and make one fault.
std::vector<Fault> Localiser::lift(const std::vector<const Suspect*>& confirmed) const {
  std::map<int, const Suspect*> suspect_of;
  std::set<int> bad_links;
  std::set<int> open;
  for (const Suspect* suspect : confirmed) {
    suspect_of[suspect->link] = suspect;
    bad_links.insert(suspect->link);
    for (const Observation& test : suspect->tests) {
      if (norms_.grade(test) != Grade::kGood) open.insert(test.route);
    }
  }
  struct Option {
    Part part;
    std::set<int> links;
    std::set<int> paths;
  };
  std::vector<Option> options;
  for (auto& [part, links] : explanations(*network_, bad_links)) {
    options.push_back({part, std::move(links), {}});
    for (const int link : options.back().links) {
      for (const int route : routes_->crossing(link)) {
        if (open.contains(route)) options.back().paths.insert(route);
      }
    }
  }

  std::vector<Fault> faults;
  while (!options.empty()) {
    const Option best = *std::ranges::max_element(options, {}, [](const Option& one) { return one.paths.size(); });
    std::vector<const Suspect*> suspects;
    for (const int link : best.links) suspects.push_back(suspect_of[link]);
    faults.push_back(fault_from(suspects));
    for (Option& option : options) {
      if (option.paths == best.paths) faults.back().parts.push_back(option.part);
      std::erase_if(option.paths, [&](int route) { return best.paths.contains(route); });
    }
    std::erase_if(options, [](const Option& option) { return option.paths.empty(); });
  }
  return faults;
}

Conclusion Localiser::conclude(const Usable& usable) const {
  Conclusion conclusion{.unsettled = put_off_};
  std::vector<const Suspect*> confirmed;
  std::vector<const Suspect*> strays;
  std::set<int> bad_links;
  for (const Suspect& suspect : suspects_) {
    const auto tests = std::ranges::count_if(suspect.tests, [&](const auto& test) { return usable(test.route); });
    if (suspect.cleared || (tests == 0 && !suspect.tests.empty())) continue;
    const int moments = moments_for(*network_);
    const bool enough = tests >= (suspect.link < 0 ? moments : kTestsPerMoment * moments - 1);
    if (enough && 2 * count(suspect.tests, Grade::kBad) < std::ssize(suspect.tests)) continue;  // too slight to matter
    if (!enough || !controls_hold(suspect)) {
      if (suspect.link >= 0) conclusion.unsettled.push_back(suspect.link);
    } else if (suspect.link >= 0) {
      confirmed.push_back(&suspect);
      bad_links.insert(suspect.link);
    } else {
      strays.push_back(&suspect);
    }
  }
  conclusion.faults = lift(confirmed);
  for (const Suspect* stray : strays) conclusion.faults.push_back(fault_from(std::span(&stray, 1)));
  for (const Observation& one : sweep_) {
    const bool explained =
        std::ranges::any_of((*routes_)[one.route].links, [&](int link) { return bad_links.contains(link); });
    if (norms_.grade(one) == Grade::kBad && !explained && usable(one.route)) ++conclusion.odd_paths;
  }
  return conclusion;
}

}  // namespace faultline::probe
