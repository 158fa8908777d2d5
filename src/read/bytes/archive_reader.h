// The entries of a tar or zip archive, in one pass and without seeking, so that it may be nested, piped or cut short.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "read/bytes/byte_source.h"

struct archive;

namespace faultline {

// The name counts only for a tar whose first header is damaged.
[[nodiscard]] bool is_archive(std::string_view path, std::string_view head);

struct ArchiveEntry {
  enum class Kind { kFile, kFolder, kLink, kSpecial, kEncrypted, kLost };
  std::string name;  // in UTF-8, relative, with '/' between its parts; empty if it is lost
  Kind kind = Kind::kFile;
};

// read() gives the bytes of the entry that next() last returned.
class ArchiveReader final : public ByteSource {
 public:
  // `source`, which starts with `head`, must outlive this object.
  ArchiveReader(ByteSource& source, std::string_view head);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() override;

  // Nothing at the end. After an error there are no more entries.
  [[nodiscard]] Result<std::optional<ArchiveEntry>> next();
  [[nodiscard]] Result<std::size_t> read(std::span<char> buffer) override;

 private:
  [[nodiscard]] std::size_t refill();
  [[nodiscard]] Error last_error() const;
  [[nodiscard]] bool lacks_listed_entries();

  ByteSource& source_;
  std::unique_ptr<char[]> input_;
  archive* archive_;
  bool is_zip_;
  bool in_gap_ = false;
  std::string tail_;  // the last bytes that the source gave
  bool opened_ = false;
  bool source_ended_ = false;
  std::optional<Error> source_error_;
  std::string_view block_;  // of the current entry, not yet delivered
  std::size_t entries_ = 0;
};

}  // namespace faultline
