// PyTorch's flight-recorder dumps, as JSON or pickle: one rank's groups, and the collectives that it had issued.
#pragma once

#include "read/jobs/file_format.h"

namespace faultline {

[[nodiscard]] FileFormat flight_recorder_format();

}  // namespace faultline
