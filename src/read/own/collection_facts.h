// What a collection recorded in its digests, which keep it as attributes.
#pragma once

#include "model/collected.h"
#include "model/digest.h"

namespace faultline {

// Removes those attributes.
[[nodiscard]] Collection take_collection(Digest& digest);

}  // namespace faultline
