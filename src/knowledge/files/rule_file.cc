#include "knowledge/files/rule_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/strings.h"
#include "base/time.h"
#include "knowledge/files/near.h"
#include "knowledge/files/toml_tree.h"

namespace faultline {
namespace {

using Kind = TomlValue::Kind;
using Strings = std::vector<std::string>;

// Past this, a file is no rules file, and finding a hint for each further mistake would only take time.
constexpr std::size_t kMostMistakes = 200;

bool is_valid_id(std::string_view id) {
  const auto allowed = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-' || c == '.'; };
  return std::ranges::all_of(id, allowed) && contains(id, ".") && !id.starts_with('.') && !id.ends_with('.');
}

// One TOML table. Reading a key declares it, so that finish() can name the keys that mean nothing.
class Fields {
 public:
  Fields(const TomlValue& table, const std::string& file, std::vector<Error>& mistakes)
      : table_(table), file_(file), mistakes_(mistakes) {}

  [[nodiscard]] Fields within(const TomlValue& table) const { return {table, file_, mistakes_}; }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file_, table_.line); }

  void mistake(const TomlValue& at, std::string what, std::string hint) {
    mistakes_.push_back(
        {.where = fmt::format("{}:{}", file_, at.line), .what = std::move(what), .hint = std::move(hint)});
  }
  // At the line of `key`, or of the table if the key is absent.
  void mistake(const char* key, std::string what, std::string hint) {
    const TomlValue* value = take(key);
    mistake(value != nullptr ? *value : table_, std::move(what), std::move(hint));
  }

  const TomlValue* take(const char* key) {
    if (std::ranges::find(known_, key) == known_.end()) known_.emplace_back(key);
    const auto found = std::ranges::find(table_.children, key, &TomlValue::key);
    return found == table_.children.end() ? nullptr : &*found;
  }

  void read(const char* key, std::string& out) {
    const TomlValue* value = take(key);
    if (value != nullptr && expect(*value, Kind::kString, "text", "\"...\"")) out = value->string;
  }

  void read(const char* key, bool& out) {
    const TomlValue* value = take(key);
    if (value != nullptr && expect(*value, Kind::kBool, "true or false", "true")) out = value->integer != 0;
  }

  void read(const char* key, Strings& out) {
    if (const TomlValue* value = take(key)) out = strings(*value, key);
  }

  template <Named E>
  void read(const char* key, E& out) {
    const TomlValue* value = take(key);
    if (value != nullptr && expect(*value, Kind::kString, "text", "\"...\"")) out = named<E>(*value, value->string);
  }

  // Text in one language replaces both, so that a row never mixes its own words with its rule's.
  void read(const char* key, Text& out) {
    const TomlValue* value = take(key);
    if (value == nullptr) return;
    out = {.en = value->string};
    if (value->kind == Kind::kString || !expect(*value, Kind::kTable, "text", "\"...\"")) return;
    Fields languages = within(*value);
    languages.read("en", out.en);
    languages.read("zh", out.zh);
    languages.finish();
  }

  void read(const char* key, std::vector<Text>& out) {
    const TomlValue* value = take(key);
    if (value == nullptr) return;
    Strings en;
    Strings zh;
    if (value->kind == Kind::kTable) {
      Fields languages = within(*value);
      languages.read("en", en);
      languages.read("zh", zh);
      languages.finish();
    } else {
      en = strings(*value, key);
    }
    if (!en.empty() && !zh.empty() && en.size() != zh.size()) {
      mistake(*value, fmt::format("'{}' has {} steps in English and {} in Chinese", key, en.size(), zh.size()),
              "give the same steps in both languages, or only one language");
    }
    out.assign(std::max(en.size(), zh.size()), Text{});
    for (std::size_t i = 0; i < en.size(); ++i) out[i].en = std::move(en[i]);
    for (std::size_t i = 0; i < zh.size(); ++i) out[i].zh = std::move(zh[i]);
  }

  // One string counts as a list of one.
  Strings strings(const TomlValue& value, std::string_view key) {
    const std::span<const TomlValue> items = value.kind == Kind::kArray ? value.children : std::span(&value, 1);
    Strings out;
    for (const TomlValue& item : items) {
      if (item.kind == Kind::kString && !item.string.empty()) {
        out.push_back(item.string);
      } else {
        mistake(item, fmt::format("'{}' must be a list of texts, none of them empty", key),
                fmt::format(R"(write {} = ["...", "..."])", key));
      }
    }
    return out;
  }

