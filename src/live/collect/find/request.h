// What a node is asked to collect.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "live/collect/find/log_files.h"
#include "live/collect/find/slurm.h"

namespace faultline::collect {

enum class Part {
  kAlone,   // nobody gathers: it takes all that is not plainly another node's
  kMember,  // one of many: it leaves shared storage to one reader
  kReader,  // that reader: it takes only `places`, for all nodes
};
constexpr auto names_of(Part) { return std::array{"alone", "member", "reader"}; }

struct Request {
  Part part = Part::kAlone;
  std::string job_id;  // Slurm's
  JobScope scope;
  Places places;  // beside those that a node finds by itself
  Duration time_limit = 2 * kMinute;

  std::set<std::string> gatherers_places;                   // identity_of() the fixed part of each that it sees
  std::map<std::string, std::vector<std::string>> aliases;  // by node: its other names, and its addresses
  std::set<std::string> taken;                              // paths that their own nodes have read
  std::vector<std::string> rule_files;                      // the text of each
};

// Sets the job's id, time, user and places.
void limit_to_job(Request& request, const SlurmJob& job);

}  // namespace faultline::collect
