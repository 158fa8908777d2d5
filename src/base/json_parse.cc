#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/json.h"
#include "base/json_tokens.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace faultline {
namespace {

using TokenKind = JsonToken::Kind;

// Receives RapidJSON's calls, whose names it must use.
class Collector : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Collector> {
 public:
  explicit Collector(std::vector<JsonToken>& tokens) : tokens_(tokens) {}

  bool Null() { return put(TokenKind::kNull); }
  bool Bool(bool value) { return put(value ? TokenKind::kTrue : TokenKind::kFalse); }
  bool RawNumber(const char* text, std::size_t size, bool /*copy*/) { return put(TokenKind::kNumber, {text, size}); }
  bool String(const char* text, std::size_t size, bool /*copy*/) { return put(TokenKind::kString, {text, size}); }
  bool StartArray() { return open(TokenKind::kArray); }
  bool StartObject() { return open(TokenKind::kObject); }
  bool EndArray(std::size_t /*size*/) { return close(); }
  bool EndObject(std::size_t /*size*/) { return close(); }

  // False if nothing is open.
  bool close() {
    if (depth_ == 0) return false;
    const std::size_t start = open_[--depth_];
    tokens_[start].span = static_cast<std::uint32_t>(tokens_.size() - start);
    return true;
  }

 private:
  bool put(TokenKind kind, std::string_view text = {}) {
    JsonToken& token = tokens_.emplace_back();
    token.text = text;
    token.kind = kind;
    return true;
  }
  bool open(TokenKind kind) {
    if (depth_ == open_.size()) return false;
    open_[depth_++] = static_cast<std::uint32_t>(tokens_.size());
    return put(kind);
  }

  std::vector<JsonToken>& tokens_;
  std::array<std::uint32_t, kMaxJsonDepth> open_{};
  std::size_t depth_ = 0;
};

Error not_json(std::string why) { return {.what = "not valid JSON", .why = std::move(why)}; }

// Sets `is_utf8` to false on a string that is not.
Json tree_of(const JsonToken& token, bool& is_utf8) {
  const auto checked = [&](std::string_view text) {
    std::string valid = valid_utf8(text);
    is_utf8 &= valid == text;
    return valid;
  };
  if (token.kind == TokenKind::kNull) return {};
  if (token.kind == TokenKind::kString) return checked(token.text);
  if (token.kind == TokenKind::kNumber) {
    const std::optional<std::int64_t> integer = to_int64(token.text);
    return integer ? Json(*integer) : Json(to_double(token.text));
  }
  if (token.kind == TokenKind::kArray) {
    Json array = Json::Array();
    token.each_item([&](const JsonToken& item) { array.push(tree_of(item, is_utf8)); });
    return array;
  }
  if (token.kind != TokenKind::kObject) return token.kind == TokenKind::kTrue;
  Json object = Json::Object();
  token.each_member(
      [&](std::string_view key, const JsonToken& value) { object.add(checked(key), tree_of(value, is_utf8)); });
  return object;
}

}  // namespace

Result<void> JsonTokens::parse(std::string_view text) {
  constexpr std::size_t kWidestLoad = 16;  // the library scans in vectors, past the end of the text
  // Its own conversion of numbers is not exact.
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  if (text.size() >= std::numeric_limits<std::uint32_t>::max()) return fail(not_json("it is larger than 4 GiB"));
  buffer_.reserve(text.size() + kWidestLoad);
  buffer_.assign(text).append(kWidestLoad, '\0');
  tokens_.clear();
  Collector collector(tokens_);
  rapidjson::InsituStringStream stream(buffer_.data());
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, collector);
  if (!result.IsError()) return {};

  while (collector.close()) {
  }
  if (tokens_.empty()) tokens_.emplace_back();
  if (result.Code() == rapidjson::kParseErrorTermination) {
    return fail(not_json(fmt::format("it is nested more than {} levels deep", kMaxJsonDepth)));
  }
  const std::string_view read = text.substr(0, result.Offset());
  return fail(not_json(fmt::format("line {}, column {}: {}", std::ranges::count(read, '\n') + 1,
                                   read.size() - read.rfind('\n'), rapidjson::GetParseError_En(result.Code()))));
}

Result<Json> parse_json(std::string_view text) {
  consume(text, "\xEF\xBB\xBF");
  JsonTokens tokens;
  if (const Result<void> parsed = tokens.parse(text); !parsed) return fail(parsed.error());
  bool is_utf8 = true;
  Json json = tree_of(tokens.root(), is_utf8);
  if (!is_utf8) return fail(not_json("it has a string that is not UTF-8"));
  return json;
}

}  // namespace faultline
