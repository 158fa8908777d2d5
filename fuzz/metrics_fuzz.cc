#include "base/strings.h"
#include "diagnose/performance/performance.h"
#include "fuzz.h"
#include "read/metrics/metric_files.h"
#include "read/metrics/step_lines.h"

// Any file of measurements, or a log's step lines, through tables and readers to a verdict.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  const std::string_view text = fuzz::as_text(data, size);
  MemorySource source(text);
  Document document{.path = "rank_1.csv", .head = text, .bytes = &source};
  Digest digest;
  if (!read_metric_file(document, digest) && digest.series.empty()) {
    StepLines lines;
    for (const std::string_view line : split(text, '\n')) lines.read({Who{}, {}, 1, line, line});
    lines.move_to(digest);
  }
  for (const Series& series : digest.series) fuzz::require(series.x.size() <= kMostSeriesRows);
  for (const Finding& finding : analyse_performance(digest.series, {}).findings) {
    fuzz::require(!finding.summary.zh.empty() && !finding.evidence.empty());
  }
  return 0;
}
