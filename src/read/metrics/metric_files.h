// Every kind of file of measurements, as one FileFormat.
#pragma once

#include "model/digest.h"
#include "read/bytes/document.h"

namespace faultline {

[[nodiscard]] bool is_metric_file(const Document& document);

// Adds its series. What was read before an error is kept.
Result<void> read_metric_file(Document& document, Digest& digest);

}  // namespace faultline
