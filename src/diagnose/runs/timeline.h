// Which facts belong to a run of a job, and in which year their stamps lie.
#pragma once

#include "model/digest.h"

namespace faultline::analysis {

// Puts stamps without a year into the year of the job's other stamps. With none, they stay comparable to each other.
void resolve_years(Digest& digest);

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
