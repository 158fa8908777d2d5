#include <array>

#include "base/strings.h"
#include "base/unicode.h"
#include "fuzz.h"
#include "read/digest/digest_file.h"
#include "read/jobs/log_reader.h"
#include "read/readers_in_use.h"
#include "report/html/html_report.h"
#include "report/json_report.h"
#include "report/text_report.h"
#include "report/wording/wording.h"

namespace faultline {
namespace {

constexpr char kFileSeparator = '\x1C';
constexpr std::array kPaths = {"train.log", "process_log/debug/plog/plog-2066_20250310111000123.log", "rank-1.log",
                               "trace_rank_2"};

// Anything but a digest, as the pipeline reads it, in blocks small enough that their edges are met.
void read_file(Document& document, const KeywordIndex& index, Digest& digest) {
  static const std::vector<FileFormat> kFormats = all_file_formats();
  for (const FileFormat& format : kFormats) {
    if (!format.recognises(document)) continue;
    std::ignore = format.read(document, digest);
    return;
  }
  digest = read_log(document, index, {.block_bytes = 2048});
}

Digest read_files(std::string_view input, const KeywordIndex& index) {
  Digest all;
  std::size_t number = 0;
  for (const std::string_view text : split(input, kFileSeparator)) {
    const std::string node = "worker-" + std::to_string(number / kPaths.size() % 2);
    MemorySource bytes(text);
    Document document{.path = node + "/" + kPaths[number % kPaths.size()], .head = text, .bytes = &bytes};
    Digest digest;
    if (is_digest(text)) {
      std::ignore = read_digest(document, digest);
    } else {
      read_file(document, index, digest);
      for_each_quote(digest, [&](Quote& quote) { quote.node = node; });
    }
    append(all, std::move(digest));
    if (++number == 2 * kPaths.size()) break;
  }
  all.nodes = {"worker-0", "worker-1"};
  return all;
}

}  // namespace
}  // namespace faultline

// A few logs, dumps or digests of two nodes, through every reader and the analysis to every report.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  static const Knowledge kKnowledge = Knowledge::load().value();
  static const KeywordIndex kIndex(kKnowledge, all_dialects(), LiteralSet::Engine::kVectorscan);
  Digest digest = read_files(fuzz::as_text(data, size), kIndex);

  // A fact that loading refuses would make a digest's verdict differ from its logs'.
  const std::string stored = to_digest_text(digest);
  MemorySource bytes(stored);
  Document document{.bytes = &bytes};
  Digest loaded;
  fuzz::require(read_digest(document, loaded).has_value());

  const Report report = report_of(diagnose(std::move(digest), kKnowledge).value(), Language::kEnglish);
  fuzz::require(parse_json(to_json(report, Language::kEnglish).dump()).has_value());
  const std::string text = to_text(report, {.language = Language::kChinese});
  fuzz::require(text == valid_utf8(text) && text.find_first_of("\x1b\r\a\b") == std::string::npos);
  const std::string page = to_html(report, Language::kEnglish);
  fuzz::require(page == valid_utf8(page) && page.size() < kMostHtmlBytes && page.find("<script") == std::string::npos);
  return 0;
}
