// The part of reading a block of lines that does not depend on earlier blocks, so that any thread can do it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "read/jobs/keyword_index.h"
#include "read/lines/block_cleaner.h"
#include "read/lines/cann_lines.h"

namespace faultline {

// Serves one block after another of one file.
class SearchedBlock {
 public:
  SearchedBlock(const KeywordIndex& index, Source source, BlockCleaner cleaner)
      : index_(&index), source_(source), cleaner_(std::move(cleaner)) {}

  void search(std::string_view raw);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] std::span<const Hit> hits() const { return hits_; }
  [[nodiscard]] std::int64_t newlines() const { return newlines_; }
  // Whose literals the hits name; null if they only show which lines to look at.
  [[nodiscard]] const Keywords* keywords() const { return keywords_; }

 private:
  const KeywordIndex* index_;
  Source source_;
  BlockCleaner cleaner_;
  CannLines cann_lines_;

  std::string_view text_;
  std::vector<Hit> hits_;
  std::int64_t newlines_ = 0;
  const Keywords* keywords_ = nullptr;
};

}  // namespace faultline
