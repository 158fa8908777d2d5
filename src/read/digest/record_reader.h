// One line of a digest into the struct that it stores, following fields.h.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/string_pool.h"
#include "read/digest/fields.h"
#include "read/digest/json_cursor.h"

namespace faultline {

struct QuotedFile {
  SharedString node;
  SharedString path;
};
using QuotedFiles = std::unordered_map<std::int64_t, QuotedFile>;

// Fields that it does not know are passed over. Numbers out of bounds fail the cursor.
class RecordReader {
 public:
  using Bounds = digest_fields::Bounds;

  RecordReader(JsonCursor& json, const QuotedFiles& files, StringPool& pool)
      : json_(json), files_(files), pool_(pool) {}

  // An enumeration had a value that only a later version knows.
  [[nodiscard]] bool met_unknown_name() const { return met_unknown_name_; }

  void get(std::string& text, Bounds /*bounds*/ = {}) { text = json_.string(); }
  void get(SharedString& text, Bounds /*bounds*/ = {}) { text = pool_.share(json_.string()); }

  template <typename T>
  void get(std::optional<T>& value, Bounds bounds = {}) {
    if (!json_.accept("null")) get(value.emplace(), bounds);
  }

  template <typename T>
  void get(std::vector<T>& items, Bounds bounds = {}) {
    json_.each_item([&] {
      if (items.size() >= kMaxRanks) return json_.fail();
      get(items.emplace_back(), bounds);
    });
  }

  template <typename T>
  void get(std::map<std::string, T>& members, Bounds bounds = {}) {
    json_.each_member([&](std::string_view key) { get(members[std::string(key)], bounds); });
  }

  template <typename T>
  void get(T& value, [[maybe_unused]] Bounds bounds = {}) {
    if constexpr (std::is_same_v<T, bool>) {
      value = json_.boolean();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = json_.accept("null") ? std::numeric_limits<T>::quiet_NaN() : json_.real();
    } else if constexpr (std::is_integral_v<T>) {
      const std::int64_t number = json_.integer();
      if (number < bounds.low || number > bounds.high || !std::in_range<T>(number)) return json_.fail();
      value = static_cast<T>(number);
    } else if constexpr (std::is_enum_v<T>) {
      const std::optional<T> known = from_name<T>(json_.string());
      met_unknown_name_ |= !known;
      value = known.value_or(value);
    } else {
      json_.each_member([&](std::string_view key) {
        FieldReader<T> field{*this, value, key};
        digest_fields::fields(digest_fields::Of<T>{}, field);
        if (!field.found) json_.skip_value();
      });
    }
  }

 private:
  template <typename T>
  struct FieldReader {
    template <typename Field>
    void operator()(std::string_view name, Field T::* member, Bounds bounds = {}) {
      if (is_wanted(name)) reader.get(record.*member, bounds);
    }
    void file(std::string_view name, SharedString T::* node, SharedString T::* path) {
      if (!is_wanted(name)) return;
      const auto entry = reader.files_.find(reader.json_.integer());
      if (entry == reader.files_.end()) return reader.json_.fail();
      record.*node = entry->second.node;
      record.*path = entry->second.path;
    }
    bool is_wanted(std::string_view name) {
      if (found || name != key) return false;
      found = true;
      return true;
    }

    RecordReader& reader;
    T& record;
    std::string_view key;
    bool found = false;
  };

  JsonCursor& json_;
  const QuotedFiles& files_;
  StringPool& pool_;
  bool met_unknown_name_ = false;
};

}  // namespace faultline
