// Replaces passwords, keys and tokens in text. Any thread may call these; text without a sign of one costs one pass.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faultline {

inline constexpr std::string_view kMasked = "REDACTED";

// Nothing if there is no secret in it. Line ends stay, so that lines keep their numbers.
[[nodiscard]] std::optional<std::string> masked(std::string_view text);
[[nodiscard]] std::string without_secrets(std::string text);

// For `part`, which was cut from `line` and so may have lost what showed a secret to be one.
void mask_part_of(std::string_view line, std::string& part);

}  // namespace faultline
