#include "read/jobs/searched_block.h"

#include <algorithm>

#include "read/lines/byte_vectors.h"

namespace faultline {

void SearchedBlock::search(std::string_view raw) {
  text_ = cleaner_.clean(raw);
  if (source_ == Source::kCann && cann_lines_.sort(text_)) {
    keywords_ = nullptr;
    newlines_ = cann_lines_.newlines();
    index_->chatter_sieve().literals().find(text_, hits_);
    const std::ptrdiff_t everywhere = std::ssize(hits_);
    cann_lines_.find_beside_chatter(index_->cann_sieve().literals(), hits_);
    std::inplace_merge(hits_.begin(), hits_.begin() + everywhere, hits_.end());
    return;
  }
  keywords_ = &index_->of(source_ == Source::kCann ? Source::kService : source_);
  keywords_->literals().find(text_, hits_);
  newlines_ = count_newlines(text_);
}

}  // namespace faultline
