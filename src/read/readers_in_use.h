// Every reader that `clean` and `diagnose` use. A new dialect or file format is one line in the .cc file.
#pragma once

#include <vector>

#include "read/jobs/dialect.h"
#include "read/jobs/file_format.h"

namespace faultline {

// The first that recognises a file reads it. A text file that none recognises is a log.
[[nodiscard]] std::vector<FileFormat> all_file_formats();
[[nodiscard]] std::vector<DialectKind> all_dialects();

}  // namespace faultline
