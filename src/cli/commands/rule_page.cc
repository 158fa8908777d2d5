#include "cli/commands/rule_page.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace faultline {
namespace {

constexpr std::size_t kMostRelated = 8;
constexpr std::size_t kNameColumns = 36;

Text label(Role role) {
  if (role == Role::kHarmless) return {"harmless: it only looks bad", "无害：只是看起来像故障"};
  if (role == Role::kCause) return {"a cause: whatever logged it has a fault of its own", "原因：报错的一方自身有故障"};
  return {"a symptom: it follows from a fault here or elsewhere", "现象：由本处或别处的故障引起"};
}

Text label(Action action) {
  switch (action) {
    case Action::kNone:
      return {"nothing", "无需处理"};
    case Action::kInvestigate:
      return {"look further", "继续排查"};
    case Action::kFixCode:
      return {"fix the code", "修改代码"};
    case Action::kFixConfig:
      return {"fix the configuration", "修改配置"};
    case Action::kRestart:
      return {"restart the job", "重启任务"};
    case Action::kResetDevice:
      return {"reset the device", "复位设备"};
    case Action::kDrainNode:
      return {"drain the node", "隔离节点"};
  }
  return {};
}

std::string field(const Text& name, std::string_view value, Language language) {
  return value.empty() ? "" : pad(name.in(language), 12) + printable(value) + '\n';
}

std::string related(const Text& heading, const std::vector<Entry>& entries, Language language) {
  if (entries.empty()) return "";
  std::string out = '\n' + heading.in(language) + '\n';
  for (std::size_t i = 0; i < entries.size() && i < kMostRelated; ++i) out += entry_line(entries[i], language);
  if (entries.size() > kMostRelated) {
    out += say("  and {} more\n", "  另有 {} 条\n", entries.size() - kMostRelated).in(language);
  }
  return out;
}

std::vector<Entry> effects_of(const Knowledge& knowledge, const Entry& entry) {
  std::vector<Entry> effects;
  for (const std::string& effect : entry.meaning.causes) {
    const Rule* rule = knowledge.find(before(effect, ":"));
    if (rule == nullptr) continue;
    const std::string row(after(effect, ":"));
    effects.push_back({rule, row, *knowledge.meaning(rule->id, row.empty() ? Captures() : Captures{{"code", row}})});
  }
  return effects;
}

}  // namespace

std::string entry_line(const Entry& entry, Language language) {
  return fmt::format("  {} {}\n", pad(printable(entry.name()), kNameColumns),
                     printable(entry.meaning.title.in(language)));
}

std::string meaning_page(const Knowledge& knowledge, const Entry& entry, Language language) {
  const Meaning& meaning = entry.meaning;
  const std::string name = meaning.codes.empty() ? entry.name() : join(meaning.codes, ", ");
  std::string out = printable(name + ": " + meaning.title.in(language)) + "\n\n";
  if (!meaning.explanation.empty()) out += printable(meaning.explanation.in(language)) + "\n\n";
  out += say("What to do: {}\n", "处理方式：{}\n", label(meaning.action)).in(language);
  for (std::size_t i = 0; i < meaning.advice.size(); ++i) {
    out += fmt::format("  {}. {}\n", i + 1, printable(meaning.advice[i].in(language)));
  }
  out += related({"It can follow from:", "可能由以下故障引起："}, causes_of(knowledge, entry), language);
  out += related({"It can lead to:", "可能导致："}, effects_of(knowledge, entry), language);
  out += '\n' + field({"Rule", "规则"}, entry.name(), language);
  out += field({"Role", "角色"}, label(meaning.role).in(language), language);
  if (meaning.category != Category::kUnknown) {
    out += field({"Category", "类别"}, label(meaning.category).in(language), language);
  }
  out += field({"Origin", "出处"}, entry.rule->origin, language);
  if (!meaning.confirmed) {
    const Text caveat{"no real line was seen, so it never gives high confidence",
                      "未见过真实日志，因此不会给出高置信度"};
    out += field({"Unconfirmed", "未经确认"}, caveat.in(language), language);
  }
  return out;
}

std::string recognition_page(const Rule& rule, Language language) {
  const auto quoted = [](const std::vector<std::string>& words) {
    return words.empty() ? "" : '"' + join(words, "\", \"") + '"';
  };
  std::vector<std::string> sources;
  for (const Source source : rule.sources) sources.emplace_back(name_of(source));
  std::string out = field({"Defined at", "定义位置"}, rule.where, language);
  out += field({"Sources", "日志来源"}, join(sources, ", "), language);
  out += field({"Levels", "日志级别"}, join(rule.levels, ", "), language);
  for (const auto& keywords : rule.keywords) out += field({"Keywords", "关键字"}, quoted(keywords), language);
  out += field({"Pattern", "正则"}, rule.pattern, language);
  out += field({"Unless", "排除"}, quoted(rule.unless), language);
  out += field({"Clears", "清除"}, rule.clears, language);
  for (const std::string& sample : rule.matches) out += field({"Matches", "匹配"}, sample, language);
  for (const std::string& sample : rule.rejects) out += field({"Rejects", "不匹配"}, sample, language);
  if (!rule.table.empty()) out += Text{"\nRows:\n", "\n码表：\n"}.in(language);
  for (const auto& [code, row] : rule.table) out += entry_line({&rule, code, fill(row, {{"code", code}})}, language);
  return out;
}

Json to_json(const Entry& entry, Language language) {
  const Meaning& meaning = entry.meaning;
  Json::Array advice;
  for (const Text& step : meaning.advice) advice.emplace_back(step.in(language));
  return Json::Object{{"id", entry.name()},
                      {"codes", Json::array_of(meaning.codes)},
                      {"role", name_of(meaning.role)},
                      {"category", name_of(meaning.category)},
                      {"severity", name_of(meaning.severity)},
                      {"action", name_of(meaning.action)},
                      {"title", meaning.title.in(language)},
                      {"explanation", meaning.explanation.in(language)},
                      {"advice", std::move(advice)},
                      {"causes", Json::array_of(meaning.causes)},
                      {"origin", entry.rule->origin},
                      {"confirmed", meaning.confirmed}};
}

Error unknown_entry(const Knowledge& knowledge, const std::string& query) {
  const std::vector<std::string> near = suggestions(knowledge, query);
  return {.what = fmt::format("'{}' is no code or rule that faultline knows", shorten(query, 80)),
          .hint = near.empty() ? "'faultline rules list' shows them all" : "did you mean " + join(near, ", ") + "?"};
}

}  // namespace faultline
