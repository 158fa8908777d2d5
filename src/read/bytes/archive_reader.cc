#include "read/bytes/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <clocale>
#include <tuple>
#include <utility>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/damage.h"
#include "read/bytes/encoding.h"
#include "read/bytes/not_logs.h"

namespace faultline {
namespace {

constexpr std::size_t kArchiveInputBytes = 64 * 1024;
constexpr std::size_t kHeaderBytes = 512;  // of a tar
constexpr std::size_t kTailBytes = 1024;

// libarchive converts names to the thread's locale, and under LANG=C loses those that are not ASCII.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  // Null, which changes nothing, on a host that has neither.
  static locale_t utf8() {
    static const locale_t kLocale = [] {
      const locale_t found = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
      return found != nullptr ? found : newlocale(LC_CTYPE_MASK, "en_US.UTF-8", nullptr);
    }();
    return kLocale;
  }

  locale_t previous_;
};

std::string tidy_name(std::string_view stored) {
  std::string name = to_utf8(stored);
  if (!contains(name, "/")) std::ranges::replace(name, '\\', '/');  // some Windows tools
  std::vector<std::string> parts;
  for (const std::string_view part : split(name, '/')) {
    if (!part.empty() && part != "." && part != "..") parts.emplace_back(part);
  }
  return shorten(join(parts, "/"), 4096);
}

ArchiveEntry::Kind kind_of(archive_entry* entry) {
  using enum ArchiveEntry::Kind;
  if (archive_entry_filetype(entry) == AE_IFDIR) return kFolder;
  if (archive_entry_filetype(entry) == AE_IFLNK || archive_entry_hardlink(entry) != nullptr) return kLink;
  if (archive_entry_filetype(entry) != AE_IFREG) return kSpecial;
  return archive_entry_is_data_encrypted(entry) != 0 ? kEncrypted : kFile;
}

// By the header's checksum, which the oldest format has too: the sum of its bytes, with blanks in the sum's own place.
bool is_tar(std::string_view head) {
  constexpr std::size_t kSumAt = 148;
  constexpr std::size_t kSumBytes = 8;
  if (head.size() < kHeaderBytes || head.substr(0, kHeaderBytes).find('\0') == std::string_view::npos) return false;
  unsigned sum = 0;
  for (std::size_t at = 0; at < kHeaderBytes; ++at) {
    sum += at >= kSumAt && at < kSumAt + kSumBytes ? ' ' : static_cast<unsigned char>(head[at]);
  }
  const std::string_view field = trim(head.substr(kSumAt, kSumBytes));
  unsigned stored = 0;
  std::from_chars(field.data(), field.data() + field.size(), stored, 8);
  return stored == sum;
}

bool is_zip(std::string_view head) { return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06"); }

}  // namespace

bool is_archive(std::string_view path, std::string_view head) {
  constexpr std::size_t kMagicAt = 257;
  if (is_zip(head) || is_tar(head)) return true;
  if (head.size() < kHeaderBytes) return false;
  const std::string_view name = base_name(path);
  const std::string_view header = head.substr(0, kHeaderBytes);
  // Every header has a run of zero bytes, which text in UTF-16 has not.
  const bool could_be_header = contains(header, {"\0\0\0\0", 4}) || !looks_like_text(header);
  return could_be_header &&
         (header.substr(kMagicAt).starts_with("ustar") || contains(name, ".tar") || name.ends_with(".tgz"));
}

ArchiveReader::ArchiveReader(ByteSource& source, std::string_view head)
    : source_(source),
      input_(std::make_unique_for_overwrite<char[]>(kArchiveInputBytes)),
      archive_(archive_read_new()),
      is_zip_(is_zip(head)) {
  if (is_zip_) {
    archive_read_support_format_zip_streamable(archive_);
  } else {
    archive_read_support_format_tar(archive_);
    archive_read_set_format_option(archive_, "tar", "read_concatenated_archives", "1");
  }
  const auto supply = [](archive* /*archive*/, void* data, const void** bytes) {
    auto* self = static_cast<ArchiveReader*>(data);
    *bytes = self->input_.get();
    return static_cast<la_ssize_t>(self->refill());
  };
  opened_ = archive_read_open(archive_, this, nullptr, supply, nullptr) == ARCHIVE_OK;
}

ArchiveReader::~ArchiveReader() { archive_read_free(archive_); }

// An error below looks like the end to libarchive, which then hands over all that it has.
std::size_t ArchiveReader::refill() {
  if (source_ended_) return 0;
  // An empty tar goes first, since libarchive would not open one whose first header is damaged.
  if (!is_zip_ && !opened_) {
    std::fill_n(input_.get(), 2 * kHeaderBytes, '\0');
    return 2 * kHeaderBytes;
  }
  const Result<std::size_t> count = source_.read({input_.get(), kArchiveInputBytes});
  if (!count) source_error_ = count.error();
  source_ended_ = count.value_or(0) == 0;
  const std::string_view fresh(input_.get(), count.value_or(0));
  tail_ += fresh.substr(fresh.size() - std::min(fresh.size(), kTailBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
  return fresh.size();
}

// libarchive passes over a zip's damaged header without a word. The record that ends the file counts the entries.
bool ArchiveReader::lacks_listed_entries() {
  constexpr std::size_t kCountAt = 10;
  while (!source_ended_) std::ignore = refill();
  const std::size_t end = tail_.rfind("PK\x05\x06");
  if (end == std::string::npos || end + kCountAt + 2 > tail_.size()) return false;
  const std::size_t listed =
      static_cast<unsigned char>(tail_[end + kCountAt]) + 256U * static_cast<unsigned char>(tail_[end + kCountAt + 1]);
  return listed != 0xFFFF && listed > entries_;
}

Error ArchiveReader::last_error() const {
  if (source_error_) return *source_error_;
  if (source_ended_) return error_of(Damage::kCutShort);
  const char* detail = archive_error_string(archive_);
  return error_of(Damage::kCorrupt, detail == nullptr ? "" : printable(trim(detail)));
}

Result<std::optional<ArchiveEntry>> ArchiveReader::next() {
  if (!opened_) return fail(last_error());
  const Utf8Locale locale;
  block_ = {};
  archive_entry* entry = nullptr;
  int status = archive_read_next_header(archive_, &entry);
  // After a damaged tar header, each block is tried until a sound header comes.
  while (in_gap_ && status == ARCHIVE_RETRY) status = archive_read_next_header(archive_, &entry);
  in_gap_ = status == ARCHIVE_RETRY;
  if (in_gap_) return ArchiveEntry{.kind = ArchiveEntry::Kind::kLost};
  if (status == ARCHIVE_EOF && is_zip_ && lacks_listed_entries()) return fail(error_of(Damage::kEntriesLost));
  if (status == ARCHIVE_EOF && !source_error_) return std::nullopt;
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return fail(last_error());
  ++entries_;
  const char* stored = archive_entry_pathname(entry);
  std::string name = tidy_name(stored == nullptr ? "" : stored);
  if (name.empty()) name = fmt::format("(entry {})", entries_);
  return ArchiveEntry{.name = std::move(name), .kind = kind_of(entry)};
}

// By blocks, since archive_read_data() drops what it has copied when it meets an error. The holes of a sparse entry
// are left out, as zero bytes in text are.
Result<std::size_t> ArchiveReader::read(std::span<char> buffer) {
  while (block_.empty()) {
    const void* bytes = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_, &bytes, &size, &offset);
    if (status == ARCHIVE_EOF) return 0;
    if (status != ARCHIVE_OK) return fail(last_error());
    block_ = {static_cast<const char*>(bytes), size};
  }
  const std::size_t count = block_.copy(buffer.data(), buffer.size());
  block_.remove_prefix(count);
  return count;
}

}  // namespace faultline
