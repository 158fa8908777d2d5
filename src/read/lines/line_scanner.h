// Walks a block of lines and stops only at those that hold a keyword, or that the caller asks for.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "read/lines/literal_set.h"

namespace faultline {

// A line, or the part of one between two '\r', in its block.
struct Candidate {
  std::string_view text;
  std::int64_t number = 0;
  std::span<const Hit> hits;
  std::string_view block;

  // Up to `count` neighbouring lines that are not empty, in the file's order, as far as the block has them.
  [[nodiscard]] std::vector<std::string_view> lines_before(std::size_t count) const;
  [[nodiscard]] std::vector<std::string_view> lines_after(std::size_t count) const;
};

// One LineScanner serves one file.
class LineScanner {
 public:
  // `visit` answers whether it wants the next line too, whatever that holds.
  using Visit = std::function<bool(const Candidate&)>;

  // `hits` are the keywords found in the block, ascending, and `newlines` is how many '\n' it has. From the
  // line that starts at `all_from`, every line is visited.
  void scan(std::string_view block, std::span<const Hit> hits, std::int64_t newlines, const Visit& visit,
            std::size_t all_from = std::string_view::npos);

  // Of the line that the next block starts in.
  [[nodiscard]] std::int64_t line_number() const { return number_; }

 private:
  std::int64_t number_ = 1;
  bool following_ = false;
};

}  // namespace faultline
