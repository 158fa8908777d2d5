// Learns the path of a flow from probes of rising TTL on the flow's very tuple. Needs no privilege. For TCP, only
// newer kernels tell who answered; on others every hop is silent.
#pragma once

#include <span>
#include <vector>

#include "live/net/secret.h"
#include "live/net/socket.h"
#include "live/probe/agent/orders.h"

namespace faultline::probe {

// `type` is SOCK_DGRAM or SOCK_STREAM. A trace that could not be finished by `deadline` has a gap.
[[nodiscard]] std::vector<Trace> trace_paths(const net::Binding& binding, int type, std::span<const Task> tasks,
                                             const net::Key& key, Time deadline);

}  // namespace faultline::probe
