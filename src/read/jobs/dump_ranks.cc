#include "read/jobs/dump_ranks.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/strings.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/name_numbers.h"

namespace faultline {
namespace {

constexpr int kNoNumber = -1;
constexpr std::size_t kExplicitNumbers = 2;

struct Sibling : UnrankedDump {
  std::vector<int> numbers;  // the rank in its name, that in its folder's, and then the bare numbers
};

// Equal for the dumps that one job wrote under one naming scheme, on whichever node.
std::string scheme_of(std::string_view path) {
  std::string scheme;
  for (const std::string_view folder : split(path.substr(0, path.size() - base_name(path).size()), '/')) {
    if (const FolderKind kind = folder_kind(folder); kind == FolderKind::kJob || kind == FolderKind::kGeneric)
      scheme.append(folder) += '/';
  }
  return scheme + name_pattern(base_name(path));
}

// A process lists only the groups that it is in.
bool is_in_all_groups(const Digest& facts, int rank) {
  return rank != kNoNumber && std::ranges::all_of(facts.members, [&](const Member& group) {
           return group.global_ranks.empty() ? rank < group.size : std::ranges::count(group.global_ranks, rank) > 0;
         });
}

// The one rank that `fits` and that its groups allow; nothing if there are several.
std::set<int> ranks_allowed(const Digest& facts, const auto& fits) {
  if (facts.members.empty()) return {};
  const Member& smallest = *std::ranges::min_element(facts.members, {}, &Member::size);
  std::set<int> ranks;
  for (int i = 0; i < smallest.size && ranks.size() < 2; ++i) {
    const int rank = smallest.global_ranks.empty() ? i : smallest.global_ranks[i];
    if (fits(rank) && is_in_all_groups(facts, rank)) ranks.insert(rank);
  }
  return ranks.size() < 2 ? ranks : std::set<int>{};
}

// A number that all siblings share, as in "lora_rank8_trace_3", counts only if none varies.
std::set<int> ranks_named(const Sibling& dump, const std::set<std::size_t>& varying) {
  std::set<int> ranks;
  for (std::size_t i = 0; i < dump.numbers.size(); ++i) {
    if ((!varying.empty() && !varying.contains(i)) || !is_in_all_groups(*dump.facts, dump.numbers[i])) continue;
    ranks.insert(dump.numbers[i]);
    if (i < kExplicitNumbers) break;
  }
  return ranks;
}

// The position of a number that starts again on each node and never reaches the job's later ranks, and its range.
std::optional<std::pair<std::size_t, int>> local_numbering(const std::vector<Sibling>& dumps, std::size_t position) {
  std::map<int, std::string_view> places;
  bool repeats = false;
  int job_size = 0;
  for (const Sibling& dump : dumps) {
    if (position >= dump.numbers.size() || dump.numbers[position] == kNoNumber) return std::nullopt;
    const std::string_view place = dump.path.substr(0, dump.path.rfind(position < kExplicitNumbers ? "rank" : "/") + 1);
    repeats |= places.try_emplace(dump.numbers[position], place).first->second != place;
    for (const Member& group : dump.facts->members)
      job_size = std::max(job_size, group.global_ranks.empty() ? *group.size : group.global_ranks.back() + 1);
  }
  const int per_node = places.rbegin()->first + 1;
  if (!repeats || 2 * per_node > job_size) return std::nullopt;
  return std::pair(position, job_size % per_node == 0 ? per_node : 0);
}

void give_rank(Digest& facts, int rank) {
  std::erase_if(facts.members, [](const Member& member) { return member.size < 2; });
  for (Member& member : facts.members) {
    const std::vector<int>& all = member.global_ranks;
    member.rank = all.empty() ? rank : static_cast<int>(std::ranges::find(all, rank) - all.begin());
  }
  const auto sign = [&](auto&... lists) {
    const auto sign_one = [&](auto& fact) {
      fact.who.rank = rank;
      fact.quote.text = fmt::format("flight recorder of rank {}: {}", rank, fact.quote.text.view());
    };
    (std::ranges::for_each(lists, sign_one), ...);
  };
  sign(facts.lives, facts.members, facts.progress, facts.waits);
}

Text why_unused(const std::set<int>& ranks, bool is_local) {
  if (is_local) {
    return {
        "a flight-recorder dump that was not used: the numbers in these names start again on each node, and its "
        "groups do not tell its rank in the job; put that in the name as rank_N",
        "未使用该 flight recorder 转储：文件名中的编号在每个节点上重新开始，而其通信组无法确定全局 "
        "rank；请在文件名中以 rank_N 标明"};
  }
  if (ranks.empty()) {
    return {"a flight-recorder dump that was not used: its name, which should hold rank_N, has no rank of its groups",
            "未使用该 flight recorder 转储：文件名应包含 rank_N，但其中没有属于其通信组的 rank"};
  }
  return say("a flight-recorder dump that was not used: its name, which should hold rank_N, could mean {}",
             "未使用该 flight recorder 转储：文件名应包含 rank_N，而它可能表示 {}",
             format_ranges({ranks.begin(), ranks.end()}));
}

void settle_siblings(const std::vector<Sibling>& dumps, std::vector<Skipped>& unused) {
  std::set<std::size_t> varying;
  for (const Sibling& dump : dumps) {
    for (std::size_t i = 0; i < std::min(dump.numbers.size(), dumps[0].numbers.size()); ++i) {
      // Two dumps of one rank may differ in a step or a pid.
      if (dump.numbers[i] != dumps[0].numbers[i] &&
          (i < kExplicitNumbers || is_in_all_groups(*dump.facts, dump.numbers[i])))
        varying.insert(i);
    }
  }
  const auto local = varying.empty() ? std::nullopt : local_numbering(dumps, *varying.begin());
  for (const Sibling& dump : dumps) {
    std::set<int> ranks = ranks_allowed(*dump.facts, [](int /*rank*/) { return true; });
    if (ranks.empty() && local) {
      ranks = ranks_allowed(*dump.facts, [&](int rank) {
        return local->second > 0 && rank % local->second == dump.numbers[local->first];
      });
    } else if (ranks.empty()) {
      ranks = ranks_named(dump, varying);
    }
    if (ranks.size() == 1) {
      give_rank(*dump.facts, *ranks.begin());
    } else {
      unused.push_back({std::string(dump.path), why_unused(ranks, local.has_value())});
    }
  }
}

}  // namespace

std::vector<Skipped> settle_ranks(std::span<const UnrankedDump> dumps) {
  std::map<std::string, std::vector<Sibling>> by_scheme;
  for (const UnrankedDump& dump : dumps) {
    std::vector<int> numbers = unclaimed_numbers(base_name(dump.path));
    numbers.insert(numbers.begin(), {number_named(base_name(dump.path), "rank").value_or(kNoNumber),
                                     rank_of_folder(dump.path).value_or(kNoNumber)});
    by_scheme[scheme_of(dump.path)].push_back({dump, std::move(numbers)});
  }
  std::vector<Skipped> unused;
  for (const auto& [scheme, siblings] : by_scheme) settle_siblings(siblings, unused);
  return unused;
}

}  // namespace faultline
