#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "base/strings.h"
#include "base/unicode.h"
#include "cli/commands/rule_page.h"
#include "cli/knowledge_option.h"
#include "cli/output.h"
#include "knowledge/check.h"
#include "knowledge/files/rule_file.h"
#include "knowledge/import.h"
#include "knowledge/rule_writer.h"
#include "read/bytes/text_file.h"
#include "read/digest/checksum.h"

namespace faultline {
namespace {

Result<int> printed(std::string_view page) {
  return print(page).map([] { return kExitOk; });
}

Result<int> list(const Arguments& arguments) {
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  const Language language = language_of(arguments);
  std::string page;
  for (const Rule& rule : knowledge->rules()) {
    const Meaning meaning = fill(rule.meaning, {});
    Text title = rule.clears.empty() ? meaning.title : say("The end of {}", "{} 已恢复", rule.clears);
    if (!meaning.codes.empty()) title += verbatim(" [" + join(meaning.codes, ", ") + "]");
    if (!rule.table.empty()) title += say(" [{} codes]", " [{} 个错误码]", rule.table.size());
    page += fmt::format("{:<44} {:<8} {:<19} {}\n", rule.id, rule.clears.empty() ? name_of(meaning.role) : "clears",
                        name_of(meaning.category), printable(title.in(language)));
  }
  return printed(page);
}

Result<int> show(const Arguments& arguments) {
  const Result<Knowledge> knowledge = load_knowledge(arguments);
  if (!knowledge) return fail(knowledge.error());
  const std::string query = join(arguments.values("ID"), " ");
  const std::vector<Entry> entries = look_up(*knowledge, query);
  if (entries.empty()) return fail(unknown_entry(*knowledge, query));
  const Language language = language_of(arguments);
  const Rule* named = knowledge->find(query);
  return printed(meaning_page(*knowledge, entries.front(), language) +
                 recognition_page(named != nullptr ? *named : *entries.front().rule, language));
}

Result<int> check(const Arguments& arguments) {
  const std::vector<std::string> chosen = arguments.values("PATH");
  std::vector<std::string> paths = rule_paths(arguments);
  paths.insert(paths.end(), chosen.begin(), chosen.end());
  std::vector<Error> mistakes;
  const Knowledge knowledge = Knowledge::load_leniently(paths, mistakes);
  const auto add = [&](const std::vector<Error>& more) { mistakes.insert(mistakes.end(), more.begin(), more.end()); };
  std::size_t checked = 0;
  for (const Rule& rule : knowledge.rules()) {
    if (rule.built_in && !chosen.empty()) continue;
    ++checked;
    add(check_samples(rule));
    add(check_causes(rule, knowledge));
    if (arguments.has("--strict")) add(check_completeness(rule));
  }
  for (const Error& mistake : mistakes) std::fputs(describe(mistake).c_str(), stderr);
  return print(fmt::format("Rules checked: {}. Mistakes: {}.\n", checked, mistakes.size())).map([&] {
    return mistakes.empty() ? kExitOk : kExitUsage;
  });
}

constexpr std::string_view kSeal = "\n# `faultline rules import` may replace this file, until you edit it. Checksum: ";

std::string sealed(std::string_view rules) {
  return fmt::format("{}{}{:08x}\n", rules, kSeal, add_to_checksum(0, rules));
}

Result<int> import_file(const Arguments& arguments) {
  const std::string path = *arguments.value("FILE");
  const std::string output = *arguments.value("--output");
  const Result<Knowledge> built_in = Knowledge::load();
  if (!built_in) return fail(built_in.error());
  const Result<Imported> imported =
      read_text_file(path, kLargestRuleFile).and_then(parse_json).and_then([&](const Json& json) {
        return import_ascend_fd(json, *built_in);
      });
  if (!imported) {
    Error error = imported.error();
    if (error.where.empty()) error.where = path;
    return fail(std::move(error));
  }
  const RuleSet& set = imported->set;
  std::string page;
  for (const std::string& loss : imported->not_converted) page += "Not converted: " + printable(loss) + '\n';
  for (const std::string& loss : imported->in_part) page += "In part: " + printable(loss) + '\n';
  if (set.rules.empty() && set.mutes.empty() && set.logs.empty()) {
    std::fputs(page.c_str(), stderr);
    return fail({.where = path, .what = "nothing in it could be converted"});
  }
  const std::string rules = to_toml(set);
  // Without its last line it can be told from a hand's work only if it is what this import gives.
  const OutputKind imported_rules{.name = "rule file", .vouch = [&](std::string_view old) {
                                    return old == rules || old == sealed(old.substr(0, old.rfind(kSeal)));
                                  }};
  const Result<void> written = check_output_options(arguments, {{"--output", imported_rules}}).and_then([&] {
    return write_output(output, imported_rules, sealed(rules));
  });
  if (!written) return fail(written.error());
  return printed(page + fmt::format("Wrote {0}. Rules: {1}. Mutes: {2}. Logs: {3}. Not converted: {4}.\nUse it with "
                                    "--rules {0}, or put it in ~/.config/faultline/rules.\n",
                                    printable(output), set.rules.size(), set.mutes.size(), set.logs.size(),
                                    imported->not_converted.size()));
}

}  // namespace

Command rules_command() {
  return {.name = "rules",
          .summary = "List, show, check and import the fault knowledge",
          .subcommands = {
              {.name = "list",
               .summary = "Print a line for each rule",
               .options = {language_option(), rules_option()},
               .run = list},
              {.name = "show",
               .summary = "Print all of a rule, with the lines that it looks for",
               .options = {{.name = "ID", .help = "A rule's id, or a vendor's code", .many = true, .required = true},
                           language_option(),
                           rules_option()},
               .run = show},
              {.name = "check",
               .summary = "Find the mistakes in rules, and try each rule on its samples",
               .options = {{.name = "PATH", .help = "Files or folders of rules; by default all in force", .many = true},
                           {.name = "--strict", .help = "Also require an origin, and all texts in both languages"},
                           rules_option()},
               .run = check},
              {.name = "import",
               .summary = "Convert a catalogue, entity file, blacklist or configuration of ascend-fd into rules",
               .options = {{.name = "FILE", .help = "The JSON file, such as kg-config.json", .required = true},
                           {.name = "--output",
                            .alias = "-o",
                            .value = "RULES",
                            .help = "The rules file to write",
                            .required = true}},
               .run = import_file},
          }};
}

}  // namespace faultline
