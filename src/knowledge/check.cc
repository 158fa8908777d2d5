#include "knowledge/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/files/near.h"
#include "knowledge/matcher.h"

namespace faultline {
namespace {

constexpr std::size_t kLongestQuote = 120;

Error mistake(const Rule& rule, std::string_view what, std::string why, std::string hint) {
  return {rule.where, fmt::format("rule '{}' {}", rule.id, what), std::move(why), std::move(hint)};
}

// Of a sample that starts as CANN's lines do: "[ERROR] HCCL(".
std::string_view level_of(std::string_view sample) {
  if (!consume(sample, "[")) return {};
  const std::string_view level = before(sample, "] ");
  const std::string_view rest = after(sample, "] ");
  const std::string_view module = before(rest, "(");
  const bool shaped = std::ranges::all_of(level, is_letter) && std::ranges::all_of(module, is_word);
  return shaped && module.size() < rest.size() ? level : std::string_view();
}

Error why_no_match(const Rule& rule, const std::string& sample) {
  const auto because = [&](std::string_view why, std::string hint) {
    return mistake(rule, "does not match its own sample", fmt::format("{}: {}", why, shorten(sample, kLongestQuote)),
                   std::move(hint));
  };
  if (rule.keywords.empty()) return because("it has no keywords", "add keywords that the line holds");
  const auto missing = [&](const auto& keywords) { return keywords.size() - keywords_found(sample, keywords); };
  const auto& closest = *std::ranges::min_element(rule.keywords, {}, missing);
  if (missing(closest) > 0) {
    return because(fmt::format("the sample lacks the keyword \"{}\"", closest[keywords_found(sample, closest)]),
                   "keywords are case-sensitive and must appear in the order listed");
  }
  if (!takes_level(rule, level_of(sample))) {
    return because("the sample's level is not tried", fmt::format("add \"{}\" to levels", level_of(sample)));
  }
  for (const std::string& literal : rule.unless) {
    if (contains(sample, literal)) return because(fmt::format("it holds \"{}\"", literal), "take that out of unless");
  }
  return because("the pattern is not found in it", "the pattern is searched for anywhere in the line");
}

void for_each_meaning(const Rule& rule, const auto& visit) {
  visit(rule.meaning, "");
  for (const auto& [code, row] : rule.table) visit(row, code);
}

void check_placeholders(const Rule& rule, std::vector<std::string> known, std::vector<Error>& mistakes) {
  if (!rule.table.empty() && std::ranges::count(known, "code") == 0) {
    mistakes.push_back(mistake(rule, "has a table but captures no code", "", "add (?P<code>...) to its pattern"));
  }
  known.insert(known.end(), {"code", "device", "pid", "rank", "node"});  // these can come from the event's place
  std::set<std::string> used;
  for_each_meaning(rule, [&](const Meaning& meaning, const std::string&) {
    std::string text = meaning.title.en + meaning.title.zh + meaning.explanation.en + meaning.explanation.zh;
    for (const Text& step : meaning.advice) text += step.en + step.zh;
    for (std::string& name : placeholders(text + join(meaning.codes, " "))) used.insert(std::move(name));
  });
  for (const std::string& name : used) {
    if (std::ranges::count(known, name) > 0) continue;
    mistakes.push_back(mistake(rule, fmt::format("uses {{{}}}, which it does not capture", name), "",
                               did_you_mean(name, known, fmt::format("add (?P<{}>...) to its pattern", name))));
  }
}

}  // namespace

std::vector<Error> check_samples(const Rule& rule) {
  const Pattern pattern(rule.pattern);
  if (const std::string error = pattern.error(); !error.empty()) {
    return {mistake(rule, "has a pattern that is not valid", error, "patterns are RE2")};
  }
  std::vector<Error> mistakes;
  if (!rule.keywords.empty()) {
    check_placeholders(rule, pattern.capture_names(), mistakes);
    if (rule.matches.empty() && !rule.id.starts_with("imported.")) {
      mistakes.push_back(mistake(rule, "has no sample", "", R"(add matches = ["a real line that it must match"])"));
    }
  }
  for (const std::string& sample : rule.matches) {
    if (!match_rule(rule, pattern, sample, level_of(sample), {})) mistakes.push_back(why_no_match(rule, sample));
  }
  for (const std::string& sample : rule.rejects) {
    if (!match_rule(rule, pattern, sample, level_of(sample), {})) continue;
    mistakes.push_back(mistake(rule, "matches a line that it must reject", shorten(sample, kLongestQuote),
                               "add a keyword, a pattern, or a literal in unless"));
  }
  return mistakes;
}

std::vector<Error> check_causes(const Rule& rule, const Knowledge& knowledge) {
  std::set<std::string> effects;
  for_each_meaning(rule, [&](const Meaning& meaning, const std::string&) {
    effects.insert(meaning.causes.begin(), meaning.causes.end());
  });
  std::vector<Error> mistakes;
  for (const std::string& effect : effects) {
    const std::string_view id = before(effect, ":");
    const std::string_view code = after(effect, ":");
    const Rule* target = knowledge.find(id);
    if (target == nullptr) {
      std::vector<std::string> ids;
      for (const Rule& other : knowledge.rules()) ids.push_back(other.id);
      mistakes.push_back(mistake(rule, fmt::format("causes '{}', which is no rule", id), "",
                                 did_you_mean(id, ids, "'faultline rules list' shows the ids")));
    } else if (!code.empty() && !target->table.empty() && !target->meaning.imported &&
               find_row(*target, code) == nullptr) {
      mistakes.push_back(mistake(rule, fmt::format("causes '{}', which is no row", effect), "",
                                 fmt::format("'faultline rules show {}' lists the rows", id)));
    }
  }
  return mistakes;
}

std::vector<Error> check_completeness(const Rule& rule) {
  std::vector<Error> mistakes;
  const auto require = [&](bool present, std::string_view key, const std::string& row) {
    if (present) return;
    mistakes.push_back(mistake(rule, fmt::format("lacks {}{}", key, row.empty() ? "" : " in row " + row), "",
                               "a complete rule has its origin, and every text in English and Chinese"));
  };
  const auto in_both = [](const Text& text) { return !text.en.empty() && !text.zh.empty(); };
  require(!rule.origin.empty(), "an origin", "");
  if (!rule.clears.empty()) return mistakes;
  for_each_meaning(rule, [&](const Meaning& meaning, const std::string& row) {
    require(in_both(meaning.title), "title.en or title.zh", row);
    require(in_both(meaning.explanation), "explanation.en or explanation.zh", row);
    require(
        std::ranges::all_of(meaning.advice, in_both) && (!meaning.advice.empty() || meaning.role == Role::kHarmless),
        "advice.en or advice.zh", row);
  });
  return mistakes;
}

}  // namespace faultline