  template <Named E>
  E named(const TomlValue& at, const std::string& name) {
    if (const auto value = from_name<E>(name)) return *value;
    constexpr auto kNames = names_of(E{});
    const Strings names(kNames.begin(), kNames.end());
    mistake(at, fmt::format("'{}' is not a value of '{}'", name, at.key),
            did_you_mean(name, names, "use one of " + join(names, ", ")));
    return E{};
  }

  // The tables written [[key]].
  std::span<const TomlValue> tables(const char* key) {
    const TomlValue* value = take(key);
    if (value == nullptr) return {};
    const auto is_table = [](const TomlValue& item) { return item.kind == Kind::kTable; };
    if (value->kind == Kind::kArray && std::ranges::all_of(value->children, is_table)) return value->children;
    mistake(*value, fmt::format("'{}' must be a list of tables", key),
            fmt::format("start each with a line [[{}]], in double brackets", key));
    return {};
  }

  bool expect(const TomlValue& value, Kind kind, const char* wanted, const char* example) {
    if (value.kind == kind) return true;
    mistake(value, fmt::format("'{}' must be {}", value.key, wanted), fmt::format("write {} = {}", value.key, example));
    return false;
  }

  void finish() {
    for (const TomlValue& member : table_.children) {
      if (mistakes_.size() >= kMostMistakes || std::ranges::find(known_, member.key) != known_.end()) continue;
      mistake(member, fmt::format("'{}' is not a key here", member.key),
              did_you_mean(member.key, known_, "the keys are " + join(known_, ", ")));
    }
  }

 private:
  const TomlValue& table_;
  const std::string& file_;
  std::vector<Error>& mistakes_;
  Strings known_;
};

void read_meaning(Fields& fields, Meaning& meaning) {
  fields.read("role", meaning.role);
  fields.read("category", meaning.category);
  fields.read("severity", meaning.severity);
  fields.read("scope", meaning.scope);
  fields.read("action", meaning.action);
  if (fields.take("phase") != nullptr) fields.read("phase", meaning.phase.emplace());
  fields.read("codes", meaning.codes);
  fields.read("title", meaning.title);
  fields.read("explanation", meaning.explanation);
  fields.read("advice", meaning.advice);
  fields.read("causes", meaning.causes);
  fields.read("confirmed", meaning.confirmed);
  fields.read("vague", meaning.vague);
}

void read_keywords(Fields& fields, Rule& rule) {
  const TomlValue* value = fields.take("keywords");
  if (value == nullptr) return;
  if (value->kind == Kind::kArray && !value->children.empty() && value->children.front().kind == Kind::kArray) {
    for (const TomlValue& list : value->children) rule.keywords.push_back(fields.strings(list, "keywords"));
  } else if (value->kind != Kind::kArray || !value->children.empty()) {
    rule.keywords.push_back(fields.strings(*value, "keywords"));
  }
  const auto breaks_line = [](const std::string& word) { return word.find_first_of("\r\n") != std::string::npos; };
  for (const Strings& list : rule.keywords) {
    if (list.empty() || std::ranges::any_of(list, breaks_line)) {
      fields.mistake(*value, "a list of keywords is empty, or holds a line break", "a rule looks at one line");
    }
  }
}

void read_table(Fields& fields, Rule& rule) {
  const TomlValue* table = fields.take("table");
  if (table == nullptr) return;
  const char* hint = R"(start each row with a line [rule.table."CODE"])";
  if (table->kind != Kind::kTable) return fields.mistake(*table, "'table' must hold rows", hint);
  for (const TomlValue& row : table->children) {
    if (row.kind != Kind::kTable) {
      fields.mistake(row, fmt::format("'{}' is not a row", row.key), hint);
      continue;
    }
    Fields row_fields = fields.within(row);
    read_meaning(row_fields, rule.table[row.key] = rule.meaning);
    std::string origin;  // a row may credit a source of its own
    row_fields.read("origin", origin);
    row_fields.finish();
  }
}

