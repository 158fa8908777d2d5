// Finds many literals by looking up the four bytes at each place. It is ready in microseconds, where Vectorscan needs
// tens of milliseconds, and needs nothing of the CPU.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "read/lines/literal_set.h"

namespace faultline {

class PrefixTable {
 public:
  // So few literals get a pass each, which is quicker than even Vectorscan.
  static constexpr std::size_t kMostOneByOne = 3;

  // `literals` must outlive this object.
  explicit PrefixTable(std::span<const std::string> literals);

  // Appends to `hits`, in no particular order.
  void find(std::string_view text, std::vector<Hit>& hits) const;

 private:
  std::span<const std::string> literals_;
  std::vector<std::uint32_t> one_by_one_;
  // Chains of the literals whose prefixes hash alike. Ids count from 1 here, and 0 ends a chain.
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> next_;
};

}  // namespace faultline
