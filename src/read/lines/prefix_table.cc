#include "read/lines/prefix_table.h"

#include <bit>
#include <cstring>
#include <utility>

#include "read/lines/byte_vectors.h"

namespace faultline {
namespace {

constexpr std::size_t kPrefixBytes = sizeof(std::uint32_t);

std::size_t slot_of(const char* prefix, std::size_t slots) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, prefix, kPrefixBytes);
  return (bytes * std::uint64_t{0x9E3779B97F4A7C15} >> 32U) & (slots - 1);
}

}  // namespace

PrefixTable::PrefixTable(std::span<const std::string> literals)
    : literals_(literals), first_(std::bit_ceil(16 * literals.size())), next_(literals.size()) {
  for (std::uint32_t id = 0; id < literals.size(); ++id) {
    if (literals.size() <= kMostOneByOne || literals[id].size() < kPrefixBytes) {
      one_by_one_.push_back(id);
    } else {
      next_[id] = std::exchange(first_[slot_of(literals[id].data(), first_.size())], id + 1);
    }
  }
}

void PrefixTable::find(std::string_view text, std::vector<Hit>& hits) const {
  const auto add = [&](std::size_t at, std::uint32_t id) {
    hits.push_back({static_cast<std::uint32_t>(at + literals_[id].size()), id});
  };
  for (const std::uint32_t id : one_by_one_) {
    for (std::size_t at = 0; (at = find_by_rare_bytes(text, literals_[id], at)) != std::string_view::npos; ++at)
      add(at, id);
  }
  if (one_by_one_.size() == literals_.size()) return;
  const std::span<const std::uint32_t> first = first_;
  for (std::size_t at = 0; at + kPrefixBytes <= text.size(); ++at) {
    for (std::uint32_t link = first[slot_of(text.data() + at, first.size())]; link != 0; link = next_[link - 1]) {
      if (text.substr(at).starts_with(literals_[link - 1])) add(at, link - 1);
    }
  }
}

}  // namespace faultline
