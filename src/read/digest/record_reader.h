// One line of a digest into the struct that it stores, following fields.h.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/json_tokens.h"
#include "base/string_pool.h"
#include "read/digest/fields.h"

namespace faultline {

struct QuotedFile {
  SharedString node;
  SharedString path;
};
using QuotedFiles = std::unordered_map<std::int64_t, QuotedFile>;

// Fields that it does not know are passed over. A value of the wrong kind, or out of bounds, makes it fail.
class RecordReader {
 public:
  using Bounds = digest_fields::Bounds;
  using Kind = JsonToken::Kind;

  RecordReader(const QuotedFiles& files, StringPool& pool) : files_(files), pool_(pool) {}

  // Fails unless it `holds`, and returns that.
  bool require(bool holds) {
    failed_ |= !holds;
    return holds;
  }
  [[nodiscard]] bool failed() const { return failed_; }
  // An enumeration had a value that only a later version knows.
  [[nodiscard]] bool met_unknown_name() const { return met_unknown_name_; }

  std::string_view string(const JsonToken& json) { return require(json.kind == Kind::kString) ? json.text : ""; }

  template <typename T>
  T number(const JsonToken& json) {
    T value{};
    if (!require(json.kind == Kind::kNumber)) return value;
    const auto [end, error] = std::from_chars(json.text.begin(), json.text.end(), value);
    require(error == std::errc() && end == json.text.end());
    return value;
  }

  void each_member(const JsonToken& json, auto&& visit) {
    if (require(json.kind == Kind::kObject)) json.each_member(visit);
  }

  void get(const JsonToken& json, std::string& text, Bounds /*bounds*/ = {}) { text = string(json); }
  void get(const JsonToken& json, SharedString& text, Bounds /*bounds*/ = {}) { text = pool_.share(string(json)); }

  template <typename T>
  void get(const JsonToken& json, std::optional<T>& value, Bounds bounds = {}) {
    if (json.kind != Kind::kNull) get(json, value.emplace(), bounds);
  }

  template <typename T>
  void get(const JsonToken& json, std::vector<T>& items, Bounds bounds = {}) {
    if (!require(json.kind == Kind::kArray)) return;
    std::size_t count = 0;
    json.each_item([&](const JsonToken& /*item*/) { ++count; });
    if (!require(items.size() + count <= kMaxRanks)) return;
    items.reserve(count);
    json.each_item([&](const JsonToken& item) { get(item, items.emplace_back(), bounds); });
  }

  template <typename T>
  void get(const JsonToken& json, std::map<std::string, T>& members, Bounds bounds = {}) {
    each_member(json,
                [&](std::string_view key, const JsonToken& value) { get(value, members[std::string(key)], bounds); });
  }

  template <typename T>
  void get(const JsonToken& json, T& value, [[maybe_unused]] Bounds bounds = {}) {
    if constexpr (std::is_same_v<T, bool>) {
      value = json.kind == Kind::kTrue;
      require(value || json.kind == Kind::kFalse);
    } else if constexpr (std::is_floating_point_v<T>) {
      value = json.kind == Kind::kNull ? std::numeric_limits<T>::quiet_NaN() : number<T>(json);
    } else if constexpr (std::is_integral_v<T>) {
      const auto read = number<std::int64_t>(json);
      if (require(read >= bounds.low && read <= bounds.high && std::in_range<T>(read))) value = static_cast<T>(read);
    } else if constexpr (std::is_enum_v<T>) {
      const std::optional<T> known = from_name<T>(string(json));
      met_unknown_name_ |= !known;
      value = known.value_or(value);
    } else {
      each_member(json, [&](std::string_view key, const JsonToken& member) {
        FieldReader<T> field{*this, value, key, member};
        digest_fields::fields(digest_fields::Of<T>{}, field);
      });
    }
  }

 private:
  template <typename T>
  struct FieldReader {
    // Inlined, the comparison is with a constant.
    template <typename Field>
    [[gnu::always_inline]] void operator()(std::string_view name, Field T::* member, Bounds bounds = {}) {
      if (name.size() == key.size() && std::memcmp(name.data(), key.data(), name.size()) == 0)
        reader.get(json, record.*member, bounds);
    }
    void file(std::string_view name, SharedString T::* node, SharedString T::* path) {
      if (name != key) return;
      const auto entry = reader.files_.find(reader.number<std::int64_t>(json));
      if (!reader.require(entry != reader.files_.end())) return;
      record.*node = entry->second.node;
      record.*path = entry->second.path;
    }

    RecordReader& reader;
    T& record;
    std::string_view key;
    const JsonToken& json;
  };

  const QuotedFiles& files_;
  StringPool& pool_;
  bool failed_ = false;
  bool met_unknown_name_ = false;
};

}  // namespace faultline
