#include "read/bytes/heading.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "read/bytes/kept_json.h"
#include "read/bytes/text_lines.h"

namespace faultline {
namespace {

bool starts_json(std::string_view line) { return line.starts_with('{') || line.starts_with("[{") || line == "["; }

bool could_be_json(const NumberedLine& line) {
  const std::string_view text = line.text;
  return starts_json(text) || is_remark(text) || contains("}]\"", text.substr(0, 1)) ||
         !std::ranges::any_of(text, [](char c) { return c == ' ' || c == ':'; });
}

}  // namespace

bool holds_known_records(std::string_view head) {
  constexpr std::array kSigns = {"\"faultline.digest/", "\"faultline.event/", "\"faultline.recording/",
                                 "\"faultline.report/", "\"pg_config\"",      "\"profiling_name\""};
  return contains(head, "{") && std::ranges::any_of(kSigns, [&](const char* sign) { return contains(head, sign); });
}

Result<std::size_t> DumpSpotter::read(std::span<char> buffer) {
  using namespace std::string_view_literals;
  Result<std::size_t> count = source_.read(buffer);
  const std::string_view text(buffer.data(), std::min(count.value_or(0), unsearched_));
  unsearched_ -= text.size();
  for (const std::string_view sign : {"pg_config\":"sv, "profiling_name\":"sv, "pg_configq"sv})  // the last is pickled
    saw_dump_ |= contains(text, sign);
  return count;
}

BelowHeading::BelowHeading(const Document& whole) : source_(*whole.bytes), path_(whole.path) {
  if (!whole.is_text || !contains(whole.head, "{")) return;
  std::string_view rest = whole.head;
  bool only_remarks = true;
  while (!starts_json(trim(before(rest, "\n")))) {
    if (rest.empty()) return;
    const std::string_view line = trim(consume_line(rest));
    only_remarks &= line.empty() || is_remark(line);
  }
  if (!only_remarks &&
      !(holds_known_records(rest) && std::ranges::all_of(numbered_lines(without_prompts(rest)), could_be_json)))
    return;
  length_ = whole.head.size() - rest.size();
  if (!only_remarks) text_ = whole.head.substr(0, length_);
  for (const char c : whole.head.substr(0, length_)) head_ += c == '\n' ? c : ' ';
  head_ += rest;
}

Result<std::size_t> BelowHeading::read(std::span<char> buffer) {
  Result<std::size_t> count = source_.read(buffer);
  delivered_ += head_.copy(buffer.data(), std::min(count.value_or(0), length_ - delivered_), delivered_);
  return count;
}

}  // namespace faultline
