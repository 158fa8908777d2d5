// Reads one log, of any kind and length, in one pass.
#pragma once

#include "model/digest.h"
#include "read/bytes/document.h"
#include "read/bytes/line_blocks.h"
#include "read/jobs/keyword_index.h"

namespace faultline {

struct LogOptions {
  int threads = 1;  // to search a long log with; the facts are the same for any number
  std::size_t block_bytes = kBlockBytes;
};

// Its quotes have no node yet. If reading ends early, the facts so far are kept. Safe from many threads.
[[nodiscard]] Digest read_log(Document& document, const KeywordIndex& index, LogOptions options = {});

}  // namespace faultline
