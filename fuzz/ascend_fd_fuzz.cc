#include "ascend_fd/diag_report.h"
#include "ascend_fd/entity_check.h"
#include "base/strings.h"
#include "fuzz.h"
#include "read/ascend_fd/cleaned.h"
#include "read/readers_in_use.h"

// One line for each of the JSON files that ascend-fd cleaned, through their reader to diag_report.json.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  static const Knowledge kKnowledge = Knowledge::load().value();
  static const KeywordIndex kIndex(kKnowledge, all_dialects());
  constexpr std::array kNames = {"ascend-rc-parser.json", "ascend-kg-parser.json", "ascend-kg-analyzer.json",
                                 "device_ip_info.json",   "server-info.json",      "mindie-cluster-info.json"};
  const std::vector<std::string_view> files = split(fuzz::as_text(data, size), '\n');
  Digest digest{.nodes = {"worker-0"}};
  for (std::size_t i = 0; i < std::min(files.size(), kNames.size()); ++i) {
    MemorySource bytes(files[i]);
    Document document{.path = std::string("worker-0/") + kNames[i], .head = files[i], .bytes = &bytes};
    if (ascend_fd::is_cleaned_file(document)) std::ignore = ascend_fd::read_cleaned_file(document, kIndex, digest);
    if (const Result<Json> entity = parse_json(files[i])) std::ignore = ascend_fd::mistakes_in("Code", *entity);
  }
  for_each_quote(digest, [](Quote& quote) { quote.node = "worker-0"; });
  const ascend_fd::Diagnosis diagnosis =
      ascend_fd::diag(std::move(digest), kKnowledge, {}, {.performance = true, .task_id = "20250310"}).value();
  for (const auto& [name, content] : diagnosis.files)
    fuzz::require(!contains(name, "/") && parse_json(content.dump()).has_value());
  return 0;
}
