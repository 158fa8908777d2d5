// The marks that grep, container runtimes, schedulers and launchers put before a line. They stack.
#pragma once

#include <optional>
#include <string_view>

#include "model/who.h"

namespace faultline {

// Removes every prefix from `text`, and adds what they say to `who`.
void peel_prefixes(std::string_view& text, Who& who);

// Removes a number below kMaxRanks.
std::optional<int> take_rank(std::string_view& text);
// Removes a number that can be a process or thread id.
std::optional<int> take_pid(std::string_view& text);

}  // namespace faultline
