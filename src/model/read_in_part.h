#pragma once

#include "model/digest.h"

namespace faultline {

// Gives every writer in `digest` the attribute kReadInPart, at the last line that it has in each file.
void mark_read_in_part(Digest& digest);

}  // namespace faultline
