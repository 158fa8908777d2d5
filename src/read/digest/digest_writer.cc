#include <fmt/core.h>

#include <map>

#include "base/json.h"
#include "read/digest/checksum.h"
#include "read/digest/digest_file.h"
#include "read/digest/field_check.h"

namespace faultline {
namespace {

using digest_fields::Bounds;
using digest_fields::Of;

class Writer {
 public:
  explicit Writer(const Coverage& coverage) {
    add_line(Json::Object{{"schema", fmt::format("{}{}", kDigestSchemaPrefix, kDigestVersion)},
                          {"files_read", coverage.files_read},
                          {"bytes_read", coverage.bytes_read}});
  }

  void add_record(const char* kind, const auto& record) { add_line(Json().add(kind, json_of(record))); }

  std::string finish() && {
    add_line(Json().add("end", Json::Object{{"crc32", checksum_}}));
    return std::move(text_);
  }

 private:
  template <typename T>
  struct FieldWriter {
    template <typename Field>
    void operator()(const char* name, Field T::* member, Bounds /*bounds*/ = {}) {
      static const T kDefault{};
      if (!is_default(record.*member, kDefault.*member)) json.add(name, writer.json_of(record.*member));
    }
    void file(const char* name, SharedString T::* node, SharedString T::* path) {
      if ((record.*node).empty() && (record.*path).empty()) return;
      json.add(name, writer.file_number(record.*node, record.*path));
    }

    Writer& writer;
    const T& record;
    Json json = Json::Object();
  };

  template <typename T>
  static bool is_default(const T& value, const T& default_value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty() && default_value.empty();
    } else if constexpr (requires { value.has_value(); }) {
      return !value.has_value();
    } else if constexpr (std::equality_comparable<T>) {
      return value == default_value;
    } else {
      return false;
    }
  }

  // A file's own record goes out just before the first record that quotes it.
  std::size_t file_number(std::string_view node, std::string_view path) {
    const auto [entry, is_new] = files_.try_emplace({node, path}, files_.size());
    if (is_new) add_line(Json().add("file", Json::Object{{"number", entry->second}, {"node", node}, {"path", path}}));
    return entry->second;
  }

  void add_line(const Json& json) {
    const std::string line = json.dump();
    checksum_ = add_to_checksum(checksum_, line);
    text_.append(line).append(1, '\n');
  }

  template <typename T>
  Json json_of(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (requires { value.has_value(); }) {
      return json_of(*value);
    } else if constexpr (std::is_convertible_v<T, Json>) {
      return value;
    } else if constexpr (requires { typename T::mapped_type; }) {
      Json::Object members;
      for (const auto& [key, member] : value) members.emplace_back(key, json_of(member));
      return members;
    } else if constexpr (requires { value.begin(); }) {
      Json::Array items;
      items.reserve(value.size());
      for (const auto& item : value) items.push_back(json_of(item));
      return items;
    } else {
      static_assert(digest_fields::lists_every_member<T>(), "add the struct's new member to read/digest/fields.h");
      FieldWriter<T> field{*this, value};
      digest_fields::fields(Of<T>{}, field);
      return std::move(field.json);
    }
  }

  std::string text_;
  std::int64_t checksum_ = 0;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> files_;
};

}  // namespace

std::string to_digest_text(const Digest& digest) {
  Writer writer(digest.coverage);
  digest_fields::for_each_record_list(digest, [&](const char* kind, const auto& records) {
    for (const auto& record : records) writer.add_record(kind, record);
  });
  return std::move(writer).finish();
}

}  // namespace faultline
