// This host's network interfaces.
#pragma once

#include <string>

#include "base/error.h"
#include "live/probe/network.h"

namespace faultline::probe {

// The interface of that name, by its IPv4 address if it has one; without its port numbers.
[[nodiscard]] Result<Port> port_named(const std::string& name);
[[nodiscard]] Result<Port> port_with_address(const std::string& address);

}  // namespace faultline::probe
