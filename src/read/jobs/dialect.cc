#include "read/jobs/dialect.h"

namespace faultline {

std::vector<DialectKind> job_dialects() {
  return {torchrun(),     other_launchers(), exit_reports(),   named_peers(), hccl_identity(),
          hccl_setup(),   hccl_tasks(),      hccl_heartbeat(), nccl(),        nccl_ras(),
          torch_groups(), plain_waits(),     job_progress(),   finishes()};
}

}  // namespace faultline
