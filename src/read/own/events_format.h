// The live detector's events.jsonl, as facts that `diagnose` weighs together with the logs.
//
// Every node's file tells of the whole job, but gives facts in the name of its own node's ranks only: what happened
// to them, and whom they wait for. Only verdicts that still stand at the end of the file's last run accuse anybody.
#pragma once

#include "read/jobs/file_format.h"

namespace faultline {

[[nodiscard]] FileFormat live_events_format();

}  // namespace faultline
