// A small file that a user wrote, as a whole.
#pragma once

#include <cstddef>
#include <string>

#include "base/error.h"

namespace faultline {

// In UTF-8, however it was saved. Refuses a folder, and a file of more than `limit` bytes.
[[nodiscard]] Result<std::string> read_text_file(const std::string& path, std::size_t limit);

}  // namespace faultline
