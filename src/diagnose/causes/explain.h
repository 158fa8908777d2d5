// From fault events to findings, and to the chain behind a failure. Pure functions, n log n in the events.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "knowledge/knowledge.h"
#include "model/event.h"
#include "model/report.h"

namespace faultline {

struct Occurrence {
  const Event* event = nullptr;      // those that clear a fault too
  const Meaning* meaning = nullptr;  // not filled in; null for an error that no rule knows
  Place place;               // node always; rank, physical device and pid where known. Bus ids stay in the captures
  std::optional<Time> time;  // on the node's own clock, with the year resolved; none for a stamp of uptime
  bool in_job = false;       // a process of the judged job wrote it
};

// On the node's own clock.
struct NodeSpan {
  std::optional<Time> job_began;
  std::optional<Time> job_stopped;  // when work really stopped, which a timeout reports much later
  std::optional<Time> logs_end;     // the job's last line
};

// Which device of a node sits at a PCI address.
struct BusAddress {
  std::string node;
  int device = 0;
  std::string bus_id;  // in any usual spelling: "0000:3B:00.0", "3b:00", "3b000"
};

struct Focus {
  bool has_job = false;
  bool failed = true;  // false for a job that finished or still runs: it then has no root
  // Empty if the job's logs blame nobody: a root is then looked for on all of the job's nodes.
  std::vector<Place> culprits;
  const Event* own_fault = nullptr;       // what the culprit itself logged, if anything
  std::map<std::string, NodeSpan> nodes;  // the job's nodes
  std::vector<BusAddress> buses;
  const Knowledge* knowledge = nullptr;  // with it, a chain holds although one of its steps left no line
};

// How the root is tied to the failure.
enum class Tie {
  kNone,
  kCircumstantial,  // a fault that can stop a job, on the culprit's node, but by nothing more, or at no known time
  kCoincident,      // it struck the culprit's own process or device, or all of its node, when the job stopped
  kChained,         // rules, place and time lead from it to the culprit's own fault, or it is that fault
};

struct Explanation {
  // The root's first, then other causes, symptoms, cleared faults and harmless lines. Like events are one finding.
  std::vector<Finding> findings;
  // The occurrence that is the deepest cause of the failure or, with no job, the worst fault that was not cleared.
  std::optional<std::size_t> root;
  std::vector<ChainStep> chain;           // from the root to the last symptom
  Tie tie = Tie::kNone;                   // kNone with no job
  std::vector<const Event*> outside_job;  // that came before the job began, or after it ended
  // The most that a verdict which rests on the root may claim, given the tie and whether its rule is confirmed.
  Confidence confidence = Confidence::kLow;
};

[[nodiscard]] Explanation explain_faults(std::span<const Occurrence> occurrences, const Focus& focus);

}  // namespace faultline
