#include "knowledge/lookup.h"

#include <algorithm>

#include "base/strings.h"
#include "knowledge/files/near.h"

namespace faultline {
namespace {

constexpr std::size_t kMostSuggestions = 6;

std::string simplified(std::string_view code) {
  std::string plain = lower(code);
  for (std::size_t at = plain.find("0x"); at != std::string::npos; at = plain.find("0x", at + 1)) {
    if (at == 0 || !is_word(plain[at - 1])) plain.erase(at, 2);
  }
  std::erase_if(plain, [](char c) { return contains(" \t-_:.=[]()", std::string_view(&c, 1)); });
  return plain;
}

std::vector<Entry> all_entries(const Knowledge& knowledge) {
  std::vector<Entry> entries;
  for (const Rule& rule : knowledge.rules()) {
    if (!rule.clears.empty()) continue;
    entries.push_back({&rule, "", fill(rule.meaning, {})});
    for (const auto& [code, row] : rule.table) entries.push_back({&rule, code, fill(row, {{"code", code}})});
  }
  return entries;
}

// Lower is more direct: a rule about the code itself comes before rules whose lines merely carry it.
std::optional<int> directness(const Entry& entry, const std::string& query) {
  const auto is_query = [&](const std::string& name) { return simplified(name) == query; };
  if (is_query(entry.name()) || (entry.row.empty() && std::ranges::any_of(entry.rule->aliases, is_query))) return 0;
  const std::vector<std::string>& codes = entry.meaning.codes;
  if (std::ranges::any_of(codes, is_query)) {
    if (entry.meaning.imported) return 5;
    if (is_query(entry.row) || simplified(entry.rule->id).ends_with(query)) return 1;
    return is_query(codes.front()) ? 2 : 3;
  }
  if (is_query(entry.row)) return 4;
  return std::nullopt;
}

}  // namespace

std::vector<Entry> look_up(const Knowledge& knowledge, std::string_view query) {
  const std::string plain = simplified(query);
  if (plain.empty()) return {};
  std::multimap<int, Entry> ranked;
  for (Entry& entry : all_entries(knowledge)) {
    if (const auto rank = directness(entry, plain)) ranked.emplace(*rank, std::move(entry));
  }
  std::vector<Entry> found;
  for (auto& [rank, entry] : ranked) found.push_back(std::move(entry));
  const Rule* clearing = knowledge.find(query);
  const Rule* cleared = found.empty() && clearing != nullptr ? knowledge.find(clearing->clears) : nullptr;
  if (cleared != nullptr) found.push_back({cleared, "", fill(cleared->meaning, {})});
  return found;
}

std::vector<std::string> suggestions(const Knowledge& knowledge, std::string_view query) {
  std::vector<std::string> names;
  std::vector<std::string> by_title;
  const std::string words = lower(trim(query));
  for (const Entry& entry : all_entries(knowledge)) {
    if (entry.row.empty()) names.push_back(entry.rule->id);
    names.insert(names.end(), entry.meaning.codes.begin(), entry.meaning.codes.end());
    const bool in_title = contains(lower(entry.meaning.title.en), words) || contains(entry.meaning.title.zh, words);
    if (in_title && words.size() > 2 && by_title.size() < kMostSuggestions) by_title.push_back(entry.name());
  }
  const std::vector<std::string> near = near_matches(trim(query), names, kMostSuggestions);
  return near.empty() ? by_title : near;
}

std::vector<Entry> causes_of(const Knowledge& knowledge, const Entry& entry) {
  const auto names_it = [&](const std::string& effect) {
    const std::string_view row = after(effect, ":");
    return knowledge.find(before(effect, ":")) == entry.rule && (row.empty() || same_code(row, entry.row));
  };
  std::vector<Entry> causes = all_entries(knowledge);
  std::erase_if(causes, [&](const Entry& cause) {
    const bool inherited = !cause.row.empty() && std::ranges::any_of(cause.rule->meaning.causes, names_it);
    return inherited || std::ranges::none_of(cause.meaning.causes, names_it);
  });
  return causes;
}

}  // namespace faultline
