// Who is who. Each line names its writer only in part (a pid here, a rank there, a rank within a sub-group), and the
// steps below join those parts. identify() runs them in order.
#pragma once

#include "diagnose/situation/job.h"

namespace faultline::analysis {

// `facts` must outlive the job.
[[nodiscard]] Job identify(const Digest& facts);

// One process for each set of writers whose names agree.
void gather_processes(Job& job, const Digest& facts);
// Moves all that is known of `from` into `into`. The emptied process stays until drop_merged().
void merge_process(Process& into, Process& from);
void drop_merged(Job& job);
void assign_machines(Job& job);

// Fills in Job::groups and each process's memberships; again whenever processes have been merged.
void gather_groups(Job& job);
// Global ranks from the largest group, from a node's block of ranks, and by elimination.
void infer_ranks(Job& job);
// A placeholder for each rank without a log, on its machine where that can be told; then the groups' missing members.
void add_missing_ranks(Job& job);

// Learns each machine's offset from the moments at which the members of a group came out of its set-up.
void align_clocks(Job& job);

}  // namespace faultline::analysis
