// Tells errors that no rule knows from other text, by their general shape.
#pragma once

#include "read/lines/log_line.h"

namespace faultline {

// Among a log's last lines, more passes for an error than elsewhere.
[[nodiscard]] bool looks_like_error(const LogLine& line);

// Whether the words of an error say that its process ends here.
[[nodiscard]] bool sounds_fatal(const LogLine& line);

// Whether the writer says that it will try again, or go on without what failed.
[[nodiscard]] bool says_it_goes_on(std::string_view text);

}  // namespace faultline
