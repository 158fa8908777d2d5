#include "knowledge/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/sequences.h"
#include "base/strings.h"
#include "base/time.h"
#include "knowledge/files/rule_file.h"
#include "knowledge/matcher.h"
#include "knowledge/pattern_literals.h"

namespace faultline {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t kTrainLogWindow = 10;
constexpr std::size_t kLongestCode = 200;

tl::unexpected<Error> refuse(std::string why) { return fail({.what = std::move(why)}); }

// A user's entity spells the key "attribute.class"; the stored form nests it.
const Json& field(const Json& entity, const char* group, const std::string& key) {
  const Json& flat = entity[std::string(group) + "." + key];
  return flat.is_null() ? entity[group][key] : flat;
}

// A string, or a list of them, without the empty ones.
Strings strings_of(const Json& value) {
  Strings out;
  for (const Json& item : value.kind() == Json::Kind::kArray ? std::span(value.items()) : std::span(&value, 1)) {
    if (!item.string().empty()) out.emplace_back(item.string());
  }
  return out;
}

Source source_of_kind(std::string_view kind) {
  if (kind == "CANN_Plog" || kind == "CANN_Device") return Source::kCann;
  if (kind == "OS" || kind.starts_with("OS-")) return Source::kHost;
  if (kind.starts_with("NPU_")) return Source::kDevice;
  if (kind.starts_with("DL_") || kind == "NodeDLog") return Source::kCluster;
  return kind.starts_with("BMC") || kind.starts_with("LCNE") ? Source::kManagement : Source::kService;
}

void convert_sources(const Json& entity, Rule& rule) {
  std::set<Source> sources;
  for (const std::string_view part : split(entity["source_file"].string(), '|')) {
    const std::string_view kind = trim(part);
    if (kind.empty()) continue;
    sources.insert(source_of_kind(kind));
    if (kind == "NPU_Host") sources.insert(Source::kHost);
    if (kind == "TrainLog" || kind == "PyMotor_vLLM_Log") rule.within = kTrainLogWindow;
  }
  rule.sources.assign(sources.begin(), sources.end());
  if (!sources.contains(Source::kCann)) rule.levels = {"ERROR", "WARNING", "EVENT", "INFO", "DEBUG", "TRACE"};
}

std::vector<Strings> keyword_lists(const Json& value) {
  std::vector<Strings> lists;
  const bool nested = !value.items().empty() && value.items().front().kind() == Json::Kind::kArray;
  for (const Json& list : nested ? std::span(value.items()) : std::span(&value, 1)) {
    Strings keywords = strings_of(list);
    if (!keywords.empty() && join(keywords, "").find_first_of("\r\n") == std::string::npos) {
      lists.push_back(std::move(keywords));
    }
  }
  return lists;
}

// The rule matches without its captures too, as the entity does.
void convert_captures(const Json& entity, Rule& rule, Strings& losses) {
  std::string captures(entity["attr_regex"].string());
  if (captures.empty()) return;
  captures = replace_all(replace_all(captures, "<complement>", "<code>"), "<error_code>", "<code>");
  captures = replace_all(captures, "<source_device>", "<device>");
  const std::string otherwise = rule.pattern.empty() ? "" : ".*?(?:" + rule.pattern + ")";
  const std::string pattern = fmt::format("^(?:.*?(?:{})|{})", captures, otherwise);
  if (const std::string error = Pattern(pattern).error(); !error.empty()) {
    losses.push_back("it captures nothing, since RE2 refuses its attr_regex: " + error);
  } else {
    rule.pattern = pattern;
  }
}

Result<void> convert_recognition(const Json& entity, Rule& rule, Strings& losses) {
  convert_sources(entity, rule);
  rule.keywords = keyword_lists(field(entity, "regex", "in"));
  for (const Json& option : field(entity, "regex", "opt").items()) {
    for (Strings& list : keyword_lists(option["in"])) rule.keywords.push_back(std::move(list));
    Strings all;
    for (const Strings& list : keyword_lists(option["all"])) all.insert(all.end(), list.begin(), list.end());
    if (all.empty()) continue;
    rule.keywords.push_back(std::move(all));
    rule.within = std::clamp<std::int64_t>(option["max_lines"].integer().value_or(kTrainLogWindow), 0, kWidestWindow);
    losses.emplace_back("its lists under 'all' must come in the order given");
  }
  for (const Strings& keywords : rule.keywords) rule.matches.push_back(join(keywords, " "));

  if (const std::string_view regex = field(entity, "regex", "regex").string();
      rule.keywords.empty() && !regex.empty()) {
    if (const std::string error = Pattern(regex).error(); !error.empty())
      return refuse("RE2 refuses its regex: " + error);
    for (std::string& literal : required_literals(regex)) rule.keywords.push_back({std::move(literal)});
    if (rule.keywords.empty()) return refuse("its regex has no literal text to search for");
    rule.pattern = regex;
  }
  if (rule.keywords.empty()) return refuse("it has no keywords");
  if (rule.sources.empty()) return refuse("it has no source_file");
  if (std::ranges::all_of(rule.keywords, [](const Strings& list) { return list.size() == 1; })) rule.within = 0;
  convert_captures(entity, rule, losses);
  return {};
}

// ascend-fd fills each "{}" in its own code, so which capture it stands for is not known.
std::string plain_text(const std::string& text) {
  return fill({.title = {.en = replace_all(text, "{}", "...")}}, {}).title.en;
}

Category category_of(const Json& entity) {
  const std::string_view kind = field(entity, "attribute", "class").string();
  const std::string_view component = field(entity, "attribute", "component").string();
  if (kind == "Network" || component == "LCNE") return Category::kNetwork;
  if (kind == "Hardware") return Category::kDeviceHardware;
  return kind == "User" ? Category::kUserCode : Category::kUnknown;
}

Result<void> convert_meaning(const std::string& code, const Json& entity, Rule& rule) {
  Meaning& meaning = rule.meaning;
  std::array<Strings, 2> advice;
  for (const auto& [suffix, side] : {std::pair{"_en", &Text::en}, std::pair{"_zh", &Text::zh}}) {
    const auto lines = [&, suffix = suffix](const char* key) {
      return strings_of(field(entity, "attribute", key + std::string(suffix)));
    };
    const std::string cause = join(lines("cause"), " ");
    if (!cause.empty()) meaning.title.*side = plain_text(fmt::format("{} ({})", cause, code));
    meaning.explanation.*side = plain_text(join(lines("description"), " "));
    advice[side == &Text::en ? 0 : 1] = lines("suggestion");
  }
  if (meaning.title.empty()) return refuse("it has no attribute.cause_zh or attribute.cause_en");
  auto& [en, zh] = advice;
  if (!en.empty() && !zh.empty() && en.size() != zh.size()) advice = {Strings{join(en, " ")}, Strings{join(zh, " ")}};
  for (std::size_t i = 0; i < std::max(en.size(), zh.size()); ++i) {
    meaning.advice.push_back({i < en.size() ? plain_text(en[i]) : "", i < zh.size() ? plain_text(zh[i]) : ""});
  }
  meaning.category = category_of(entity);
  const bool of_a_process = std::ranges::any_of(rule.sources, [](Source source) { return source <= Source::kService; });
  if (!of_a_process) meaning.scope = rule.sources.back() == Source::kDevice ? Scope::kDevice : Scope::kNode;
  meaning.codes = {code};
  if (contains(rule.pattern, "(?P<code>")) meaning.codes.emplace_back("{code}");
  meaning.confirmed = false;
  return {};
}

class Converter {
 public:
  Converter(const Knowledge& built_in, Imported& imported) : imported_(imported) {
    for (const Rule& rule : built_in.rules()) {
      for (const std::string& code : rule.meaning.codes) built_in_.try_emplace(code, rule.id);
      for (const auto& [code, row] : rule.table) built_in_.try_emplace(code, rule.id + ":" + code);
    }
  }

