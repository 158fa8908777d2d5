// PyTorch's flight-recorder dumps, as JSON or pickle: one rank's groups, and the collectives that it had issued.
#pragma once

#include "read/jobs/file_format.h"

namespace faultline {

inline constexpr std::string_view kFlightRecorderDump = "flight-recorder dump";

// Its facts have no rank until settle_ranks() has seen all the dumps.
[[nodiscard]] FileFormat flight_recorder_format();

}  // namespace faultline
