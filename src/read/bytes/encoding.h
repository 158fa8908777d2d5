// The encodings that logs come in. Streams are only brought to "ASCII is ASCII"; the few lines that are kept then go
// through to_utf8(), since one file may mix UTF-8 and GBK.
#pragma once

#include <string>
#include <string_view>

#include "read/bytes/byte_source.h"

namespace faultline {

// Valid UTF-8 is unchanged. Anything else is read as GBK if all of it is that; otherwise each bad byte becomes U+FFFD.
[[nodiscard]] std::string to_utf8(std::string_view line);

enum class Encoding { kBytes, kUtf16Little, kUtf16Big };

// By the byte-order mark, or, without one, by where the zero bytes lie.
[[nodiscard]] Encoding guess_encoding(std::string_view head);

// Whether these first bytes of a file are text in UTF-8 or any 8-bit encoding, allowing for padding and some damage.
[[nodiscard]] bool looks_like_text(std::string_view head);

// Delivers UTF-16 as UTF-8. `source` must outlive this object.
class Utf16Source final : public ByteSource {
 public:
  Utf16Source(ByteSource& source, Encoding encoding) : source_(source), big_endian_(encoding == Encoding::kUtf16Big) {}
  [[nodiscard]] Result<std::size_t> read(std::span<char> buffer) override;

 private:
  void decode();

  ByteSource& source_;
  bool big_endian_;
  std::string undecoded_;
  std::string decoded_;
  std::size_t delivered_ = 0;
};

}  // namespace faultline
