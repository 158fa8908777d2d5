// print-keywords SOURCE: every literal that faultline looks for in that kind of log, one a line, for ripgrep's -f.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "knowledge/knowledge.h"
#include "read/readers_in_use.h"

int main(int argc, char** argv) {
  using namespace faultline;
  const std::optional<Source> source = argc == 2 ? from_name<Source>(argv[1]) : std::nullopt;
  const Result<Knowledge> knowledge = Knowledge::load();
  if (!source || !knowledge) {
    fmt::print(stderr, "{}", knowledge ? "usage: print-keywords cann|service|host\n" : describe(knowledge.error()));
    return 2;
  }
  std::set<std::string_view> keywords;
  for (const Trigger& trigger : knowledge->triggers(*source)) keywords.insert(trigger.literal);
  for (const DialectKind& dialect : all_dialects()) {
    if (std::ranges::find(dialect.sources, *source) == dialect.sources.end()) continue;
    keywords.insert(dialect.keywords.begin(), dialect.keywords.end());
    keywords.insert(dialect.error_keywords.begin(), dialect.error_keywords.end());
  }
  for (const std::string_view keyword : keywords) fmt::print("{}\n", keyword);
}
