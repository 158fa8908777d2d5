#include "read/ascend_fd/line_kinds.h"

#include "base/strings.h"

namespace faultline::ascend_fd {

LineKind kind_of(const Quote& line) {
  if (contains(line.text, "Cluster Exception Location")) return LineKind::kClusterException;
  if (contains(line.text, "Transport init error") && contains(line.text, "remoteIpAddr"))
    return LineKind::kTransportSetUp;
  if (base_name(line.file).starts_with("device-") || contains(line.text, "aicpu_notify_wait"))
    return LineKind::kDeviceWait;
  return is_in_plog(line) && contains(line.text, "] HCCL(") ? LineKind::kOfHccl : LineKind::kOther;
}

bool is_in_plog(const Quote& line) { return base_name(line.file).starts_with("plog-"); }

bool is_cann_error(const Quote& line) { return line.time && line.text.starts_with("[ERROR]"); }

}  // namespace faultline::ascend_fd
