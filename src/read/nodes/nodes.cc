#include "read/nodes/nodes.h"

#include "read/nodes/inventories.h"
#include "read/nodes/npu_transcript.h"
#include "read/nodes/serving.h"

namespace faultline {

std::vector<FileFormat> node_formats() {
  return {npu_transcript_format(), device_table_format(), dmidecode_format(), fru_format()};
}

std::vector<DialectKind> node_dialects() { return {management_identity(), serving()}; }

}  // namespace faultline
