// The sources that describe a node, not a job: device state, inventories, crash dumps, and inference services'
// identity.
#pragma once

#include <vector>

#include "read/jobs/dialect.h"
#include "read/jobs/file_format.h"

namespace faultline {

[[nodiscard]] std::vector<FileFormat> node_formats();
[[nodiscard]] std::vector<DialectKind> node_dialects();

}  // namespace faultline
