// The report as one page that needs no script and no other file, in both languages.
#pragma once

#include <cstddef>
#include <string>

#include "model/report.h"

namespace faultline {

// No page is larger. Each part has a share of this, and says what it left out.
inline constexpr std::size_t kMostHtmlBytes = 5'000'000;

// The page opens in the language `first`. The strings in `report` may hold whatever the logs held.
[[nodiscard]] std::string to_html(const Report& report, Language first);

}  // namespace faultline
