#include "live/collect/only_logs.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "read/ascend_fd/cleaned.h"
#include "read/bytes/folder_names.h"
#include "read/jobs/fields.h"
#include "read/lines/log_line.h"
#include "read/readers_in_use.h"

namespace faultline::collect {
namespace {

constexpr std::size_t kBytesJudged = 16 * 1024;

bool is_among(std::string_view word, std::string_view words) { return contains(words, fmt::format(" {} ", word)); }

bool is_named_as_data(std::string_view name) {
  return is_among(
      name.substr(name.rfind('.') + 1),
      " json jsonl ndjson csv tsv xml yaml yml toml ini cfg conf config properties env pem key md html ipynb "
      "parquet arrow bin idx pkl db sqlite ");
}

// "train.log.1", "workerlog.0", "stderr" and "log_rank0.txt", but not "dialog.txt".
bool is_named_as_log(std::string name) {
  if (name == "error.json") return true;  // torchrun's
  if (is_named_as_data(name)) return false;
  if (name.ends_with(".out") || name.ends_with(".err")) return true;
  std::ranges::replace_if(name, [](char c) { return !is_letter(c); }, ' ');
  return std::ranges::any_of(
      split_words(name), [](std::string_view word) { return is_among(word, " log plog workerlog stdout stderr "); });
}

bool has_log_lines(std::string_view text) {
  return contains_any(text, {"Traceback (most recent call last)", "[rank"}) ||
         std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
           const LogLine record = take_record(line);
           return record.header != Header::kNone &&
                  (record.header != Header::kLogger || !record.level.empty() || record.time);
         });
}

bool is_log(const LogFile& file, const std::vector<FileFormat>& formats) {
  const bool is_named = file.kind == LogKind::kNamed;
  const bool is_itself_meant = file.found_in.empty();
  if (is_of_system(file.kind) || file.kind == LogKind::kOutput || (is_named && is_itself_meant)) return true;
  const std::string whole_name = lower(base_name(file.location));
  const std::string name(without_archive_ending(whole_name));
  const std::string_view packing = std::string_view(whole_name).substr(name.size());
  if (contains_any(packing, {".t", ".zip"})) return is_named;
  if (is_named_as_log(name) || ((is_named || is_itself_meant) && !is_named_as_data(name))) return true;
  bool verdict = true;  // whoever cannot read it later says so
  std::vector<Skipped> again;
  for_each_document(
      {.location = file.source(), .path = file.location},
      [&](Document& document) {
        const auto knows = [&](const FileFormat& format) { return format.recognises(document); };
        const bool is_json_log =
            document.head.starts_with("{\"") &&
            contains_any(before(document.head, "\n"), {"\"log\":", "\"level\":", "\"levelname\":"}) &&
            contains_any(before(document.head, "\n"), {"\"time", "\"ts\":", "\"asctime\":"});
        verdict =
            verdict && (std::ranges::any_of(formats, knows) || ascend_fd::is_cleaned_file(document) || is_json_log ||
                        (document.is_text && !is_named_as_data(name) &&
                         (has_log_lines(document.head.substr(0, kBytesJudged)) ||
                          has_log_lines(end_of_file(file.source(), kBytesJudged)))));
      },
      again);
  return verdict;
}

}  // namespace

void keep_only_logs(Found& found) {
  constexpr std::size_t kMostNamed = 5;
  const std::vector<FileFormat> formats = all_file_formats();
  std::map<std::string, std::vector<std::string>> dropped;
  std::erase_if(found.files, [&](const LogFile& file) {
    if (is_log(file, formats)) return false;
    dropped[file.node + (file.found_in.empty() ? file.location : file.found_in)].emplace_back(base_name(file.location));
    return true;
  });
  for (auto& [place, names] : dropped) {
    const std::size_t count = names.size();
    if (count > kMostNamed) {
      names.resize(kMostNamed);
      names.emplace_back("...");
    }
    found.skipped.push_back(
        {place, say("{} files that are no logs were left out ({}); name one to have it collected",
                    "有 {} 个文件不是日志，未收集（{}）；如需收集，请直接指明该文件", count, join(names, ", "))});
  }
}

}  // namespace faultline::collect
