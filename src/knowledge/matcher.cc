#include "knowledge/matcher.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"

namespace faultline {

Pattern::Pattern(std::string_view text) : text_(text) {}
Pattern::~Pattern() = default;

const RE2& Pattern::compiled() const {
  std::call_once(once_, [this] { compiled_ = std::make_unique<RE2>(std::string(text_), RE2::Quiet); });
  return *compiled_;
}

std::string Pattern::error() const { return text_.empty() ? "" : compiled().error(); }

std::vector<std::string> Pattern::capture_names() const {
  std::vector<std::string> names;
  for (const auto& [index, name] : compiled().CapturingGroupNames()) names.push_back(name);
  return names;
}

std::optional<Captures> Pattern::search(std::string_view line) const {
  if (text_.empty()) return Captures();
  const RE2& pattern = compiled();
  if (!pattern.ok()) return std::nullopt;
  // RE2's "." stops at a byte that is not UTF-8, which would hide the rest of the line.
  std::string repaired;
  if (!is_utf8(line)) line = repaired = valid_utf8(line);
  const auto& names = pattern.CapturingGroupNames();
  std::vector<re2::StringPiece> groups(names.empty() ? 0 : names.rbegin()->first + 1);
  if (!pattern.Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  Captures captures;
  for (const auto& [index, name] : names) {
    if (!groups[index].empty()) captures.try_emplace(name, groups[index].data(), groups[index].size());
  }
  return captures;
}

std::size_t keywords_found(std::string_view line, std::span<const std::string> keywords) {
  std::size_t found = 0;
  for (const std::string& keyword : keywords) {
    const std::size_t at = line.find(keyword);
    if (at == std::string_view::npos) break;
    line.remove_prefix(at + keyword.size());
    ++found;
  }
  return found;
}

std::string_view most_distinctive(const std::vector<std::string>& keywords) {
  static constexpr std::string_view kOrdinary =
      "[ERROR] [WARNING] [EVENT] [INFO] RUNTIME( ASCENDCL( HCCL( KERNEL( NCCL INFO kernel: [ascend] device_id= "
      "event_id=0x rank success torch.distributed. site-packages";
  return *std::ranges::max_element(keywords, {}, [](const std::string& keyword) {
    return std::pair(keyword.size() > 2 && !contains(kOrdinary, keyword), keyword.size());
  });
}

bool takes_level(const Rule& rule, std::string_view level) {
  if (level.empty()) return true;
  return rule.levels.empty() ? level == "ERROR" : std::ranges::find(rule.levels, level) != rule.levels.end();
}

std::optional<Captures> match_rule(const Rule& rule, const Pattern& pattern, std::string_view line,
                                   std::string_view level, const Surroundings& around) {
  const auto in_order = [&](const auto& keywords) {
    if (keywords_found(line, keywords) == keywords.size()) return true;
    return rule.within > 0 && around && contains(line, most_distinctive(keywords)) &&
           keywords_found(around(rule.within), keywords) == keywords.size();
  };
  const auto held = [&](const std::string& literal) { return contains(line, literal); };
  if (!takes_level(rule, level) || std::ranges::none_of(rule.keywords, in_order)) return std::nullopt;
  return std::ranges::any_of(rule.unless, held) ? std::nullopt : pattern.search(line);
}

}  // namespace faultline
