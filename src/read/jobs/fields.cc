#include "read/jobs/fields.h"

#include <algorithm>

#include "base/strings.h"
#include "model/who.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::optional<std::string_view> value_at(std::string_view rest) {
  const bool separated = consume(rest, ":") || consume(rest, "=");
  consume(rest, " ");
  if (consume(rest, "[")) return before(rest, "]");
  if (!separated) return std::nullopt;
  return rest.substr(0, rest.find_first_of(" ,;)]}"));
}

}  // namespace

std::string_view field(std::string_view text, Names names) {
  for (const std::string_view name : names) {
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
      if (at > 0 && is_word(text[at - 1])) continue;
      if (const auto value = value_at(text.substr(at + name.size()))) return *value;
    }
  }
  return {};
}

std::optional<std::int64_t> number_field(std::string_view text, Names names) {
  std::string_view value = field(text, names);
  return consume_number(value);
}

std::optional<int> rank_field(std::string_view text, Names names) {
  std::string_view value = field(text, names);
  return take_rank(value);
}

std::optional<std::int64_t> number_after(std::string_view text, std::string_view marker) {
  text = without_leading(after(text, marker), " ");
  return consume_number(text);
}

std::optional<int> rank_after(std::string_view text, std::string_view marker) {
  text = without_leading(after(text, marker), " ");
  return take_rank(text);
}

std::optional<int> pid_after(std::string_view text, std::string_view marker) {
  text = without_leading(after(text, marker), " ");
  return take_pid(text);
}

std::vector<int> ranks_in(std::string_view text) {
  std::vector<int> ranks;
  while (!text.empty() && ranks.size() < kMaxRanks) {
    const std::optional<int> first = take_rank(text);
    if (!first) {
      text = is_digit(text[0]) ? without_leading(text, "0123456789") : text.substr(1);
      continue;
    }
    // Only a node's tasks are written as a range, and a few bytes must not grow into a million ranks.
    constexpr int kLongestRange = 1024;
    const int last =
        consume(text, "-") ? std::min(take_rank(text).value_or(*first), *first + kLongestRange - 1) : *first;
    for (int rank = *first; rank <= last; ++rank) ranks.push_back(rank);
  }
  return ranks;
}

bool contains_any(std::string_view text, Names parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return contains(text, part); });
}

std::string operation_name(std::string_view name) {
  std::string plain = lower(before(name.substr(name.find(':') + 1), " "));
  std::erase(plain, '_');
  // A name that a terminal damaged must not count as another operation.
  if (!std::all_of(plain.begin(), plain.end(), is_word)) return {};
  if (plain.ends_with("base")) plain.resize(plain.size() - 4);
  return plain == "receive" ? "recv" : plain;
}

}  // namespace faultline
