// Bytes to text, by ICU. Streams are only brought to "ASCII is ASCII"; the few lines that are kept then go through
// to_utf8(), since one file may mix UTF-8 and GBK.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "read/bytes/byte_source.h"

namespace faultline {

// From UTF-8 or GBK, whichever ICU finds it to be. Bytes that are neither become U+FFFD.
[[nodiscard]] std::string to_utf8(std::string_view text);

// `source`, which starts with `head`, in UTF-8; null if that is no UTF-16 or UTF-32. `source` must outlive the result.
[[nodiscard]] std::unique_ptr<ByteSource> decode_wide_text(std::string_view head, ByteSource& source);

}  // namespace faultline
