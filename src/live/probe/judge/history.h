// Each link's own past: its last healthy sweeps, and one pinned baseline so that slow decay cannot become normal.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "live/probe/judge/sweep.h"

namespace faultline::probe {

inline constexpr std::string_view kHistorySchema = "faultline.probe-history/1";
inline constexpr std::size_t kSweepsKept = 30;
inline constexpr std::size_t kLargestHistory = 256 << 20;

struct Sample {
  Time time = 0;  // whole seconds
  double value = 0;
};

struct Onset {
  Time since = 0;
  std::optional<Sample> last_good;  // nothing: it has been so ever since it was first measured
};

// Most links are worse than their baselines, and so alike that peers show nothing.
struct FleetChange {
  Metric metric = Metric::kBandwidth;
  double baseline = 0;
  double value = 0;
  int links = 0;
  int of_links = 0;
  Time since = 0;
  std::string software_was;  // of a port where that has changed too
  std::string software_is;
};

struct Hindsight {
  std::vector<std::optional<Onset>> onsets;  // one for each of the sweep's diagnoses
  std::vector<FleetChange> changes;
  int compared_links = 0;
  bool pinned = false;
};

struct Occasion {
  std::string transport;  // each has a history of its own
  Time time = 0;
  bool accept = false;  // pin this sweep as the baseline; without it, a link's first healthy sweep is pinned
  double least_delay_us = 0;
};

class History {
 public:
  [[nodiscard]] static Result<History> parse(std::string_view text);
  [[nodiscard]] std::string dump() const;

  // Judges the sweep against the past, and adds to the past whatever was not flagged.
  Hindsight update(const Survey& survey, const Sweep& sweep, const Occasion& occasion);

  struct Record {
    std::optional<Sample> baseline;
    std::vector<Sample> recent;  // oldest first
    std::optional<Onset> bad;
  };

 private:
  void update_metric(const Survey& survey, const Sweep& sweep, const Measured& measured, const Occasion& occasion,
                     Hindsight& hindsight);

  std::map<std::string, Record> records_;
  std::map<std::string, std::string> software_;  // of each port, at its baseline
};

// A file that is not there is an empty history. One that is damaged is an error, and is left as it is.
[[nodiscard]] Result<History> load_history(const std::string& path);

// Loads, updates and replaces the file, under a lock, so that sweeps that end together lose nothing.
[[nodiscard]] Result<Hindsight> update_history(const std::string& path, const Survey& survey, const Sweep& sweep,
                                               const Occasion& occasion);

}  // namespace faultline::probe
