// The TCP side of a port: timed streams, and the exchanges of a LogGP fit.
#pragma once

#include <optional>

#include "live/net/secret.h"
#include "live/net/socket.h"
#include "live/probe/agent/orders.h"

namespace faultline::probe {

[[nodiscard]] Reading send_stream(const net::Binding& binding, const Task& task, const net::Key& key);
[[nodiscard]] std::optional<LogGp> fit_over_tcp(const net::Binding& binding, const Task& task, const net::Key& key);

// The other end of either. A connection that does not open with the job's tag is closed without a byte in answer.
void serve_connection(int socket, const net::Key& key);

}  // namespace faultline::probe
