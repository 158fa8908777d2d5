#include "read/bytes/document.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/files.h"
#include "base/output/privacy.h"
#include "base/strings.h"
#include "read/bytes/archive_reader.h"
#include "read/bytes/damage.h"
#include "read/bytes/decompress.h"
#include "read/bytes/encoding.h"
#include "read/bytes/not_logs.h"
#include "read/bytes/text_lines.h"

namespace faultline {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = 8 * 1024;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kAppleMetadata = "\0\5\26\7"sv;  // the "._NAME" twin that macOS packs with each file

class FileSource final : public ByteSource {
 public:
  FileSource(int fd, std::int64_t size) : fd_(fd), size_(size) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    ssize_t count = 0;
    do {
      count = ::read(fd_, buffer.data(), buffer.size());
    } while (count < 0 && errno == EINTR);
    if (count < 0) return fail(error_of(Damage::kUnreadable, fail_with_errno({}, {}).value().why));
    bytes_read_ += count;
    // The files of /sys, which have no blocks, always give fewer bytes than they claim.
    if (struct stat now{};
        count == 0 && bytes_read_ < size_ && fstat(fd_, &now) == 0 && (now.st_size != size_ || now.st_blocks > 0)) {
      return fail(error_of(Damage::kShrank));
    }
    return count;
  }

  [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }

 private:
  int fd_;
  std::int64_t size_;  // when it was listed
  std::int64_t bytes_read_ = 0;
};

// Shows the first bytes of a source and then delivers them again. Remembers the end, and the error that was met.
class Lookahead final : public ByteSource {
 public:
  explicit Lookahead(ByteSource& source) : source_(source) { fill(); }

  // Valid until drop().
  [[nodiscard]] std::string_view head() const { return head_; }
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

  // Before the first read() only.
  void drop(std::size_t count) {
    head_.erase(0, count);
    fill();
  }

  // Before the first read() only. Comments do not tell what a file is, so the head reaches as far again below them.
  void look_past_remarks() {
    for (std::size_t end = 0; end < std::min(head_.size(), kLongestHeading);) {
      const std::string_view line = before(std::string_view(head_).substr(end), "\n");
      if (!trim(line).empty() && !is_remark(trim(line))) return;
      end += line.size() + 1;
      if (!ended_) fill((end / kHeadBytes + 2) * kHeadBytes);
    }
  }

  Result<std::size_t> read(std::span<char> buffer) override {
    if (delivered_ < head_.size()) {
      const std::size_t count = head_.copy(buffer.data(), buffer.size(), delivered_);
      delivered_ += count;
      return count;
    }
    const std::size_t count = pull(buffer);
    if (count == 0 && error_) return fail(*error_);
    return count;
  }

 private:
  std::size_t pull(std::span<char> buffer) {
    if (ended_ || buffer.empty()) return 0;
    const Result<std::size_t> count = source_.read(buffer);
    if (!count) error_ = count.error();
    ended_ = count.value_or(0) == 0;
    return count.value_or(0);
  }

  void fill(std::size_t wanted = kHeadBytes) {
    std::size_t size = head_.size();
    head_.resize(wanted);
    while (const std::size_t count = pull(std::span(head_).subspan(size))) size += count;
    head_.resize(size);
  }

  ByteSource& source_;
  std::string head_;
  std::size_t delivered_ = 0;
  bool ended_ = false;
  std::optional<Error> error_;
};

// What all the layers of one file on disk have unpacked.
struct Expansion {
  const FileSource& file;
  ExpansionLimit limit;
  std::int64_t bytes = 0;
  std::int64_t entries = 0;

  [[nodiscard]] std::int64_t allowed_for(std::int64_t packed) const { return limit.free_bytes + limit.ratio * packed; }
  // Wider than the limit on one item, so that an archive is read on past an entry that was refused.
  [[nodiscard]] bool exhausted() const { return bytes > 4 * allowed_for(file.bytes_read()); }
};

