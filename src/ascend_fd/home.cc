#include "ascend_fd/home.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/output/output.h"
#include "base/strings.h"
#include "knowledge/files/rule_file.h"
#include "read/bytes/text_file.h"

namespace faultline::ascend_fd {
namespace {

Result<Json> parse_object(const std::string& path, const Result<std::string>& text) {
  Result<Json> json = text.and_then(parse_json);
  if (!json) return fail({.where = path, .what = json.error().what, .why = json.error().why});
  if (json->kind() != Json::Kind::kObject) return fail({.where = path, .what = "this is not a JSON object"});
  return json;
}

}  // namespace

Result<Json> read_json_object(const std::string& path) {
  return parse_object(path, read_text_file(path, kLargestRuleFile));
}

void put(Json::Object& object, std::string_view key, Json value) {
  const auto found = std::ranges::find(object, key, &Json::Object::value_type::first);
  (found == object.end() ? object.emplace_back(key, Json()) : *found).second = std::move(value);
}

std::string Home::path(std::string_view file) const { return fmt::format("{}/{}", folder_, file); }

Result<Json> Home::load(std::string_view file) const {
  const std::string location = path(file);
  if (folder_.empty() || (::access(location.c_str(), F_OK) != 0 && errno == ENOENT)) return Json::Object();
  const Result<std::string> text = read_text_file(location, kLargestRuleFile);
  if (text && trim(*text).empty()) return Json::Object();
  return parse_object(location, text).map_error([](Error error) {
    error.hint = "repair the file or move it away; it was not changed";
    return error;
  });
}

Result<Descriptor> Home::lock() const {
  if (folder_.empty()) return fail({.what = "there is no home folder", .hint = "set HOME or ASCEND_FD_HOME_PATH"});
  if (const Result<void> made = make_folder(folder_); !made) return fail(made.error());
  // Not the folder itself: on NFS only what is open for writing can be locked.
  const std::string location = path(".lock");
  Result<Descriptor> file = open_output(location, output::kAnyContent);
  if (file && ::flock(file->get(), LOCK_EX) != 0 && errno != ENOSYS && errno != EOPNOTSUPP) {
    return fail_with_errno(location, "cannot lock this file");
  }
  return file;
}

Result<void> Home::store(std::string_view file, const Json& content) const {
  const std::string text = content.dump(4) + '\n';
  if (text.size() > kLargestRuleFile) {
    return fail({.where = path(file), .what = fmt::format("it would grow past {} MiB", kLargestRuleFile >> 20U)});
  }
  return write_output(path(file), output::kAnyContent, text);
}

}  // namespace faultline::ascend_fd
