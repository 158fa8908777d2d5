// The forms in which logs show credentials. A new one is a row of forms.cc; a test tries its samples.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace faultline {

// What a value must look like to be taken for a secret. The less its name says, the more it must.
enum class SecretLook {
  kAny,     // but for placeholders, source code, and the words of an error message
  kText,    // also no number
  kOpaque,  // also no path or short word
  kRandom,  // also unlike any identifier
  kBase64,  // letters of both cases, and digits
};

struct SecretForm {
  // The pattern is tried only on text that has one of these, which '|' separates. Each has 3 to 8 bytes, in lower
  // case. A blank stands for the text's start or any ASCII character but a letter and '/'.
  std::string_view anchors;
  SecretLook look;
  std::string pattern;  // for RE2, on bytes; every group is a secret
  // One a line. «» enclose what must be masked; a line without them is a near miss, and must stay as it is.
  std::string_view samples;
};

// The anchor of a row of base64: so many characters without a blank.
inline constexpr std::size_t kLongRun = 60;
inline constexpr std::string_view kLongRunAnchor = "*";

[[nodiscard]] std::span<const SecretForm> secret_forms();

}  // namespace faultline
