// gzip, zstd, xz and bzip2 as streams. They use the formats' own libraries: libarchive's filters discard their last
// 64 KiB when a file is cut short, and the end of a log is the part that matters.
#pragma once

#include <memory>
#include <string_view>

#include "read/bytes/byte_source.h"

namespace faultline {

// The unpacked bytes of `source`, which starts with `head`; null if that is no compressed stream.
// Streams that follow one another are read as one. `source` must outlive the result.
[[nodiscard]] std::unique_ptr<ByteSource> decompress(std::string_view head, ByteSource& source);

}  // namespace faultline
