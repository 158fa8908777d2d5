// One file as a reader sees it: unpacked, and, if it is text, without a byte-order mark, no longer in UTF-16, and
// with line ends that hold a '\n'.
// GBK and invalid bytes pass through: give the lines that are kept to to_utf8().
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/report.h"
#include "read/bytes/byte_source.h"

namespace faultline {

// Layers of compression and archive around one file; a .tar.gz has two.
inline constexpr int kMaxNesting = 12;
inline constexpr std::int64_t kMaxArchiveEntries = 1'000'000;

// Of comments above what a file holds.
inline constexpr std::size_t kLongestHeading = std::size_t{1} << 20U;

// Packed data may grow to `free_bytes` plus `ratio` times its size on disk. Real logs shrink 10 to 100 times.
struct ExpansionLimit {
  std::int64_t free_bytes = std::int64_t{1} << 30;
  std::int64_t ratio = 500;
};

inline constexpr std::string_view kStandardInputPath = "(standard input)";

struct Document {
  // To show, in UTF-8, through any archives. Relative to the argument if that is a folder and the only one; otherwise
  // it starts with the argument as typed.
  std::string path;
  std::string_view head;  // its first bytes, at least 8 KiB if it is that long; `bytes` delivers them again
  ByteSource* bytes = nullptr;
  bool is_text = true;
};

// A file on disk, or standard input, still unopened.
struct InputFile {
  std::string location;      // to open; "-" is standard input
  std::string path;          // to show
  std::size_t argument = 0;  // which of the user's paths it came from
  std::int64_t size = 0;
};

// The files under `arguments`, in a fixed order, each once. What is passed over goes to `skipped`.
// Fails only on an argument that does not exist or cannot be listed.
[[nodiscard]] Result<std::vector<InputFile>> list_files(std::span<const std::string> arguments,
                                                        std::vector<Skipped>& skipped);

// Calls `visit` on the file, or on each file inside it if it is an archive. The document lives for that call alone.
// An error that its bytes gave is added to `skipped` here, so a reader may just stop. One thread a call.
void for_each_document(const InputFile& file, const std::function<void(Document&)>& visit,
                       std::vector<Skipped>& skipped, ExpansionLimit limit = {});

// All that is left of the document, without zero bytes if it is text; refused if that is more than `limit` bytes.
[[nodiscard]] Result<std::string> read_whole(Document& document, std::size_t limit);

}  // namespace faultline
