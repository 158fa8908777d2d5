#include "live/collect/only_logs.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "knowledge/secrets/mask.h"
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
      "parquet arrow bin idx pkl db sqlite py sh pt pth ckpt safetensors npy pub crt der p12 pfx jks keytab ");
}

bool has_word_among(std::string text, std::string_view words) {
  std::ranges::replace_if(text, [](char c) { return !is_letter(c); }, ' ');
  return std::ranges::any_of(split_words(text), [&](std::string_view word) { return is_among(word, words); });
}

// "train.log.1", "workerlog.0", "stderr" and "log_rank0.txt", but not "dialog.txt".
bool is_named_as_log(const std::string& name) {
  if (name == "error.json") return true;  // torchrun's
  if (is_named_as_data(name)) return false;
  if (name.ends_with(".out") || name.ends_with(".err")) return true;
  return has_word_among(name, " log plog workerlog stdout stderr ");
}

bool has_log_lines(std::string_view text) {
  return contains_any(text, {"Traceback (most recent call last)", "[rank"}) ||
         std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
           const LogLine record = take_record(line);
           return record.header != Header::kNone &&
                  (record.header != Header::kLogger || !record.level.empty() || record.time);
         });
}

bool tells_of_a_job(std::string_view line) {
  constexpr std::size_t kLongestPrint = 200;
  const std::string text = lower(line);
  return contains_any(text, {"error:", "exception:", "nccl", "hccl", "cuda"}) ||
         (text.size() <= kLongestPrint &&
          (contains_any(text, {"错误", "失败", "异常", "超时", "训练"}) ||
           has_word_among(text,
                          " error warning failed fatal killed aborted fault timeout timed refused memory rank step "
                          "epoch iter iteration loss loading starting checkpoint gpu npu ")));
}

bool is_sentence(std::string_view line) {
  const auto is_of_words = [](char c) {
    return is_letter(c) || static_cast<unsigned char>(c) > 127 || contains(" ,.'", {&c, 1});
  };
  return line.find_first_of("{}[]=_") == std::string_view::npos &&
         std::ranges::count_if(line, is_of_words) * 10 >= std::ssize(line) * 9 &&
         (contains(line, "。") || (split_words(line).size() >= 5 && !line.ends_with("...")));
}

// A log may be plain prints, so it takes a sign of something else, and none of a job, to tell that a text is no log.
bool is_prose_or_private(std::string_view text) {
  const std::string safe = without_secrets(std::string(text));
  std::size_t lines = 0;
  std::size_t with_secret = 0;
  std::size_t prose_bytes = 0;
  for (const std::string_view line : split(safe, '\n')) {
    if (tells_of_a_job(line)) return false;
    lines += trim(line).empty() ? 0 : 1;
    with_secret += contains(line, kMasked) ? 1 : 0;
    prose_bytes += is_sentence(trim(line)) ? line.size() + 1 : 0;
  }
  return lines > 0 && (with_secret * 3 >= lines || prose_bytes * 5 >= safe.size() * 4);
}

bool is_key_file(const std::string& path) {
  constexpr std::size_t kEdge = 48;
  const std::string start = start_of_file(path, kEdge);
  return start.starts_with("PuTTY-User-Key-File") ||
         (trim(start).starts_with("-----BEGIN ") && trim(end_of_file(path, kEdge)).ends_with("-----"));
}

bool is_log(const LogFile& file, const std::vector<FileFormat>& formats) {
  const bool is_named = file.kind == LogKind::kNamed;
  const bool is_itself_meant = file.found_in.empty();
  if (is_of_system(file.kind) || file.kind == LogKind::kOutput || (is_named && is_itself_meant)) return true;
  const std::string whole_name = lower(base_name(file.location));
  const std::string name(without_archive_ending(whole_name));
  const std::string_view packing = std::string_view(whole_name).substr(name.size());
  if (contains_any(packing, {".t", ".zip"})) return is_named;
  if (is_key_file(file.source())) return false;
  if (is_named_as_log(name) || (is_itself_meant && !is_named_as_data(name))) return true;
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
        const auto reads_as_log = [&] {
          if (!document.is_text) return is_named;  // a damaged log is for its reader to report
          const std::string edges =
              fmt::format("{}\n{}", document.head.substr(0, kBytesJudged), end_of_file(file.source(), kBytesJudged));
          return has_log_lines(edges) || (is_named && (tells_of_a_job(name) || !is_prose_or_private(edges)));
        };
        verdict = verdict && (std::ranges::any_of(formats, knows) || ascend_fd::is_cleaned_file(document) ||
                              is_json_log || (!is_named_as_data(name) && reads_as_log()));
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
