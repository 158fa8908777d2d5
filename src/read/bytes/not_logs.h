// Files that lie among logs, are often huge, and can be told from their first bytes to hold nothing of use.
#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"

namespace faultline {

// Whether these first bytes of a file are text and not data, allowing for padding and some damage.
[[nodiscard]] bool looks_like_text(std::string_view head);

// Why the file is passed over; nothing if it should be read. The name counts only for a file that is not text.
[[nodiscard]] std::optional<Text> reason_to_pass_over(std::string_view path, std::string_view head);

}  // namespace faultline
