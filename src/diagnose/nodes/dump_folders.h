// What the folder of a crash dump tells about the lines in it, which have no time or device of their own.
#pragma once

#include "model/digest.h"

namespace faultline {

// Dates the events of hisi_logs/device-N/STAMP/ and crash/ADDRESS-STAMP/, and gives those of hisi_logs the physical
// device that device_info.txt names for their folder.
void apply_dump_folders(Digest& digest);

}  // namespace faultline
