#include "knowledge/files/rule.h"

#include <strings.h>

#include "base/strings.h"

namespace faultline {
namespace {

// Removes text up to and including the next {name}, and gives the name. A shell's ${name} is plain text.
std::optional<std::string_view> next_placeholder(std::string_view& text, std::string& passed) {
  for (std::size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{', open + 1)) {
    std::size_t close = open + 1;
    while (close < text.size() && is_word(text[close])) ++close;
    if (close == open + 1 || close == text.size() || text[close] != '}' || !is_letter(text[open + 1])) continue;
    if (open > 0 && text[open - 1] == '$') continue;
    const std::string_view name = text.substr(open + 1, close - open - 1);
    passed += text.substr(0, open);
    text.remove_prefix(close + 1);
    return name;
  }
  return std::nullopt;
}

// Whether every capture was there.
bool fill_in(std::string& text, const Captures& captures) {
  if (text.find('{') == std::string::npos) return true;
  bool complete = true;
  std::string filled;
  std::string_view rest = text;
  while (const auto name = next_placeholder(rest, filled)) {
    const auto found = captures.find(std::string(*name));
    complete = complete && found != captures.end();
    filled += found != captures.end() ? found->second : "<" + std::string(*name) + ">";
  }
  text = filled.append(rest);
  return complete;
}

void fill_in(Text& text, const Captures& captures) {
  fill_in(text.en, captures);
  fill_in(text.zh, captures);
}

}  // namespace

bool same_code(std::string_view left, std::string_view right) {
  if (!consume(left, "0x")) consume(left, "0X");
  if (!consume(right, "0x")) consume(right, "0X");
  return left.size() == right.size() && (left.empty() || ::strncasecmp(left.begin(), right.begin(), left.size()) == 0);
}

const Meaning* find_row(const Rule& rule, std::string_view code) {
  if (const auto exact = rule.table.find(std::string(code)); exact != rule.table.end()) return &exact->second;
  for (const auto& [key, row] : rule.table) {
    if (same_code(key, code)) return &row;
  }
  return nullptr;
}

Meaning fill(Meaning meaning, const Captures& captures) {
  std::vector<std::string> codes;
  for (std::string& code : meaning.codes) {
    if (fill_in(code, captures)) codes.push_back(std::move(code));
  }
  meaning.codes = std::move(codes);
  fill_in(meaning.title, captures);
  fill_in(meaning.explanation, captures);
  for (Text& step : meaning.advice) fill_in(step, captures);
  return meaning;
}

std::vector<std::string> placeholders(std::string_view text) {
  std::vector<std::string> names;
  std::string passed;
  while (const auto name = next_placeholder(text, passed)) names.emplace_back(*name);
  return names;
}

}  // namespace faultline
