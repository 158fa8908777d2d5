// Tells what kind of fabric dump a file is, and reads it.
#pragma once

#include <optional>
#include <string_view>

#include "base/error.h"
#include "model/fabric/dump.h"
#include "read/bytes/document.h"

namespace faultline::fabric {

// The first line of the list of a host's adapters that `collect` writes.
inline constexpr std::string_view kAdapterListMark = "# faultline.adapters/1: /sys/class/infiniband/*";

// By content. Nothing if it is no fabric dump.
[[nodiscard]] std::optional<Format> recognise(const Document& document);

// Damage and a cut are noted in the dump, and what was read up to there is kept.
[[nodiscard]] Result<Dump> read_dump(Document& document, Format format);

}  // namespace faultline::fabric
