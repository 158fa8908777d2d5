// Ranks that the others wait for, and that logged no fault. Victims that their launcher ended look just the same, so
// most of the work is to tell those apart.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "diagnose/situation/situation.h"

namespace faultline::analysis {

struct Suspects {
  std::vector<ProcessId> ids;   // ascending, and never empty
  bool has_proof = false;       // something speaks against them besides their silence
  bool by_hints = false;        // they were picked from ranks that were all stopped; several means that none stood out
  bool any_missing = false;     // waits also end at ranks without logs
  bool unowned_waits = false;   // some timeouts are of no known rank, and may be theirs
  bool only_lost_peers = true;  // nobody timed out: the others saw a peer go
  Moments reports;              // of the waits that were given up
  std::map<ProcessId, const Claim*> stuck;
  std::map<ProcessId, const Claim*> lost;
};

[[nodiscard]] std::optional<Suspects> find_suspects(const Situation& s);

}  // namespace faultline::analysis
