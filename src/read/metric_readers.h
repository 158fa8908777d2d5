// How the pipeline gets measurements: from files of their own, and from the lines of a job's log.
#pragma once

#include "read/jobs/dialect.h"
#include "read/jobs/file_format.h"

namespace faultline {

[[nodiscard]] FileFormat metric_format();
[[nodiscard]] DialectKind step_timers();

}  // namespace faultline
