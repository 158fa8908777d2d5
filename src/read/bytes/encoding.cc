#include "read/bytes/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/udata.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "base/unicode.h"

namespace faultline {
namespace {

struct Guess {
  std::string_view detected;
  int least_confidence;  // of 100; the detector gives 10 to whatever is merely well formed
  const char* encoding;
};

// The encoding of the likeliest of `guesses` by ICU's detector; null if it supports none.
const char* detect(std::string_view bytes, std::initializer_list<Guess> guesses) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span(matches, count)) {
    const std::string_view name = ucsdet_getName(match, &status);
    const Guess* guess = std::ranges::find(guesses, name, &Guess::detected);
    if (guess != guesses.end() && ucsdet_getConfidence(match, &status) >= guess->least_confidence)
      return guess->encoding;
  }
  return nullptr;
}

// Takes its bytes in pieces, which may end inside a character.
class Converter {
 public:
  explicit Converter(const char* encoding) {
    UErrorCode status = U_ZERO_ERROR;
    // Whatever files of ICU's the host has are of another version.
    [[maybe_unused]] static const bool kOwnDataOnly = (udata_setFileAccess(UDATA_NO_FILES, &status), true);
    converter_.adoptInstead(ucnv_open(encoding, &status));
  }

  void append(std::string_view bytes, bool is_last, std::string& text) {
    constexpr std::size_t kMostHeldBack = 8;
    std::u16string units(bytes.size() + kMostHeldBack, 0);
    char16_t* end = units.data();
    const char* next = bytes.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_toUnicode(converter_.getAlias(), &end, end + units.size(), &next, next + bytes.size(), nullptr,
                   static_cast<UBool>(is_last), &status);
    end = std::remove(units.data(), end, u'\uFEFF');
    icu::UnicodeString(units.data(), static_cast<std::int32_t>(end - units.data())).toUTF8String(text);
  }

 private:
  icu::LocalUConverterPointer converter_;
};

class DecodedSource final : public ByteSource {
 public:
  DecodedSource(ByteSource& source, const char* encoding) : source_(source), converter_(encoding) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    while (delivered_ == text_.size()) {
      const Result<std::size_t> count = source_.read(buffer);
      if (count.value_or(0) == 0) return count;
      text_.clear();
      delivered_ = 0;
      converter_.append({buffer.data(), *count}, false, text_);
    }
    const std::size_t count = text_.copy(buffer.data(), buffer.size(), delivered_);
    delivered_ += count;
    return count;
  }

 private:
  ByteSource& source_;
  Converter converter_;
  std::string text_;
  std::size_t delivered_ = 0;
};

}  // namespace

std::string to_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  // Damaged UTF-8 is often well-formed GBK. The common characters of GBK have the stricter form that ICU calls EUC-KR.
  const char* encoding = detect(text, {{"UTF-8", 1, nullptr}, {"GB18030", 11, "GB18030"}, {"EUC-KR", 10, "GB18030"}});
  if (encoding == nullptr) return valid_utf8(text);
  std::string decoded;
  Converter(encoding).append(text, true, decoded);
  return decoded;
}

std::unique_ptr<ByteSource> decode_wide_text(std::string_view head, ByteSource& source) {
  constexpr int kThreeAsciiCharacters = 40;
  UErrorCode status = U_ZERO_ERROR;
  const char* encoding =
      ucnv_detectUnicodeSignature(head.data(), static_cast<std::int32_t>(head.size()), nullptr, &status);
  // Without a mark the detector goes by the ASCII among 15 characters, so it is shown where that begins.
  if (const std::size_t zero = head.substr(0, 1024).find('\0'); encoding == nullptr && zero != std::string_view::npos) {
    encoding = detect(head.substr(zero - zero % 2, 64), {{"UTF-16LE", kThreeAsciiCharacters, "UTF-16LE"},
                                                         {"UTF-16BE", kThreeAsciiCharacters, "UTF-16BE"}});
  }
  const std::string_view name = encoding == nullptr ? "" : encoding;
  if (!name.starts_with("UTF-16") && !name.starts_with("UTF-32")) return nullptr;
  return std::make_unique<DecodedSource>(source, encoding);
}

}  // namespace faultline
