// npu_info_before.txt and npu_info_after.txt: what npu-smi, hccn_tool and lspci said around a job.
#pragma once

#include "read/jobs/file_format.h"

namespace faultline {

// Adds versions, and the attributes of state_keys.h.
[[nodiscard]] FileFormat npu_transcript_format();

}  // namespace faultline
