// Finds a few long literals while looking at only every seventh position of the text. A literal of 14 bytes or more
// covers one of those positions with eight of its bytes, wherever it lies, so a table of such pieces misses none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "read/lines/literal_set.h"

namespace faultline {

class SampledSearch {
 public:
  static constexpr std::size_t kStride = 7;
  static constexpr std::size_t kShortestLiteral = sizeof(std::uint64_t) + kStride - 1;
  // With more, so many are short that Vectorscan would be no faster on those alone.
  static constexpr std::size_t kMostLiterals = 256;

  // `literals` is about how many will be added.
  explicit SampledSearch(std::size_t literals);

  // `literal` must outlive this object, and be at least kShortestLiteral long.
  void add(std::string_view literal, std::uint32_t id);

  // Appends to `hits`, in no particular order.
  void find(std::string_view text, std::vector<Hit>& hits) const;

 private:
  struct Piece {
    std::uint64_t bytes = 0;
    std::string_view literal;
    std::uint32_t offset = 0;
    std::uint32_t id = 0;
  };

  void confirm(std::string_view text, std::size_t at, std::vector<Hit>& hits) const;

  unsigned shift_;  // leaves of a hash what indexes `is_piece_`
  std::vector<std::uint8_t> is_piece_;
  std::vector<Piece> pieces_;  // sorted by their bytes
};

}  // namespace faultline
