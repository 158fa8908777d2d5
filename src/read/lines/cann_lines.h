// Sorts the lines of a CANN log by their first bytes. At INFO and DEBUG level, nearly all come from a few modules that
// say nothing about a job's ranks, and need not be searched for what the collective library says.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "read/lines/literal_set.h"

namespace faultline {

class CannLines {
 public:
  // False if some line does not start as a CANN line does; nothing else may then be called.
  [[nodiscard]] bool sort(std::string_view block);

  [[nodiscard]] std::int64_t newlines() const { return newlines_; }

  // Appends the hits on the lines that are not chatter, ascending, by their places in the block.
  void find_beside_chatter(const LiteralSet& literals, std::vector<Hit>& hits);

 private:
  struct KeptLine {
    std::uint32_t end_in_kept = 0;
    std::uint32_t dropped_before = 0;
  };

  std::vector<std::uint32_t> line_ends_;
  std::int64_t newlines_ = 0;
  std::string kept_;
  std::vector<KeptLine> kept_lines_;
  std::vector<Hit> kept_hits_;
};

}  // namespace faultline
