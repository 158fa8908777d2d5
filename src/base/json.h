// A JSON value whose objects keep their order. RapidJSON reads and writes it.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/shared_string.h"

namespace faultline {

inline constexpr int kMaxJsonDepth = 100;

class Json {
 public:
  enum class Kind : std::uint8_t { kNull, kBool, kInteger, kReal, kString, kArray, kObject };
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json();
  Json(const Json&);
  Json(Json&&) noexcept;
  Json& operator=(const Json&);
  Json& operator=(Json&&) noexcept;
  ~Json();

  template <std::integral T>
  Json(T value) : Json(std::same_as<T, bool> ? Kind::kBool : Kind::kInteger, static_cast<std::int64_t>(value)) {}
  Json(double value);
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  Json(const SharedString& value) : Json(value.view()) {}
  Json(Array items);
  Json(Object members);
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  // An array of anything that converts to Json.
  template <typename Range>
  [[nodiscard]] static Json array_of(const Range& values) {
    return Array(values.begin(), values.end());
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::kNull; }

  // Reading never throws: the wrong kind gives nothing, an empty view, or null.
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> number() const;  // an integer or a real
  [[nodiscard]] std::string_view string() const { return string_; }
  [[nodiscard]] const Array& items() const { return items_; }
  [[nodiscard]] const Object& members() const { return members_; }
  [[nodiscard]] const Json& operator[](std::string_view key) const;  // linear in the number of members

  // Append to an array or object; null becomes one. add() does not look for an equal key.
  Json& push(Json item);
  Json& add(std::string key, Json value);

  // Always valid JSON, whatever bytes the strings hold. With an indent of 0, on one line.
  [[nodiscard]] std::string dump(int indent = 0) const;

 private:
  Json(Kind kind, std::int64_t value);

  Kind kind_ = Kind::kNull;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string string_;
  Array items_;
  Object members_;
};

// The error has no `where`. Nesting beyond kMaxJsonDepth is refused.
[[nodiscard]] Result<Json> parse_json(std::string_view text);

// Appends `text` in quotes, as valid UTF-8, with every character that could steer a terminal escaped.
void append_json_string(std::string& out, std::string_view text);

}  // namespace faultline
