#include "read/probe/saved_sweep_format.h"

#include "base/strings.h"
#include "read/bytes/kept_json.h"
#include "read/probe/saved_sweep.h"

namespace faultline {
namespace {

constexpr std::size_t kLargestReport = 128 << 20;
constexpr const char* kSweepKey = "probe.sweep";

// Any report of ours: the measurements come too late in it for the head to show them, and the other reports quote
// error lines that must not be read as a log's. A tool that sorts keys puts "schema" out of sight, and "codes" first.
bool is_saved_sweep(const Document& document) {
  const std::string_view head = trim(document.head);
  if (!head.starts_with('{')) return false;
  return contains(head, "\"faultline.report/") || (contains(head.substr(0, 80), "\"codes\"") &&
                                                   contains(head, "\"coverage\"") && contains(head, "\"bytes_read\""));
}

Result<void> read_sweep(Document& document, Digest& digest) {
  Result<ProbeSweep> sweep = read_json_text(document, kLargestReport).and_then(probe::parse_saved_sweep);
  if (!sweep) return fail(sweep.error());
  sweep->quote.file = document.path;
  digest.attributes.push_back(
      {.quote = sweep->quote, .key = kSweepKey, .value = Json().add("probe", probe::to_json(*sweep)).dump()});
  return {};
}

}  // namespace

FileFormat saved_sweep_format() { return {"probe", is_saved_sweep, read_sweep}; }

std::vector<ProbeSweep> take_sweeps(Digest& digest) {
  std::vector<ProbeSweep> sweeps;
  for (const Attribute& attribute : digest.attributes) {
    if (attribute.key != kSweepKey) continue;
    if (Result<ProbeSweep> sweep = probe::parse_saved_sweep(attribute.value)) {
      sweep->quote = attribute.quote;
      sweeps.push_back(std::move(*sweep));
    } else {
      digest.coverage.skipped.push_back({attribute.quote.file.str(), verbatim(reason(sweep.error()))});
    }
  }
  std::erase_if(digest.attributes, [](const Attribute& attribute) { return attribute.key == kSweepKey; });
  return sweeps;
}

}  // namespace faultline
