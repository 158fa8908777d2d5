// The gate that all facts pass on their way in, from a log or from a stored digest. It follows fields.h, which must
// list every field, so no reader and no new field can let a credential through.
#pragma once

#include "model/digest.h"

namespace faultline {

// In all its text, but for the paths by which files are found again.
void mask_secrets(Digest& digest);

}  // namespace faultline
