// Which facts belong to a run of a job, and when their lines were written.
#pragma once

#include "model/digest.h"

namespace faultline::analysis {

// The processes of one attempt start within this time of each other.
inline constexpr Duration kStartUp = 2 * kMinute;
// Further apart than any two clocks of one cluster, time zones included.
inline constexpr Duration kSameRunWithin = 26 * kHour;

// Puts the stamps of each machine on one clock: that of the last lines of its job. Stamps without a year get the year
// of the job's others, those with a zone move to the job's zone, and those that the order of a file contradicts move
// by whole half hours. Quote::shift says by how much.
void settle_times(Digest& digest);

// Calls `visit(member pointer)` for each list of facts that can belong to one run of a job.
template <typename Visit>
void for_each_job_list(Visit&& visit) {
  visit(&Digest::members);
  visit(&Digest::waits);
  visit(&Digest::progress);
  visit(&Digest::accusations);
  visit(&Digest::events);
  visit(&Digest::lives);
  visit(&Digest::attributes);
}

// A node's own logs and versions outlast its jobs, so they belong to no run.
template <typename Fact>
[[nodiscard]] bool belongs_to_job(const Fact& /*fact*/) {
  return true;
}
[[nodiscard]] bool belongs_to_job(const Event& event);
[[nodiscard]] bool belongs_to_job(const Attribute& attribute);

}  // namespace faultline::analysis
