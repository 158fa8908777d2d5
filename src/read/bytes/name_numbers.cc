#include "read/bytes/name_numbers.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "base/strings.h"
#include "model/who.h"

namespace faultline {
namespace {

std::string without_additions(std::string_view name) {
  static const RE2 kAddition(
      R"(\d{9,}|\(\d+\)|（\d+）|(?:copy|副本) ?\d+|\d{1,3}(?:\.\d{1,3}){3}|\d\d?[-.]\d\d?[-.]20\d\d|)"
      R"(20\d\d[-_.年]?[01]\d[-_.月]?[0-3]\d(?:[-_t ]?\d\d[-_.:]?\d\d(?:[-_.:]?\d\d)?)?)");
  std::string plain = lower(name);
  RE2::GlobalReplace(&plain, kAddition, "~");
  return plain;
}

std::string_view without_separator(std::string_view text) {
  return text.substr(0, text.size() - (text.ends_with('_') || text.ends_with('-') || text.ends_with('.') ? 1 : 0));
}

bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.ends_with(word); });
}

// Calls `visit` with each number that is not too large for a rank, and the text before it.
void for_each_number(std::string_view name, const auto& visit) {
  const std::string plain = without_additions(name);
  for (std::size_t at = 0; (at = plain.find_first_of("0123456789", at)) != std::string::npos;) {
    const std::size_t end = plain.find_first_not_of("0123456789", at);
    const std::optional<int> number = to_int(std::string_view(plain).substr(at, end - at));
    if (number && *number < kMaxRanks) visit(*number, std::string_view(plain).substr(0, at));
    at = end;
  }
}

}  // namespace

std::optional<int> number_named(std::string_view name, std::string_view word) {
  std::optional<int> found;
  if (!contains(lower(name), word)) return found;
  for_each_number(name, [&](int number, std::string_view start) {
    start = without_separator(start);
    if (!start.ends_with(word)) return;
    start.remove_suffix(word.size());
    if (!start.empty() && is_letter(start.back()) && !start.ends_with("global")) return;
    start = without_separator(start);
    const std::string_view kind = start.substr(start.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1);
    if (!ends_with_any(kind, {"node", "local", "machine"}) && !(kind.size() == 2 && kind.ends_with('p')))
      found = number;  // as in "tp_rank"
  });
  return found;
}

std::optional<int> rank_of_folder(std::string_view path) {
  std::optional<int> found;
  for (const std::string_view folder : split(path.substr(0, path.size() - base_name(path).size()), '/')) {
    if (folder.starts_with("rank")) found = number_named(folder, "rank");
  }
  return found;
}

std::vector<int> unclaimed_numbers(std::string_view name) {
  std::vector<int> apart;
  std::vector<int> in_words;
  for_each_number(name, [&](int number, std::string_view start) {
    const std::string_view word = without_separator(start);
    if (ends_with_any(word,
                      {"rank",    "node", "host", "worker", "server", "pod",  "gpu",     "npu", "job",  "run",
                       "attempt", "step", "iter", "pid",    ".json",  ".pkl", ".pickle", ".bz", ".log", ".txt"})) {
      return;
    }
    (!start.empty() && is_letter(start.back()) ? in_words : apart).push_back(number);
  });
  return apart.empty() ? in_words : apart;
}

}  // namespace faultline
