#include "base/time.h"
#include "fuzz.h"
#include "knowledge/check.h"
#include "knowledge/files/rule_file.h"
#include "knowledge/import.h"
#include "knowledge/rule_writer.h"

// Any text is rules or mistakes, and whatever is imported loads without a mistake.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  static const Knowledge kBuiltIn = Knowledge::load().value();
  const std::string_view text = fuzz::as_text(data, size);
  RuleSet set;
  std::vector<Error> mistakes;
  if (const Result<Json> json = parse_json(text)) {
    const Result<Imported> imported = import_ascend_fd(*json, kBuiltIn);
    if (imported) parse_rule_file(to_toml(imported->set), "imported", set, mistakes);
    fuzz::require(mistakes.empty());
  } else {
    parse_rule_file(text, "fuzzed", set, mistakes);
  }
  for (const Rule& rule : set.rules) std::ignore = check_samples(rule);
  for (const ExtraLog& log : set.logs) std::ignore = find_time(log.glob, log.time_format);
  return 0;
}
