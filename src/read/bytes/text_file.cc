#include "read/bytes/text_file.h"

#include <optional>

#include "read/bytes/document.h"
#include "read/bytes/encoding.h"
#include "read/bytes/paths.h"

namespace faultline {

Result<std::string> read_text_file(const std::string& path, std::size_t limit) {
  if (is_folder(path)) return fail({.where = path, .what = "this is a folder, not a file"});
  std::vector<Skipped> skipped;
  const auto files = list_files(std::span(&path, 1), skipped);
  if (!files) return fail(files.error());
  std::optional<Result<std::string>> text;
  if (files->size() == 1) {
    for_each_document(files->front(), [&](Document& document) { text = read_whole(document, limit); }, skipped);
  }
  if (text) return text->map(to_utf8);
  if (skipped.empty()) return std::string();
  return fail({.where = path, .what = "cannot read this file", .why = skipped[0].reason.en});
}

}  // namespace faultline
