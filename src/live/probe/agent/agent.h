// What every host does, rank 0 among them: carry out orders until told to finish.
#pragma once

#include "base/error.h"
#include "live/net/secret.h"
#include "live/net/socket.h"
#include "live/probe/agent/transport.h"

namespace faultline::probe {

// Rank 0 is heard from at least this often.
inline constexpr Duration kRollCallPeriod = 5 * kSecond;

struct Farewell {
  bool fault = false;
  bool blamed = false;
};

// Fails if rank 0 goes away or falls silent, or if the transport could not be opened.
[[nodiscard]] Result<Farewell> run_agent(const net::Address& leader, int rank, const net::Key& key,
                                         Transport& transport);

}  // namespace faultline::probe
