// One sign that a link is unwell.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "model/fabric/survey.h"

namespace faultline::fabric {

// How surely it is happening now. Worst first.
enum class Tense : std::uint8_t {
  kGrowing,  // a counter moved between two readings
  kPresent,  // a state: a low rate, a high error rate
  kHistory,  // a lifetime total
  kOver,     // a total that stood still between two snapshots
};
constexpr auto names_of(Tense) { return std::array{"growing", "present", "history", "over"}; }

enum class Ailment : std::uint8_t { kSignal, kFlapping, kRate, kInactive, kCongestion };

// A link at which waiting ends when it is followed downstream.
struct Bottleneck {
  PortId port = kNone;  // the one that waits to send
  Tense tense = Tense::kHistory;
  std::uint64_t wait = 0;
  std::uint64_t packets = 0;     // 0 if unknown
  std::vector<PortId> upstream;  // ports that wait because of it
};

struct CountSign {
  Counter counter;
  std::uint64_t total = 0;
  std::uint64_t growth = 0;
  bool since_earlier = false;  // the growth is since the snapshot before, not within ibdiagnet's pause
  bool full = false;
  bool at_both_ends = false;
};
struct ErrorRateSign {
  double ErrorRates::* which;
  double limit = 0;
  double rate = 0;
};
struct RateSign {
  Rate rate;
  Rate expected;          // unknown if the link is merely on one lane
  bool of_peers = false;  // and not what both ends support
};
struct InactiveSign {};
// A string is a remark of ibdiagnet's.
using Sign = std::variant<CountSign, ErrorRateSign, RateSign, InactiveSign, Bottleneck, std::string>;

// Too common to be listed link by link.
struct CommonSign {
  Sign sign;
  std::size_t count = 0;
};

struct Symptom {
  PortId port = kNone;
  Ailment ailment = Ailment::kSignal;
  Tense tense = Tense::kHistory;
  double weight = 0;  // about the order of magnitude of the harm; the weights of a link add up
  Sign sign;
  Origin origin;
  bool supporting = false;  // worth telling of a link that is suspect anyway, and no more
};

struct Symptoms {
  std::vector<Symptom> all;
  std::vector<CommonSign> common;
};

// Width or speed below what both ends support or their peers run, and links that never became active.
void check_rates(const Topology& topology, Symptoms& symptoms);
// Errors, error rates and flapping.
void check_errors(const Survey& survey, Symptoms& symptoms);

// Worst first. Those that are growing, or that end at an adapter, are added to `symptoms` too: a lifetime of waiting
// between switches shows only that the fabric is oversubscribed.
[[nodiscard]] std::vector<Bottleneck> check_congestion(const Survey& survey, Symptoms& symptoms);

// What most ports stay below, from the values of them all; `zeros` more were 0. It is 0 if there are too few to tell.
[[nodiscard]] double common_level(std::vector<double> values, std::size_t zeros = 0);
// A value must be this many times the common level to stand out.
inline constexpr double kStandsOut = 10;

}  // namespace faultline::fabric
