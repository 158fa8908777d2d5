// JSON as a flat list of values that point into one buffer: for readers of many lines, to whom a tree of Json would
// cost more than all else that they do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace faultline {

// An array is followed in memory by its items, and an object by its keys and values in turn.
struct JsonToken {
  enum class Kind : std::uint8_t { kNull, kTrue, kFalse, kNumber, kString, kArray, kObject };

  std::string_view text;   // of a string, unescaped and not checked to be UTF-8; of a number, as written
  std::uint32_t span = 1;  // this token and all inside it
  Kind kind = Kind::kNull;

  void each_item(auto&& visit) const {
    for (std::size_t at = 1; at < span; at += this[at].span) visit(this[at]);
  }
  void each_member(auto&& visit) const {
    for (std::size_t at = 2; at < span; at += this[at].span + 1) visit(this[at - 1].text, this[at]);
  }
};

class JsonTokens {
 public:
  // Nesting beyond kMaxJsonDepth is refused. The error has no `where`.
  [[nodiscard]] Result<void> parse(std::string_view text);
  // Valid until the next parse(). After an error it holds what came before that.
  [[nodiscard]] const JsonToken& root() const { return tokens_.front(); }

 private:
  std::string buffer_;
  std::vector<JsonToken> tokens_ = {JsonToken()};
};

}  // namespace faultline
