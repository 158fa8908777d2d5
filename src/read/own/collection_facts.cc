#include "read/own/collection_facts.h"

#include <algorithm>
#include <set>

namespace faultline {
namespace {

std::optional<Collection::Failure> failure_in(const Attribute& state) {
  if (state.value == "OUT_OF_MEMORY") return {{state, Category::kHostMemory}};
  if (state.value == "TIMEOUT") return {{state, Category::kScheduler}};
  if (state.value == "NODE_FAIL") return {{state, Category::kUnknown, true}};
  if (state.value == "FAILED" || state.value == "BOOT_FAIL") return {{state}};
  return std::nullopt;
}

}  // namespace

Collection take_collection(Digest& digest) {
  Collection seen;
  std::set<std::string> redactions;
  std::erase_if(digest.attributes, [&](const Attribute& one) {
    if (!one.key.starts_with(collection_key::kPrefix)) return false;
    const std::string node = one.quote.node.str();
    if (one.key == collection_key::kHost) seen.host_by_node[node] = one.value;
    if (one.key == collection_key::kAlias) {
      const auto [entry, is_new] = seen.node_by_alias.try_emplace(one.value, node);
      if (entry->second != node) entry->second.clear();
    }
    if (one.key == collection_key::kRedaction) redactions.insert(one.value);
    if (one.key == collection_key::kRebooted)
      seen.reboots.push_back({.node = node, .file = node + "/proc/stat", .text = "booted at " + one.value});
    if (one.key == collection_key::kJobState) seen.failure = failure_in(one);
    if (one.key == collection_key::kAbsent)
      seen.absent[node] = {from_name<Absence>(one.value).value_or(Absence::kNotAsked), one.quote};
    return true;
  });
  seen.mixes_redactions = redactions.size() > 1;
  // Its digest may have been fetched by hand since.
  std::erase_if(seen.absent, [&](const auto& entry) { return seen.host_by_node.contains(entry.first); });
  if (seen.absent.empty()) return seen;
  std::set<std::string_view> with_job;
  for (const Life& life : digest.lives) {
    if (life.who.pid || life.who.rank) with_job.insert({life.quote.node, life.who.host});
  }
  const auto count =
      std::ranges::count_if(seen.host_by_node, [&](const auto& entry) { return with_job.contains(entry.first); });
  seen.any_node_was_empty = count > 0 && count < std::ssize(seen.host_by_node);
  return seen;
}

}  // namespace faultline
