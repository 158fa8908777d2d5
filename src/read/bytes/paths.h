// The user's arguments as paths to show and to compare.
#pragma once

#include <string>
#include <string_view>

namespace faultline {

// As typed, in UTF-8, without a leading "./" or a trailing '/'.
[[nodiscard]] std::string shown_path(std::string_view argument);

// Absolute and without links; unchanged if there is no such file.
[[nodiscard]] std::string real_path(const std::string& path);

[[nodiscard]] bool is_folder(const std::string& path);

}  // namespace faultline
