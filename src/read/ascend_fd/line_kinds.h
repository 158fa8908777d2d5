// Which of the vendor's logs and reports a line is from. ascend-fd's codes depend on that, and our own facts do not.
#pragma once

#include "model/place.h"

namespace faultline::ascend_fd {

enum class LineKind { kOther, kClusterException, kTransportSetUp, kDeviceWait, kOfHccl };

[[nodiscard]] LineKind kind_of(const Quote& line);
[[nodiscard]] bool is_in_plog(const Quote& line);
[[nodiscard]] bool is_cann_error(const Quote& line);

}  // namespace faultline::ascend_fd
