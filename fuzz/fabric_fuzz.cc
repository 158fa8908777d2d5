#include "base/strings.h"
#include "fabric/ibdiagnet/rail_validation.h"
#include "fabric/report/fabric_report.h"
#include "fuzz.h"
#include "read/fabric/formats/formats.h"
#include "read/fabric/load.h"

// Up to four files, divided by form feeds, go through every reader and check. A work order can always be carried out.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  std::vector<fabric::Dump> dumps;
  for (const std::string_view text : split(fuzz::as_text(data, size), '\f')) {
    MemorySource bytes(text);
    Document document{.path = "host" + std::to_string(dumps.size()), .head = text, .bytes = &bytes};
    const std::optional<fabric::Format> format = dumps.size() < 4 ? fabric::recognise(document) : std::nullopt;
    if (!format) continue;
    if (Result<fabric::Dump> dump = fabric::read_dump(document, *format)) dumps.push_back(std::move(*dump));
  }
  const fabric::Survey survey = fabric::join_dumps(std::move(dumps));
  const fabric::Assessment found = fabric::assess(survey);
  fuzz::require(fabric::apply_moves(survey.topology, found.order).has_value());
  fuzz::require(!fabric::make_report(survey, found, Language::kChinese).verdict.summary.empty());
  fuzz::require(fabric::work_order_csv(survey.topology, found.order).ends_with("\r\n"));
  std::ignore = fabric::validate_rails(survey, {});
  return 0;
}
