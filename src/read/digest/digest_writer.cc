#include <fmt/core.h>

#include <iterator>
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
    add_line(fmt::format(R"({{"schema":"{}{}","files_read":{},"bytes_read":{}}})", kDigestSchemaPrefix, kDigestVersion,
                         coverage.files_read, coverage.bytes_read));
  }

  template <typename T>
  void add_record(const char* kind, const T& record) {
    line_ = '{';
    put_key(kind);
    put(record);
    add_line(line_ += '}');
  }

  std::string finish() && { return std::move(text_ += fmt::format("{{\"end\":{{\"crc32\":{}}}}}\n", checksum_)); }

 private:
  template <typename T>
  struct FieldWriter {
    template <typename Field>
    void operator()(const char* name, Field T::* member, Bounds /*bounds*/ = {}) {
      static const T kDefault{};
      if (is_default(record.*member, kDefault.*member)) return;
      writer.put_key(name);
      writer.put(record.*member);
    }
    void file(const char* name, SharedString T::* node, SharedString T::* path) {
      if ((record.*node).empty() && (record.*path).empty()) return;
      writer.put_key(name);
      writer.put(writer.file_number(record.*node, record.*path));
    }

    Writer& writer;
    const T& record;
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
    if (is_new)
      add_line(Json().add("file", Json::Object{{"number", entry->second}, {"node", node}, {"path", path}}).dump());
    return entry->second;
  }

  void add_line(std::string_view line) {
    checksum_ = add_to_checksum(checksum_, line);
    text_.append(line).append(1, '\n');
  }

  void separate() {
    if (line_.back() != '{' && line_.back() != '[') line_ += ',';
  }

  void put_key(std::string_view key) {
    separate();
    append_json_string(line_, key);
    line_ += ':';
  }

  void put(const std::string& text) { append_json_string(line_, text); }
  void put(const SharedString& text) { append_json_string(line_, text); }

  template <typename T>
  void put(const std::optional<T>& value) {
    put(*value);
  }

  template <typename T>
  void put(const std::vector<T>& items) {
    line_ += '[';
    for (const T& item : items) {
      separate();
      put(item);
    }
    line_ += ']';
  }

  template <typename T>
  void put(const std::map<std::string, T>& members) {
    line_ += '{';
    for (const auto& [key, value] : members) {
      put_key(key);
      put(value);
    }
    line_ += '}';
  }

  template <typename T>
  void put(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      line_ += std::isfinite(value) ? fmt::format("{}", value) : "null";
    } else if constexpr (std::is_integral_v<T>) {
      line_ += fmt::format("{}", value);
    } else if constexpr (std::is_enum_v<T>) {
      append_json_string(line_, name_of(value));
    } else {
      static_assert(digest_fields::lists_every_member<T>(), "add the struct's new member to read/digest/fields.h");
      line_ += '{';
      FieldWriter<T> field{*this, value};
      digest_fields::fields(Of<T>{}, field);
      line_ += '}';
    }
  }

  std::string text_;
  std::string line_;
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
