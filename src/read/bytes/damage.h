// The ways in which reading a file can end early, as errors and as reasons in both languages.
#pragma once

#include <string>

#include "base/error.h"
#include "base/text.h"

namespace faultline {

enum class Damage { kUnreadable, kCutShort, kCorrupt, kEntriesLost, kShrank, kExpandsTooMuch };

[[nodiscard]] Error error_of(Damage damage, std::string detail = {});

// The error for the list of what was skipped; translated if error_of() made it.
[[nodiscard]] Text skip_reason(const Error& error);

// Whether skip_reason() gave this for one of these ways, so that bytes are lost and not just passed over.
[[nodiscard]] bool is_damage(const Text& reason);

// The reason for a call that has just failed and set errno.
[[nodiscard]] Text errno_reason();

}  // namespace faultline
