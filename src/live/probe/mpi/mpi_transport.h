// Probes through the site's own MPI library, and so over whatever that uses: RDMA, mostly.
#pragma once

#include "live/probe/agent/transport.h"

namespace faultline::probe {

// Starts MPI, which ends with the transport. Once in a process.
[[nodiscard]] Result<std::unique_ptr<Transport>> make_mpi_transport(const net::Launch& launch);

}  // namespace faultline::probe
