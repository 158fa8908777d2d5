#include "read/gathered_facts.h"

#include <algorithm>

#include "base/large_vector.h"

namespace faultline {

void GatheredFacts::add(std::size_t file, Digest facts) {
  const std::lock_guard lock(mutex_);
  early_.emplace(file, std::move(facts));
  while (!early_.empty() && early_.begin()->first == next_)
    append_next(std::move(early_.extract(early_.begin()).mapped()));
}

void GatheredFacts::append_next(Digest facts) {
  ++next_;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    const std::size_t needed = (all_.*list).size() + (facts.*list).size();
    if (needed <= (all_.*list).capacity()) return;
    // Nodes are much alike, so those so far foretell the rest. Room that is never used is never paged in.
    const std::size_t foretold = needed / next_ * files_ * 5 / 4;
    reserve_large(all_.*list, std::clamp(foretold, 2 * needed, 32 * needed));
  });
  append(all_, std::move(facts));
}

void make_room(Digest& digest, const std::vector<Digest*>& parts) {
  for_each_fact_list([&](const char* /*name*/, auto list) {
    std::size_t needed = (digest.*list).size();
    for (const Digest* part : parts) needed += (part->*list).size();
    reserve_large(digest.*list, needed);
  });
}

}  // namespace faultline
