// The input of `diag`: PARENT/NODE/, or for a super-pod PARENT/{host,bmc,lcne}/NAME/.
#pragma once

#include <string>

#include "base/json.h"
#include "read/read_inputs.h"

namespace faultline::ascend_fd {

struct JobFolders {
  Digest digest;
  std::vector<std::string> hosts;  // the folders under host/, if the layout is a super-pod's
};

[[nodiscard]] bool has_super_pod_layout(const std::string& parent);

// A folder may hold what either program parsed, or raw logs. Its name becomes the node's, whatever it looks like.
[[nodiscard]] Result<JobFolders> read_job_folders(const std::string& parent, const Knowledge& knowledge);

// The content of topo_info.json.
[[nodiscard]] Json topology_of(const std::vector<std::string>& hosts, const Report& report);

}  // namespace faultline::ascend_fd
