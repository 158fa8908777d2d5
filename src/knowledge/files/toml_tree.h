// A TOML document as plain values that know their line. The parser behind it, toml++, is slow to compile.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace faultline {

struct TomlValue {
  enum class Kind { kString, kInteger, kBool, kArray, kTable, kOther };
  Kind kind = Kind::kOther;
  std::string key;  // within its table
  int line = 0;
  std::string string;
  std::int64_t integer = 0;  // also a bool's value
  std::vector<TomlValue> children;
};

// `name` is for the error's `where`.
[[nodiscard]] Result<TomlValue> parse_toml(std::string_view text, const std::string& name);

}  // namespace faultline
