// Waiting for descriptors until a deadline, on a clock that never steps.
#pragma once

#include <poll.h>

#include <span>

#include "base/time.h"

namespace faultline {

// Its zero means nothing.
[[nodiscard]] Time steady_now();

// One poll(), which leaves the events in `watched`. It may return early, and does after a minute.
void wait_for_any(std::span<pollfd> watched, Time deadline);

// The events that came before the deadline; 0 if none did. With an `fd` of -1 it only sleeps.
int wait_for(int fd, int events, Time deadline);

}  // namespace faultline
