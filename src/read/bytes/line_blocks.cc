#include "read/bytes/line_blocks.h"

#include <algorithm>
#include <cstring>

namespace faultline {

LineBlocks::LineBlocks(ByteSource& source, std::size_t capacity, std::size_t buffers, std::size_t kept_together)
    : source_(source),
      capacity_(std::max<std::size_t>(capacity, 1)),
      kept_together_(kept_together),
      buffers_(buffers) {}

Result<std::string_view> LineBlocks::next() {
  std::unique_ptr<char[]>& fresh = buffers_[turn_++ % buffers_.size()];
  if (!fresh) fresh = std::make_unique_for_overwrite<char[]>(capacity_);
  filled_ -= delivered_;
  if (filled_ > 0) std::memmove(fresh.get(), buffer_ + delivered_, filled_);
  buffer_ = fresh.get();
  fill();
  delivered_ = ended_ ? filled_ : block_end();
  if (delivered_ == 0 && error_) return fail(*error_);
  return std::string_view(buffer_, delivered_);
}

void LineBlocks::fill() {
  while (!ended_ && filled_ < capacity_) {
    char* const start = buffer_ + filled_;
    const Result<std::size_t> count = source_.read({start, capacity_ - filled_});
    if (!count) error_ = count.error();
    ended_ = count.value_or(0) == 0;
    char* end = start + count.value_or(0);
    if (void* zero = std::memchr(start, 0, end - start)) end = std::remove(static_cast<char*>(zero), end, '\0');
    filled_ = end - buffer_;
  }
}

std::size_t LineBlocks::block_end() {
  for (const std::size_t searched : {filled_ - kept_together_, filled_}) {
    for (const char mark : {'\n', '\r'}) {
      const void* found = memrchr(buffer_, mark, searched);
      if (found == nullptr) continue;
      if (mark == '\n') inside_cut_line_ = false;
      return static_cast<const char*>(found) - buffer_ + 1;
    }
  }
  if (!inside_cut_line_) ++cut_lines_;
  inside_cut_line_ = true;
  return filled_;
}

}  // namespace faultline