  void convert(const Json::Object& entities, bool stored_form) {
    std::vector<const Json::Object::value_type*> converted;
    for (const auto& member : entities) {
      if (add(member.first, member.second, stored_form)) converted.push_back(&member);
    }
    for (std::size_t i = 0; i < converted.size(); ++i) link(converted[i]->first, converted[i]->second, rules()[i]);
  }

 private:
  std::vector<Rule>& rules() { return imported_.set.rules; }

  std::string id_for(const std::string& code) {
    std::string id = "imported.";
    for (const char c : lower(code)) id += is_letter(c) || is_digit(c) ? c : '-';
    const int seen = ++id_uses_[id];
    return seen == 1 ? id : fmt::format("{}.{}", id, seen);
  }

  bool add(const std::string& code, const Json& entity, bool stored_form) {
    Rule rule{.origin = "ascend-fd entity " + code};
    Strings losses;
    const Result<void> done =
        code.empty() || code.size() > kLongestCode || contains(code, "{")
            ? refuse("that is no valid code")
            : convert_recognition(entity, rule, losses).and_then([&] { return convert_meaning(code, entity, rule); });
    if (!done) {
      imported_.not_converted.push_back(code + ": " + done.error().what);
      return false;
    }
    for (const std::string& loss : losses) imported_.in_part.push_back(fmt::format("{}: {}", code, loss));
    ids_[code] = rule.id = id_for(code);
    // A site wrote its own entities, in one language, because they are faults. The vendor's catalogue, in two, holds
    // symptoms and noise as well.
    rule.meaning.imported = stored_form && !rule.meaning.title.en.empty() && !rule.meaning.title.zh.empty();
    rules().push_back(std::move(rule));
    return true;
  }

