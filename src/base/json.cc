#include "base/json.h"

#include <fmt/core.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "base/unicode.h"

namespace faultline {
namespace {

// Strings and reals are spelt here: the library leaves in what steers a terminal, and gives 1.0 for 1.
void write_to(auto& writer, const Json& json, std::string& scratch) {
  const auto write_string = [&](std::string_view text) {
    scratch.clear();
    append_json_string(scratch, text);
    writer.RawValue(scratch.data(), scratch.size(), rapidjson::kStringType);
  };
  switch (json.kind()) {
    case Json::Kind::kNull:
      writer.Null();
      break;
    case Json::Kind::kBool:
      writer.Bool(*json.boolean());
      break;
    case Json::Kind::kInteger:
      writer.Int64(*json.integer());
      break;
    case Json::Kind::kReal:
      scratch = fmt::format("{}", *json.number());
      writer.RawValue(scratch.data(), scratch.size(), rapidjson::kNumberType);
      break;
    case Json::Kind::kString:
      write_string(json.string());
      break;
    case Json::Kind::kArray:
      writer.StartArray();
      for (const Json& item : json.items()) write_to(writer, item, scratch);
      writer.EndArray();
      break;
    case Json::Kind::kObject:
      writer.StartObject();
      for (const auto& [key, value] : json.members()) {
        write_string(key);
        write_to(writer, value, scratch);
      }
      writer.EndObject();
      break;
  }
}

}  // namespace

Json::Json() = default;
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json::Json(Kind kind, std::int64_t value) : kind_(kind), integer_(value) {}
Json::Json(double value) : kind_(std::isfinite(value) ? Kind::kReal : Kind::kNull), real_(value) {}
Json::Json(std::string value) : kind_(Kind::kString), string_(std::move(value)) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::Json(Array items) : kind_(Kind::kArray), items_(std::move(items)) {}
Json::Json(Object members) : kind_(Kind::kObject), members_(std::move(members)) {}

std::optional<bool> Json::boolean() const { return kind_ == Kind::kBool ? std::optional(integer_ != 0) : std::nullopt; }

std::optional<std::int64_t> Json::integer() const {
  return kind_ == Kind::kInteger ? std::optional(integer_) : std::nullopt;
}

std::optional<double> Json::number() const {
  if (kind_ == Kind::kInteger) return static_cast<double>(integer_);
  return kind_ == Kind::kReal ? std::optional(real_) : std::nullopt;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json kAbsent;
  for (const auto& [name, value] : members_) {
    if (name == key) return value;
  }
  return kAbsent;
}

Json& Json::push(Json item) {
  kind_ = Kind::kArray;
  items_.push_back(std::move(item));
  return *this;
}

Json& Json::add(std::string key, Json value) {
  kind_ = Kind::kObject;
  members_.emplace_back(std::move(key), std::move(value));
  return *this;
}

std::string Json::dump(int indent) const {
  rapidjson::StringBuffer out;
  std::string scratch;
  if (indent == 0) {
    rapidjson::Writer<rapidjson::StringBuffer> writer(out);
    write_to(writer, *this, scratch);
  } else {
    rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(out);
    write_to(writer.SetIndent(' ', indent), *this, scratch);
  }
  return {out.GetString(), out.GetSize()};
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const std::size_t length = byte < 0x80 ? 1 : utf8_length(text);
    if (byte == '"' || byte == '\\') {
      out.append(1, '\\').append(1, text[0]);
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\u{:04x}", byte);
    } else if (length == 1) {
      out += text[0];
    } else if (length == 0) {
      out += "\xEF\xBF\xBD";
    } else if (byte == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[1]));
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  out += '"';
}

}  // namespace faultline
