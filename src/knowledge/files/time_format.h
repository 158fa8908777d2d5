// The time formats of a site's own logs: %Y %y %m %b %d %H %M %S as in strftime, %f for a fraction, %s for Unix
// seconds.
#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace faultline {

// The first field of `format` that is none of those; empty if all are.
[[nodiscard]] std::string_view unknown_time_field(std::string_view format);

// The first time in that format near the start of `line`.
[[nodiscard]] std::optional<Time> find_time(std::string_view line, std::string_view format);

}  // namespace faultline