// Ends one unpacked item with an error once it has grown past the limit.
class Metered final : public ByteSource {
 public:
  Metered(ByteSource& source, Expansion& expansion)
      : source_(source), expansion_(expansion), packed_before_(expansion.file.bytes_read()) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    if (bytes_ > expansion_.allowed_for(expansion_.file.bytes_read() - packed_before_) || expansion_.exhausted()) {
      return fail(error_of(Damage::kExpandsTooMuch));
    }
    Result<std::size_t> count = source_.read(buffer);
    bytes_ += static_cast<std::int64_t>(count.value_or(0));
    expansion_.bytes += static_cast<std::int64_t>(count.value_or(0));
    return count;
  }

 private:
  ByteSource& source_;
  Expansion& expansion_;
  std::int64_t packed_before_;
  std::int64_t bytes_ = 0;
};

// Delivers text with every `from` turned into `to`. One that two reads share stays as it is.
class Replacing final : public ByteSource {
 public:
  Replacing(ByteSource& source, std::string_view from, char to) : source_(source), from_(from), to_(to) {}

  Result<std::size_t> read(std::span<char> buffer) override {
    return source_.read(buffer).map([&](std::size_t count) {
      std::size_t size = 0;
      for (std::string_view rest(buffer.data(), count); !rest.empty(); ++size) {
        buffer[size] = consume(rest, from_) ? to_ : std::exchange(rest, rest.substr(1)).front();
      }
      return size;
    });
  }

 private:
  ByteSource& source_;
  std::string_view from_;
  char to_;
};

// A progress bar is redrawn with '\r' too, on what is one line to its reader.
bool has_bare_returns(std::string_view head) {
  return !contains(head, "\n") && contains(head, "\r") && !contains(head, "%|");
}

// As text has that was copied from a web page or a chat. A digest must stay as its checksum knows it.
bool has_no_break_spaces(std::string_view head) { return contains(head, kNoBreakSpace) && !contains(head, "{\""); }

// A log that was truncated while its writer went on starts with a hole.
void drop_leading_zeros(Lookahead& bytes) {
  if (!bytes.head().starts_with("\0\0"sv)) return;
  while (bytes.head().starts_with('\0')) bytes.drop(bytes.head().find_first_not_of('\0'));
}

// Peels the layers of one file on disk down to documents.
class Unpacker {
 public:
  Unpacker(const std::function<void(Document&)>& visit, std::vector<Skipped>& skipped, Expansion expansion)
      : visit_(visit), skipped_(skipped), expansion_(expansion) {}

  void open(const std::string& path, ByteSource& source, int depth) {
    Lookahead bytes(source);
    if (bytes.head().starts_with(kAppleMetadata)) return;
    if (std::optional<Text> reason = reason_to_pass_over(path, bytes.head())) return skip(path, std::move(*reason));

    const std::unique_ptr<ByteSource> unpacked = decompress(bytes.head(), bytes);
    if (!unpacked && !is_archive(path, bytes.head())) return decode(path, bytes);
    if (depth >= kMaxNesting) {
      return skip(path, say("packed in more than {} layers", "压缩或打包超过 {} 层", kMaxNesting));
    }
    if (!unpacked) return open_entries(path, bytes, depth + 1);
    Metered metered(*unpacked, expansion_);
    open(path, metered, depth + 1);
  }

 private:
  void open_entries(const std::string& path, Lookahead& bytes, int depth) {
    ArchiveReader archive(bytes, bytes.head());
    while (!expansion_.exhausted()) {
      const Result<std::optional<ArchiveEntry>> entry = archive.next();
      if (!entry) return skip(path, skip_reason(entry.error()));
      if (!*entry) return;
      if (++expansion_.entries > kMaxArchiveEntries) {
        return skip(path, say("only its first {} entries were read", "只读取了前 {} 个条目", kMaxArchiveEntries));
      }
      open_entry((*entry)->name.empty() ? path : path + "/" + (*entry)->name, (*entry)->kind, archive, depth);
    }
    skip(path, skip_reason(error_of(Damage::kExpandsTooMuch)));
  }

