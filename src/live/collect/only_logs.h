// A job's log folder often holds its settings, data and results too. Those stay where they are.
#pragma once

#include "live/collect/find/finder.h"

namespace faultline::collect {

// Of a folder that was only found, a file must show itself to be a log. Of one that the user named, all is kept but
// what is plainly settings or data. A file that the user named is always kept. What is dropped is listed.
void keep_only_logs(Found& found);

}  // namespace faultline::collect
