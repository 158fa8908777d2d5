#include "base/strings.h"
#include "cli/commands/rule_page.h"
#include "cli/knowledge_option.h"
#include "cli/output.h"

namespace faultline {
namespace {

Result<int> explain(const Arguments& arguments) {
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  const std::string query = join(arguments.values("CODE"), " ");
  const std::vector<Entry> entries = look_up(*knowledge, query);
  if (entries.empty()) return fail(unknown_entry(*knowledge, query));

  const Language language = language_of(arguments);
  std::string page;
  if (arguments.value("--format") == "json") {
    Json::Array list;
    for (const Entry& entry : entries) list.push_back(to_json(entry, language));
    page = Json(std::move(list)).dump(2) + '\n';
  } else {
    page = meaning_page(*knowledge, entries.front(), language);
    if (entries.size() > 1)
      page += Text{"\nOther rules with this code:\n", "\n带有此错误码的其他规则：\n"}.in(language);
    for (const Entry& entry : std::span(entries).subspan(1)) page += entry_line(entry, language);
  }
  return print(page).map([] { return kExitOk; });
}

}  // namespace

Command explain_command() {
  return {
      .name = "explain",
      .summary = "Say what an error code or a rule means, and what to do",
      .details = "Examples:\n  faultline explain EI0002\n  faultline explain 507015\n  faultline explain Xid 79",
      .options = {{.name = "CODE", .help = "A vendor's code, or a rule's id", .many = true, .required = true},
                  {.name = "--format", .value = "FORMAT", .help = "Form of the answer", .choices = {"text", "json"}},
                  language_option(),
                  rules_option()},
      .run = explain};
}

}  // namespace faultline
