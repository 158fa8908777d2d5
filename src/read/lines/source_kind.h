// What kind of log a file is, judged by its first lines. Its path only settles what they cannot.
#pragma once

#include <string_view>

#include "model/vocabulary.h"

namespace faultline {

[[nodiscard]] Source source_of(std::string_view path, std::string_view head);

}  // namespace faultline
