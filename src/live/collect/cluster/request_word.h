// How a request travels to a node.
#pragma once

#include <string>
#include <string_view>

#include "live/collect/find/request.h"

namespace faultline::collect {

// As one word of letters, digits, '-' and '_', which no shell changes.
[[nodiscard]] std::string encode_request(const Request& request);
[[nodiscard]] Result<Request> decode_request(std::string_view word);

}  // namespace faultline::collect