  // The code of an entity that captures a vendor's code is followed by that: "AISW_CANN_ERRCODE_Custom_EI0002".
  [[nodiscard]] Strings targets_of(const std::string& code) const {
    if (const auto whole = ids_.find(code); whole != ids_.end()) return {whole->second};
    Strings targets;
    const std::size_t cut = code.rfind('_');
    const std::string captured = code.substr(cut + 1);
    if (const auto stem = ids_.find(code.substr(0, cut)); stem != ids_.end() && !captured.empty()) {
      targets.push_back(stem->second + ":" + captured);
    }
    if (const auto own = built_in_.find(captured); own != built_in_.end() && !is_digit(captured[0])) {
      targets.push_back(own->second);
    }
    return targets;
  }

  // The rows that "src.event_code == 'CODE_A' or ..." names; "" is the entity itself. Nothing for any other condition.
  static std::optional<Strings> rows_of(const std::string& code, std::string expression) {
    expression = replace_all(replace_all(replace_all(expression, "\"", "'"), " or ", "|"), "||", "|");
    std::erase_if(expression, [](char c) { return c == ' ' || c == '(' || c == ')'; });
    // An edge needs a shared device anyway.
    if (expression.empty() || expression == "src.source_device==dest.source_device") return Strings{""};
    Strings rows;
    for (std::string_view term : split(expression, '|')) {
      if (!consume(term, "src.event_code=='") || !consume(term, code) || !term.ends_with('\'')) return std::nullopt;
      term.remove_suffix(1);
      if (!term.empty() && (!consume(term, "_") || !std::ranges::all_of(term, is_word))) return std::nullopt;
      rows.emplace_back(term);
    }
    return rows;
  }

  void link(const std::string& code, const Json& entity, Rule& rule) {
    std::map<std::string, std::set<std::string>> causes_by_row;
    for (const Json& edge : entity["rule"].items()) {
      const std::string target(edge["dst_code"].string());
      const std::string expression(edge["expression"].string());
      const Strings targets = targets_of(target);
      std::optional<Strings> rows = rows_of(code, expression);
      if (rows && !join(*rows, "").empty() && !contains(rule.pattern, "(?P<code>")) rows.reset();
      if (targets.empty() || !rows) {
        imported_.in_part.push_back(
            fmt::format("{}: its link to {} is left out, since {}", code, target,
                        rows ? "that has no rule" : "rules have no condition like " + expression));
        continue;
      }
      for (const std::string& row : *rows) causes_by_row[row].insert(targets.begin(), targets.end());
    }
    const std::set<std::string> always = causes_by_row[""];
    rule.meaning.causes.assign(always.begin(), always.end());
    for (auto& [row, causes] : causes_by_row) {
      causes.insert(always.begin(), always.end());
      if (!row.empty()) (rule.table[row] = rule.meaning).causes.assign(causes.begin(), causes.end());
    }
  }

  Imported& imported_;
  std::map<std::string, std::string> ids_;  // by the entity's code
  std::map<std::string, int> id_uses_;
  std::map<std::string, std::string> built_in_;  // by a vendor's code
};

void convert_blacklist(const Json& entries, Imported& imported) {
  for (std::size_t i = 0; i < entries.items().size(); ++i) {
    Strings words = strings_of(entries.items()[i]);
    if (words.empty()) {
      imported.not_converted.push_back(fmt::format("blacklist entry {}: it has no words", i));
    } else {
      imported.set.mutes.push_back({.keywords = std::move(words)});
    }
  }
}

void convert_configuration(const Json& file, Imported& imported) {
  for (const Json& custom : file["custom_parse_file"].items()) {
    const Strings kinds = strings_of(custom["source_file"]);
    const ExtraLog log{.glob = std::string(custom["file_path_glob"].string()),
                       .source = source_of_kind(kinds.empty() ? "" : kinds.front()),
                       .time_format = std::string(custom["log_time_format"].string())};
    if (log.glob.empty() || !unknown_time_field(log.time_format).empty()) {
      imported.not_converted.push_back("custom_parse_file " + log.glob + ": its glob or time format is not valid");
    } else {
      imported.set.logs.push_back(log);
    }
  }
  for (const auto& [key, value] : file.members()) {
    if (key != "custom_parse_file") imported.not_converted.push_back(key + ": faultline has no such setting");
  }
}

}  // namespace

Result<Imported> import_ascend_fd(const Json& file, const Knowledge& built_in) {
  if (file.kind() != Json::Kind::kObject) {
    return fail({.what = "this is no file of ascend-fd",
                 .hint = "give its kg-config.json, an entity file, custom-blacklist.json or custom-fd-config.json"});
  }
  Imported imported;
  if (!file["blacklist"].is_null()) {
    convert_blacklist(file["blacklist"], imported);
  } else if (!file["custom_parse_file"].is_null()) {
    convert_configuration(file, imported);
  } else {
    const Json& stored = file["knowledge-repository"];
    Converter(built_in, imported).convert(stored.is_null() ? file.members() : stored.members(), !stored.is_null());
  }
  return imported;
}

}  // namespace faultline
