// Cuts a byte stream into blocks of whole lines, so that no match straddles two blocks.
// Knows nothing of files, archives or log formats. One thread at a time may call it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "read/bytes/byte_source.h"

namespace faultline {

inline constexpr std::size_t kBlockBytes = 128 * 1024;

class LineBlocks {
 public:
  // `source` must outlive this object. A block never exceeds `capacity`: a longer line is delivered in pieces,
  // which end at a '\r' where there is one, and only its last piece ends in '\n'. The last block has at least the
  // last `kept_together` bytes, which are less than `capacity`, unless a long line forbids it.
  explicit LineBlocks(ByteSource& source, std::size_t capacity = kBlockBytes, std::size_t buffers = 1,
                      std::size_t kept_together = 0);

  // The next block, valid until `buffers` more calls have begun; empty once the input has ended.
  // A last line without '\n' is delivered too, since a killed rank often leaves one. Zero bytes, which crashes
  // and log rotation leave as padding, are dropped. An error comes after all the bytes that were read before it.
  [[nodiscard]] Result<std::string_view> next();

  // Whether no block follows the latest.
  [[nodiscard]] bool has_ended() const { return ended_; }

  // How many lines had to be cut where there was no '\r'. The report shows it.
  [[nodiscard]] std::size_t cut_lines() const { return cut_lines_; }

 private:
  void fill();
  [[nodiscard]] std::size_t block_end();

  ByteSource& source_;
  std::size_t capacity_;
  std::size_t kept_together_;
  std::vector<std::unique_ptr<char[]>> buffers_;  // each made when its turn first comes
  std::size_t turn_ = 0;
  char* buffer_ = nullptr;
  std::size_t filled_ = 0;
  std::size_t delivered_ = 0;
  bool ended_ = false;
  std::optional<Error> error_;
  bool inside_cut_line_ = false;
  std::size_t cut_lines_ = 0;
};

}  // namespace faultline
