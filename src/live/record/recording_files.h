// Writes a recording as a few files of bounded total size. Each batch of lines goes to the kernel in one write, so a
// recorder that is killed loses at most the batch that it was writing.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/files.h"

namespace faultline {

class RecordingFiles {
 public:
  // Files are named `stem`-0001.jsonl and so on. Past `most_bytes` the oldest go, except the first, which holds the
  // normal state that later ones are compared with.
  RecordingFiles(std::string stem, std::string host, std::int64_t most_bytes);

  // `lines` end in a newline. With none, it only makes sure that a file is open.
  [[nodiscard]] Result<void> write(std::string_view lines, double time);

 private:
  [[nodiscard]] Result<void> start_file(double time);

  std::string stem_;
  std::string host_;
  std::int64_t most_file_bytes_;
  std::deque<std::string> paths_;
  Descriptor file_;
  std::int64_t file_bytes_ = 0;
  int files_made_ = 0;
};

}  // namespace faultline