Rule read_rule(Fields fields) {
  Rule rule{.where = fields.where()};
  fields.read("id", rule.id);
  if (!is_valid_id(rule.id)) {
    fields.mistake("id", rule.id.empty() ? "the rule has no id" : fmt::format("'{}' is not a valid id", rule.id),
                   R"(write id = "component.name", in lower-case letters, digits and hyphens)");
  }
  fields.read("aliases", rule.aliases);
  if (const TomlValue* sources = fields.take("sources")) {
    for (const std::string& name : fields.strings(*sources, "sources")) {
      rule.sources.push_back(fields.named<Source>(*sources, name));
    }
  }
  read_keywords(fields, rule);
  fields.read("pattern", rule.pattern);
  fields.read("unless", rule.unless);
  if (const TomlValue* within = fields.take("within")) {
    if (within->kind != Kind::kInteger || within->integer < 0 || within->integer > kWidestWindow) {
      fields.mistake(*within, fmt::format("'within' must be a number of lines, up to {}", kWidestWindow),
                     "write within = 10");
    }
    rule.within = static_cast<std::size_t>(within->integer);
  }
  fields.read("levels", rule.levels);
  fields.read("fallback", rule.fallback);
  fields.read("imported", rule.meaning.imported);
  fields.read("clears", rule.clears);
  fields.read("matches", rule.matches);
  fields.read("rejects", rule.rejects);
  fields.read("origin", rule.origin);
  read_meaning(fields, rule.meaning);
  read_table(fields, rule);
  fields.finish();

  if (rule.sources.empty() && !rule.keywords.empty()) {
    fields.mistake("sources", "the rule does not say which logs it is for",
                   R"(add, for example, sources = ["service"] for a job's own output)");
  }
  if (rule.keywords.empty() && !rule.pattern.empty()) {
    fields.mistake("pattern", "a pattern needs keywords",
                   "add keywords with a literal that every such line holds; the pattern is tried only on those lines");
  }
  if (rule.meaning.title.empty() && rule.clears.empty()) {
    fields.mistake("title", "the rule has no title", R"(add title = "What went wrong")");
  }
  return rule;
}

Mute read_mute(Fields fields) {
  Mute mute{.where = fields.where()};
  fields.read("keywords", mute.keywords);
  fields.read("pattern", mute.pattern);
  fields.read("rules", mute.rules);
  fields.finish();
  if (mute.rules.empty() == (mute.keywords.empty() && mute.pattern.empty())) {
    fields.mistake("rules", "a mute names either lines or rules",
                   "give keywords or a pattern to ignore lines, or rules = [...] to make what they find harmless");
  }
  return mute;
}

ExtraLog read_log(Fields fields) {
  ExtraLog log;
  fields.read("glob", log.glob);
  fields.read("source", log.source);
  fields.read("time_format", log.time_format);
  fields.finish();
  if (log.glob.empty()) fields.mistake("glob", "the log has no glob", R"(add, for example, glob = "agent-*.log")");
  if (const std::string_view unknown = unknown_time_field(log.time_format); !unknown.empty()) {
    fields.mistake("time_format", fmt::format("'{}' is not a part of a time", unknown),
                   "use %Y %y %m %b %d %H %M %S, %f for a fraction, or %s for Unix seconds");
  }
  return log;
}

}  // namespace

void parse_rule_file(std::string_view text, const std::string& name, RuleSet& set, std::vector<Error>& mistakes) {
  const Result<TomlValue> document = parse_toml(text, name);
  if (!document) return mistakes.push_back(document.error());
  Fields fields(*document, name, mistakes);
  const TomlValue* format = fields.take("format");
  if (format == nullptr || format->kind != Kind::kInteger || format->integer != kRuleFormat) {
    const bool newer = format != nullptr && format->integer > kRuleFormat;
    return fields.mistake("format", newer ? "these rules are in a newer format" : "the file does not give its format",
                          newer ? "use a newer faultline" : fmt::format("start it with format = {}", kRuleFormat));
  }
  const auto read_each = [&](const char* key, auto read, auto& into) {
    for (const TomlValue& table : fields.tables(key)) {
      const std::size_t earlier = mistakes.size();
      if (earlier >= kMostMistakes) return;
      auto item = read(fields.within(table));
      if (mistakes.size() == earlier) into.push_back(std::move(item));
    }
  };
  read_each("rule", read_rule, set.rules);
  read_each("mute", read_mute, set.mutes);
  read_each("log", read_log, set.logs);
  fields.finish();
}

void read_rule_file(const std::string& path, RuleSet& set, std::vector<Error>& mistakes) {
  const Result<std::string> text = read_file(path, kLargestRuleFile);
  if (!text) return mistakes.push_back(text.error());
  if (trim(*text).starts_with('{')) {
    return mistakes.push_back({.where = path + ":1",
                               .what = "this is JSON, and rules are TOML",
                               .hint = "convert a file of ascend-fd with 'faultline rules import FILE -o RULES'"});
  }
  parse_rule_file(*text, path, set, mistakes);
}

}  // namespace faultline
