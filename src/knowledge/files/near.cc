#include "knowledge/files/near.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/sequences.h"
#include "base/strings.h"

namespace faultline {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(old.begin(), old.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(old);
    old.swap(row);
  }
  return old.back();
}

// The letter O is typed for a zero, and I or L for a one, more often than any other slip.
std::string fold_lookalikes(std::string_view word) {
  std::string folded = lower(word);
  for (char& c : folded) {
    if (c == 'o') c = '0';
    if (c == 'i' || c == 'l') c = '1';
  }
  return folded;
}

}  // namespace

std::vector<std::string> near_matches(std::string_view word, std::span<const std::string> known, std::size_t most) {
  const std::string plain = lower(word);
  const std::string typed = fold_lookalikes(word);
  const std::size_t allowed = std::clamp<std::size_t>(typed.size() / 3, 1, 3);
  std::vector<std::tuple<std::size_t, std::ptrdiff_t, std::string>> scored;
  for (const std::string& candidate : known) {
    const std::string folded = fold_lookalikes(candidate);
    const std::size_t gap = std::max(folded.size(), typed.size()) - std::min(folded.size(), typed.size());
    const std::size_t distance = gap > allowed ? gap : edit_distance(typed, folded);
    if (distance > allowed && (typed.size() < 3 || !contains(folded, typed))) continue;
    const auto shared_start = std::ranges::mismatch(plain, lower(candidate)).in1 - plain.begin();
    scored.emplace_back(std::min(distance, allowed + 1), -shared_start, candidate);
  }
  sort_unique(scored);
  std::vector<std::string> nearest;
  for (std::size_t i = 0; i < scored.size() && i < most; ++i) nearest.push_back(std::get<2>(scored[i]));
  return nearest;
}

std::string did_you_mean(std::string_view word, std::span<const std::string> known, std::string otherwise) {
  const std::vector<std::string> nearest = near_matches(word, known, 1);
  return nearest.empty() ? std::move(otherwise) : "did you mean '" + nearest.front() + "'?";
}

}  // namespace faultline
