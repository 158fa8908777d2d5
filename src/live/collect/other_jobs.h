// Two jobs of one user can run on a node at once and share CANN's folder, whose files name no job.
#pragma once

#include "model/digest.h"

namespace faultline::collect {

// Drops the processes that shared no communicator with any that the job's launcher names, while such ones ran on
// their node, and lists them as skipped. Where the launcher names none, all stay.
void drop_other_jobs(Digest& digest);

}  // namespace faultline::collect
