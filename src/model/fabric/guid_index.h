// A flat hash table from GUIDs to small numbers. Every line of a dump looks up a GUID or two, and the nodes of
// std::unordered_map cost a large fabric a cache miss each.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace faultline::fabric {

class GuidIndex {
 public:
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();

  [[nodiscard]] std::uint32_t find(std::uint64_t guid) const { return slots_[position(guid)].value; }

  // Keeps the value of a GUID that is there already.
  void insert(std::uint64_t guid, std::uint32_t value) {
    Slot& slot = slots_[position(guid)];
    if (slot.value != kAbsent) return;
    slot = {guid, value};
    if (++size_ * 2 > slots_.size()) grow();
  }

 private:
  struct Slot {
    std::uint64_t guid = 0;
    std::uint32_t value = kAbsent;
  };

  [[nodiscard]] std::size_t position(std::uint64_t guid) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (((guid ^ (guid >> 32)) * 0x9e3779b97f4a7c15) >> 32) & mask;
    while (slots_[at].value != kAbsent && slots_[at].guid != guid) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.value != kAbsent) slots_[position(slot.guid)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t size_ = 0;
};

}  // namespace faultline::fabric
