#include "knowledge/rule_writer.h"

#include <fmt/core.h>

#include "base/json.h"
#include "knowledge/files/rule_file.h"

namespace faultline {
namespace {

constexpr std::size_t kWidestLine = 120;

// JSON's escapes are TOML's too.
std::string toml(const std::string& text) {
  std::string out;
  append_json_string(out, text);
  return out;
}
std::string toml(bool flag) { return flag ? "true" : "false"; }
std::string toml(std::size_t number) { return std::to_string(number); }
std::string toml(Named auto value) { return toml(std::string(name_of(value))); }

template <typename T>
std::string toml(const std::vector<T>& items) {
  std::string flat;
  std::string tall;
  for (const T& item : items) {
    const std::string text = toml(item);
    flat += (flat.empty() ? "" : ", ") + text;
    tall += "\n  " + text + ",";
  }
  return "[" + (flat.size() <= kWidestLine ? flat : tall + "\n") + "]";
}

template <typename T>
void put(std::string& out, std::string_view key, const T& value, const T& usual = {}) {
  if (value != usual) out += fmt::format("{} = {}\n", key, toml(value));
}

void put_meaning(std::string& out, const Meaning& meaning, const Meaning& usual) {
  put(out, "role", meaning.role, usual.role);
  put(out, "category", meaning.category, usual.category);
  put(out, "severity", meaning.severity, usual.severity);
  put(out, "scope", meaning.scope, usual.scope);
  put(out, "action", meaning.action, usual.action);
  if (meaning.phase && meaning.phase != usual.phase) out += "phase = " + toml(*meaning.phase) + '\n';
  put(out, "confirmed", meaning.confirmed, usual.confirmed);
  put(out, "vague", meaning.vague, usual.vague);
  put(out, "codes", meaning.codes, usual.codes);
  put(out, "causes", meaning.causes, usual.causes);
  for (const auto& [name, side] : {std::pair{"en", &Text::en}, std::pair{"zh", &Text::zh}}) {
    if (meaning.title != usual.title) put(out, fmt::format("title.{}", name), meaning.title.*side);
    if (meaning.explanation != usual.explanation)
      put(out, fmt::format("explanation.{}", name), meaning.explanation.*side);
    std::vector<std::string> steps;
    for (const Text& step : meaning.advice) {
      if (!(step.*side).empty()) steps.push_back(step.*side);
    }
    if (meaning.advice != usual.advice) put(out, fmt::format("advice.{}", name), steps);
  }
}

void put_rule(std::string& out, const Rule& rule) {
  out += "\n[[rule]]\n";
  put(out, "id", rule.id);
  put(out, "aliases", rule.aliases);
  put(out, "sources", rule.sources);
  if (rule.keywords.size() == 1) {
    put(out, "keywords", rule.keywords.front());
  } else {
    put(out, "keywords", rule.keywords);
  }
  put(out, "within", rule.within);
  put(out, "pattern", rule.pattern);
  put(out, "unless", rule.unless);
  put(out, "levels", rule.levels);
  put(out, "fallback", rule.fallback);
  put(out, "imported", rule.meaning.imported);
  put(out, "clears", rule.clears);
  put_meaning(out, rule.meaning, Meaning());
  put(out, "origin", rule.origin);
  put(out, "matches", rule.matches);
  put(out, "rejects", rule.rejects);
  for (const auto& [code, row] : rule.table) {
    out += "\n[rule.table." + toml(code) + "]\n";
    put_meaning(out, row, rule.meaning);
  }
}

}  // namespace

std::string to_toml(const RuleSet& set) {
  std::string out = fmt::format("format = {}\n", kRuleFormat);
  for (const Rule& rule : set.rules) put_rule(out, rule);
  for (const Mute& mute : set.mutes) {
    out += "\n[[mute]]\n";
    put(out, "keywords", mute.keywords);
    put(out, "pattern", mute.pattern);
    put(out, "rules", mute.rules);
  }
  for (const ExtraLog& log : set.logs) {
    out += "\n[[log]]\n";
    put(out, "glob", log.glob);
    put(out, "source", log.source, Source::kService);
    put(out, "time_format", log.time_format);
  }
  return out;
}

}  // namespace faultline
