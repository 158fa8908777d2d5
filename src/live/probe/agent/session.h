// One process's part in a probe: meet the others, answer, and on rank 0 lead.
#pragma once

#include <functional>

#include "live/net/launch.h"
#include "live/probe/agent/agent.h"
#include "live/probe/agent/crew.h"

namespace faultline::probe {

// `lead` runs on rank 0 alone, and must end by dismissing the crew. Every rank gives the same `transport_name`.
[[nodiscard]] Result<Farewell> take_part(const net::Launch& launch, Duration patience,
                                         const std::string& transport_name, Transport& transport,
                                         const std::function<Result<void>(Crew&)>& lead);

}  // namespace faultline::probe
