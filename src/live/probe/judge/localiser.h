// From bad paths to the parts that made them bad, for one metric.
//
// A link is suspected when three in four of its paths are off. It is then retested at several moments on paths that
// avoid the other suspects, each beside a control that avoids it too. What stays bad while its controls are good is
// lifted to the fewest parts that explain it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "live/probe/judge/norms.h"
#include "live/probe/network.h"

namespace faultline::probe {

// The more links there are, the likelier that noise on one of them outlasts the retests.
[[nodiscard]] inline int moments_for(const Network& network) { return network.cables.size() < 1000 ? 3 : 4; }

struct Part {
  enum class Kind { kCable, kSwitch, kHost };
  Kind kind = Kind::kCable;
  int index = 0;

  auto operator<=>(const Part&) const = default;
};

struct Fault {
  Metric metric = Metric::kBandwidth;
  std::vector<Part> parts;  // several if the probes cannot tell them apart; none for a path that nothing explains
  std::vector<int> links;   // the directions that were confirmed
  double value = 0;
  double typical = 0;
  std::vector<Observation> tests;
  std::vector<Observation> controls;
  int bad_tests = 0;
  int good_controls = 0;
  int moments = 0;
};

struct Conclusion {
  std::vector<Fault> faults;
  std::vector<int>
      unsettled;      // suspected links that were not cleared: their controls were bad too, or there were too many
  int odd_paths = 0;  // bad in the sweep, and on no faulty link
};

class Localiser {
 public:
  // Runs the routes, and gives one reading for each.
  using Measure = std::function<std::vector<Reading>(std::span<const int> routes)>;
  using Usable = std::function<bool(int route)>;

  // `network` and `routes` must outlive this.
  Localiser(const Network& network, const Routes& routes, Metric metric, std::span<const Observation> sweep,
            double least_delay_us);

  [[nodiscard]] const Norms& norms() const { return norms_; }
  [[nodiscard]] bool has_suspects() const;
  // One moment's retests. Call it again, some seconds later, for as long as there are suspects.
  void retest(const Measure& measure, const Usable& usable);
  // Paths that are no longer usable, because a host at one end is gone, are left out.
  [[nodiscard]] Conclusion conclude(const Usable& usable) const;

 private:
  struct Suspect {
    int link = -1;
    int route = -1;  // in place of a link: a bad path that crosses no suspect
    std::vector<Observation> tests;
    std::vector<Observation> controls;
    int moments = 0;
    bool cleared = false;
  };

  void find_suspects();
  [[nodiscard]] double excess(const Observation& observation) const;
  [[nodiscard]] bool is_open(const Suspect& suspect) const;
  [[nodiscard]] bool has_recovered(const Suspect& suspect) const;
  [[nodiscard]] bool controls_hold(const Suspect& suspect) const;
  [[nodiscard]] double suspicion_on(int route, int except) const;
  [[nodiscard]] int choose_test(const Suspect& suspect, std::span<const int> chosen, const Usable& usable) const;
  [[nodiscard]] int choose_control(int test, const Usable& usable) const;
  [[nodiscard]] int count(std::span<const Observation> observations, Grade grade) const;
  [[nodiscard]] Fault fault_from(std::span<const Suspect* const> suspects) const;
  [[nodiscard]] std::vector<Fault> lift(const std::vector<const Suspect*>& confirmed) const;

  const Network* network_;
  const Routes* routes_;
  Metric metric_;
  Norms norms_;
  std::vector<Observation> sweep_;
  std::vector<double> suspicion_;  // by link: the share of its paths that are off, while it is a suspect
  std::vector<Suspect> suspects_;
  std::vector<int> put_off_;  // suspects beyond the most that are retested
};

}  // namespace faultline::probe
