// Union-find over the numbers below a count.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace faultline {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  // The lowest member of its set, so that no result depends on the order of uniting.
  [[nodiscard]] std::size_t find(std::size_t one) {
    while (parent_[one] != one) one = parent_[one] = parent_[parent_[one]];
    return one;
  }
  void unite(std::size_t one, std::size_t other) {
    one = find(one);
    other = find(other);
    parent_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<std::size_t> parent_;
};

}  // namespace faultline
