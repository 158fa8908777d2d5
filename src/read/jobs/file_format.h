// A kind of file that is read as a whole, not scanned as a log: a table of metrics, a dump, a transcript.
#pragma once

#include <span>
#include <string_view>

#include "model/digest.h"
#include "read/bytes/document.h"

namespace faultline {

struct FileFormat {
  std::string_view name;
  // By `document.head`; its path is only a hint.
  bool (*recognises)(const Document& document);
  // Adds facts whose quotes have `file` set to `document.path`; the caller fills in their node. Facts added before
  // an error are kept, and the error is listed among what was skipped. Called from many threads at once.
  Result<void> (*read)(Document& document, Digest& digest);
};

}  // namespace faultline
