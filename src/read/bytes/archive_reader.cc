#include "read/bytes/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <clocale>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/damage.h"
#include "read/bytes/encoding.h"

namespace faultline {
namespace {

constexpr std::size_t kArchiveInputBytes = 64 * 1024;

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
  constexpr std::size_t kHeaderBytes = 512;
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

}  // namespace

bool is_archive(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06") || is_tar(head);
}

ArchiveReader::ArchiveReader(ByteSource& source)
    : source_(source),
      input_(std::make_unique_for_overwrite<char[]>(kArchiveInputBytes)),
      archive_(archive_read_new()) {
  archive_read_support_format_tar(archive_);
  archive_read_support_format_zip_streamable(archive_);
  archive_read_set_format_option(archive_, "tar", "read_concatenated_archives", "1");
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
  const Result<std::size_t> count = source_.read({input_.get(), kArchiveInputBytes});
  if (!count) source_error_ = count.error();
  source_ended_ = count.value_or(0) == 0;
  return count.value_or(0);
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
  const int status = archive_read_next_header(archive_, &entry);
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