  void open_entry(const std::string& path, ArchiveEntry::Kind kind, ByteSource& bytes, int depth) {
    switch (kind) {
      case ArchiveEntry::Kind::kFolder:
        return;
      case ArchiveEntry::Kind::kLink:
        return skip(path, {"a link inside an archive", "压缩包内的链接"});
      case ArchiveEntry::Kind::kSpecial:
        return skip(path, {"a pipe, socket or device", "管道、套接字或设备文件"});
      case ArchiveEntry::Kind::kEncrypted:
        return skip(path, {"encrypted; unpack it first", "已加密，请先解压"});
      case ArchiveEntry::Kind::kLost:
        return skip(path, skip_reason(error_of(Damage::kEntriesLost)));
      case ArchiveEntry::Kind::kFile:
        Metered metered(bytes, expansion_);
        return open(path, metered, depth);
    }
  }

  void decode(const std::string& path, Lookahead& bytes) {
    drop_leading_zeros(bytes);
    if (bytes.head().starts_with(kUtf8Mark)) bytes.drop(kUtf8Mark.size());
    // Each layer reads from the one before.
    std::vector<std::pair<std::unique_ptr<ByteSource>, std::unique_ptr<Lookahead>>> layers;
    Lookahead* text = &bytes;
    const auto add = [&](std::unique_ptr<ByteSource> layer) {
      auto ahead = std::make_unique<Lookahead>(*layer);
      text = layers.emplace_back(std::move(layer), std::move(ahead)).second.get();
    };
    if (std::unique_ptr<ByteSource> decoded = decode_wide_text(bytes.head(), bytes)) add(std::move(decoded));
    const bool is_text = looks_like_text(text->head());
    if (is_text && has_bare_returns(trim(text->head()))) add(std::make_unique<Replacing>(*text, "\r", '\n'));
    if (is_text && has_no_break_spaces(text->head())) add(std::make_unique<Replacing>(*text, kNoBreakSpace, ' '));
    if (is_text) text->look_past_remarks();
    deliver(path, *text, is_text);
  }

  void deliver(const std::string& path, Lookahead& bytes, bool is_text) {
    if (!bytes.head().empty() || !bytes.error()) {
      Document document{.path = path, .head = bytes.head(), .bytes = &bytes, .is_text = is_text};
      visit_(document);
    }
    if (bytes.error()) skip(path, skip_reason(*bytes.error()));
  }

  void skip(const std::string& path, Text reason) { skipped_.push_back({path, std::move(reason)}); }

  const std::function<void(Document&)>& visit_;
  std::vector<Skipped>& skipped_;
  Expansion expansion_;
};

}  // namespace

void for_each_document(const InputFile& file, const std::function<void(Document&)>& visit,
                       std::vector<Skipped>& skipped, ExpansionLimit limit) {
  const bool is_standard_input = file.location == "-";
  const Descriptor opened(is_standard_input ? -1 : ::open(file.location.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!is_standard_input && !opened.valid()) {
    Text reason = errno_reason();
    skipped.push_back({file.path, std::move(reason)});
    return;
  }
  const int fd = is_standard_input ? STDIN_FILENO : opened.get();
  note_input(fd);
  FileSource source(fd, file.size);
  Unpacker(visit, skipped, {source, limit}).open(file.path, source, 0);
}

Result<std::string> read_whole(Document& document, std::size_t limit) {
  constexpr std::size_t kChunk = 64 * 1024;
  std::string all;
  while (true) {
    const std::size_t size = all.size();
    all.resize(size + kChunk);
    const Result<std::size_t> count = document.bytes->read(std::span(all).subspan(size));
    if (!count) return fail(count.error());
    all.resize(size + *count);
    if (*count == 0) break;
    if (all.size() > limit) {
      return fail({.where = document.path,
                   .what = "too large",
                   .why = fmt::format("a file of this kind may have at most {} bytes", limit)});
    }
  }
  if (document.is_text) std::erase(all, '\0');
  return all;
}

}  // namespace faultline
