#include "read/ascend_fd/contents.h"

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/kept_json.h"
#include "read/jobs/log_reader.h"

namespace faultline::ascend_fd {

Digest CleanedFile::read_lines(std::string_view name, std::string_view lines) const {
  MemorySource bytes(lines);
  Document document{.path = fmt::format("{}/{}", path, name), .head = lines, .bytes = &bytes};
  Digest digest = read_log(document, index);
  // The lines were not neighbours in their log, and their numbers there are lost.
  for_each_quote(digest, [](Quote& one) {
    one.line = 0;
    one.before.clear();
    one.after.clear();
  });
  return digest;
}

Quote CleanedFile::quote(std::string_view key, const Json& value) const {
  constexpr std::size_t kLongest = 300;
  return {.file = path, .text = shorten(fmt::format("\"{}\": {}", key, value.dump()), kLongest)};
}

std::optional<Time> time_in(const Json& stamp) {
  std::string_view text = stamp.string();
  return text.starts_with("2") ? consume_time(text) : std::nullopt;
}

std::optional<int> id_in(const Json& value) {
  const std::optional<std::int64_t> id = integer_in(value);
  return id && *id >= 0 && *id < kMaxRanks ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

}  // namespace faultline::ascend_fd
