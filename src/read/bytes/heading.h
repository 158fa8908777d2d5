// JSON below lines of something else: a comment, a title, a prompt, a login banner.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "read/bytes/document.h"

namespace faultline {

// Whether these first bytes show a digest, events, a recording, a report or a flight-recorder dump.
[[nodiscard]] bool holds_known_records(std::string_view head);

// Passes a log's bytes on, and notes a flight-recorder dump that starts in its first megabyte.
class DumpSpotter final : public ByteSource {
 public:
  explicit DumpSpotter(ByteSource& source) : source_(source) {}

  [[nodiscard]] bool saw_dump() const { return saw_dump_; }
  [[nodiscard]] Result<std::size_t> read(std::span<char> buffer) override;

 private:
  ByteSource& source_;
  std::size_t unsearched_ = kLongestHeading;
  bool saw_dump_ = false;
};

class BelowHeading final : public ByteSource {
 public:
  // Reads nothing yet. The document's bytes must outlive this object.
  explicit BelowHeading(const Document& whole);

  // Not for a log that merely has JSON among its lines.
  [[nodiscard]] bool exists() const { return length_ > 0; }
  // The heading, unless it is all remarks.
  [[nodiscard]] std::string_view text() const { return text_; }
  // With blanks in the place of the heading, so that lines keep their numbers.
  [[nodiscard]] Document document() { return {.path = path_, .head = head_, .bytes = this}; }

  [[nodiscard]] Result<std::size_t> read(std::span<char> buffer) override;

 private:
  ByteSource& source_;
  std::string path_;
  std::string head_;
  std::string_view text_;
  std::size_t length_ = 0;
  std::size_t delivered_ = 0;
};

}  // namespace faultline
