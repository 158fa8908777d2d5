// Small files that say which hardware is which.
#pragma once

#include "read/jobs/dialect.h"
#include "read/jobs/file_format.h"

namespace faultline {

namespace identity {
inline constexpr const char* kHostSerial = "serial.host";  // as the host itself reads it
inline constexpr const char* kSerial = "serial.managed";   // of what a BMC or switch belongs to
inline constexpr const char* kSuperPod = "super-pod.";     // "id", "size", "server", "switch"
}  // namespace identity

// hisi_logs/device_info.txt: which device writes to which folder, and whether it runs.
[[nodiscard]] FileFormat device_table_format();
// A host's dmidecode output.
[[nodiscard]] FileFormat dmidecode_format();
// A BMC's fruinfo.txt.
[[nodiscard]] FileFormat fru_format();
// The serial numbers and super-pod positions in the logs of a BMC or switch.
[[nodiscard]] DialectKind management_identity();

}  // namespace faultline
